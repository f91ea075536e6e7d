/* A script's first line, and after it the map. */
#include "fuzz.h"

#include "readers/scripts/source_map.h"

#define MOST_LOOKUPS 500

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *feed = size ? memchr(data, '\n', size) : NULL;
	struct source_map map;
	struct original original;

	if (!feed)
		return 0;

	struct jd_span script = { data, feed - data }, json = { feed + 1, size - script.size - 1 };
	struct jd_span url = source_map_url((struct jd_span){ data, size });
	bool is_sound = !source_map_init(&map, json, script, "/folder");

	assert(!url.size || (url.data > data && url.data + url.size <= data + size));
	for (uint32_t column = 0; is_sound && column < MOST_LOOKUPS; column++) {
		const char *name = original_name(&map, 1, column, "o");

		if (find_original(&map, 1 + column % 2, column, &original))
			assert(original.file && original.line && original.column);
		if (name)
			printf("named %s\n", name);
	}
	source_map_deinit(&map);
	return 0;
}
