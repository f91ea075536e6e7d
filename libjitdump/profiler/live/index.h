/*
 * A range map of regions that signal handlers can read while it changes. There are several copies.
 * Readers count themselves into the current one; the writer changes one that has no readers, makes
 * it current, and repeats the change in the one before once its readers have left.
 */
#ifndef JD_LIVE_INDEX_H
#define JD_LIVE_INDEX_H

#include "analysis/code/notes.h"
#include "base/range_map.h"
#include "format/block.h"
#include "profiler/live/region.h"

/* Two take turns. The others are for when a reader is suspended, as by a collector. */
#define JD_INDEX_COPIES 4

struct jd_index_copy {
	_Alignas(64) _Atomic uint32_t readers;
	struct jd_range_map map;
	uint64_t version; /* how many changes it has had */
};

/* Makes the range the region's, or with NULL nobody's, after taking `cleared` from its owners. */
struct jd_index_change {
	uint64_t start, end;
	struct jd_region *region;
	uint64_t cleared_start, cleared_end;
};

/* Zeroed is empty. */
struct jd_index {
	struct jd_index_copy copies[JD_INDEX_COPIES];
	_Atomic unsigned current;
	unsigned previous;
	struct jd_index_change last_change;
};

/* Blobs, changed under the lock in blobs.c, and libraries, changed under the profiler's. */
extern struct jd_index jd_blobs, jd_libraries;

/*
 * These change as blobs do. A function's region is at its handle, and has its first
 * position as its base. Most JITs have neither, and then a walk does not enter them.
 */
extern struct jd_index jd_interpreters, jd_functions;
extern _Atomic bool jd_has_interpreters;

struct jd_interpreter_region {
	struct jd_region region;
	struct jd_interpreter layout;
};

/* Async-signal-safe. The copy and its regions last until the matching leave. */
static inline struct jd_index_copy *jd_index_enter(struct jd_index *index)
{
	for (;;) {
		unsigned current = atomic_load(&index->current);
		struct jd_index_copy *copy = &index->copies[current];

		atomic_fetch_add(&copy->readers, 1);
		if (atomic_load(&index->current) == current)
			return copy;
		atomic_fetch_sub(&copy->readers, 1);
	}
}

static inline void jd_index_leave(struct jd_index_copy *copy)
{
	atomic_fetch_sub_explicit(&copy->readers, 1, memory_order_release);
}

/* For the writer, who needs no count. */
static inline const struct jd_range_map *jd_index_map(struct jd_index *index)
{
	return &index->copies[atomic_load(&index->current)].map;
}

/* On -ENOMEM some code may be missing, but none has a wrong name. */
int jd_index_apply(struct jd_index *index, const struct jd_index_change *change);

/* In a forked child, whose parent's other threads may have been reading. */
void jd_index_forget_readers(struct jd_index *index);

/* The emitter first replays the code that it has tracked. The callback hears of each new blob. */
int jd_follow_emitter(void (*on_compilation)(const struct jd_function *function));

#endif
