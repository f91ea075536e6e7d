/* A perf map: read, checked and shown. */
#include "fuzz.h"

#include "commands/show/show.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	mount_files(MAP_PATH, data, size);
	exercise_source(source_open_map(MAP_PATH));
	exercise_linter(MAP_PATH);
	show_map(&(struct printer){ stdout, .is_json = size % 2 }, MAP_PATH);
	unmount_files();
	return 0;
}
