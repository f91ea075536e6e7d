/* Keeps jd_blobs, jd_interpreters and jd_functions in step with the emitter. */
#include "profiler/live/index.h"

#include "emitter/observer.h"
#include "include/jitdump_profiler.h"
#include "base/lock.h"

static void (*tell_compilation)(const struct jd_function *function);

/* The process may have several copies of the emitter, each with a lock of its own. */
static struct jd_lock lock;
static _Atomic bool follows_emitters;

static int apply(struct jd_index *index, const struct jd_index_change *change)
{
	bool is_taken = jd_lock_take(&lock);
	int error = is_taken ? jd_index_apply(index, change) : -EDEADLK;

	if (is_taken)
		jd_lock_release(&lock);
	return error;
}

/* With no region for want of memory, the range still loses its old name. */
static int place(struct jd_index *index, struct jd_index_change change)
{
	int error = apply(index, &change);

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
	return place(&jd_blobs,
		     (struct jd_index_change){ address, address + size, .region = region });
}

/* A copy, since samples still refer to the blob as it was. */
static int move(uint64_t from, uint64_t to, uint32_t size)
{
	struct jd_index_copy *blobs = jd_index_enter(&jd_blobs);
	const struct jd_range *range = jd_range_map_find(&blobs->map, from);
	const struct jd_code *code = range ? ((struct jd_region *)range->value)->code : NULL;
	struct jd_region *moved = code ? jd_blob_region_create(to, code->size, code->block) : NULL;

	jd_index_leave(blobs);
	return place(&jd_blobs,
		     (struct jd_index_change){ to, to + size, moved, from, from + size });
}

static int remove_range(uint64_t start, uint64_t end)
{
	return apply(&jd_blobs, &(struct jd_index_change){ start, .end = end });
}

static int add_interpreter(struct jd_interpreter layout)
{
	struct jd_index_change change = { layout.address, .end = layout.address + layout.size };

	if (!layout.handle_offset)
		return apply(&jd_interpreters, &change);

	struct jd_interpreter_region *added = malloc(sizeof(*added));

	if (added)
		*added = (struct jd_interpreter_region){ { .references = 1 }, layout };
	change.region = (struct jd_region *)added;
	atomic_store(&jd_has_interpreters, true);
	return place(&jd_interpreters, change);
}

static int add_function(struct jd_handle handle)
{
	struct jd_index_change change = { handle.handle, .end = handle.handle + 1 };

	if (!handle.block.size)
		return apply(&jd_functions, &change);
	change.region = jd_blob_region_create(handle.first_position, handle.position_count + 1,
					      handle.block);
	return place(&jd_functions, change);
}

static int note(enum jd_section tag, struct jd_span payload)
{
	struct jd_interpreter layout;
	struct jd_handle handle;
	struct jd_event event;

	if (tag == JD_SECTION_INTERPRETER && jd_read_interpreter(payload, &layout))
		return add_interpreter(layout);
	if (tag == JD_SECTION_HANDLE && jd_read_handle(payload, &handle))
		return add_function(handle);
	if (tag == JD_SECTION_EVENT && jd_read_event(payload, &event))
		jitdump_marker(event.kind, event.reason);
	return 0;
}

static const struct jd_observer observer = { JD_OBSERVER_VERSION, add, move, remove_range, note };

const struct jd_observer *jitdump_private_observer(uint32_t version)
{
	return version == JD_OBSERVER_VERSION && atomic_load(&follows_emitters) ? &observer : NULL;
}

int jd_follow_emitter(void (*on_compilation)(const struct jd_function *function))
{
	tell_compilation = on_compilation;
	atomic_store(&follows_emitters, true);
	return jitdump_private_observe(&observer);
}
