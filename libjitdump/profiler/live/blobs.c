/* Keeps jd_blobs in step with the emitter. */
#include "profiler/live/index.h"

#include "emitter/observer.h"

static void (*tell_compilation)(const struct jd_function *function);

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
		tell_compilation(&region->code->function);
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

int jd_follow_emitter(void (*on_compilation)(const struct jd_function *function))
{
	static const struct jd_observer observer = { JD_OBSERVER_VERSION, add, move, remove_range };

	tell_compilation = on_compilation;
	return jitdump_private_observe(&observer);
}
