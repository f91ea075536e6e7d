#include "profiler/live/blobs.h"

#include "analysis/profile/profile.h"
#include "emitter/observer.h"
#include "format/symbol.h"
#include "include/jitdump_profiler.h"
#include "profiler/live/index.h"

static void mark_compilation(const struct jd_region *region)
{
	struct jd_buffer symbol = { 0 };

	if (!jitdump_marker_begin())
		return;
	jd_put_symbol(&symbol, &region->code->function);
	jd_put_u8(&symbol, 0);
	jitdump_marker(JD_COMPILATION_MARKER, symbol.failed ? NULL : (char *)symbol.data);
	jd_buffer_deinit(&symbol);
}

/* With no region for want of memory, the range still loses its old name. */
static int place(struct jd_index_change change)
{
	int error = jd_index_apply(&jd_blobs, &change);

	if (!change.region)
		return -ENOMEM;
	jd_region_release(change.region);
	return error;
}

static int add(uint64_t address, uint32_t size, struct jd_span block)
{
	struct jd_region *region = jd_blob_region_create(address, size, block);

	if (region)
		mark_compilation(region);
	return place((struct jd_index_change){ address, address + size, .region = region });
}

/* A copy, since samples still refer to the blob as it was. */
static int move(uint64_t from, uint64_t to, uint32_t size)
{
	const struct jd_range *range = jd_range_map_find(jd_index_map(&jd_blobs), from);
	const struct jd_code *code = range ? ((struct jd_region *)range->value)->code : NULL;

	return place((struct jd_index_change){
		to, to + size, code ? jd_blob_region_create(to, code->size, code->block) : NULL,
		from, from + size });
}

static int remove_range(uint64_t start, uint64_t end)
{
	return jd_index_apply(&jd_blobs, &(struct jd_index_change){ start, .end = end });
}

int jd_follow_emitter(void)
{
	static const struct jd_observer observer = { JD_OBSERVER_VERSION, add, move, remove_range };

	return jitdump_private_observe(&observer);
}
