/* A walk over a stack of this process, a frame at a time. Async-signal-safe; it may change errno.
 */
#ifndef JD_LIVE_WALK_H
#define JD_LIVE_WALK_H

#include "analysis/unwind/walker.h"
#include "profiler/live/index.h"
#include "profiler/live/thread.h"

struct jd_live_frame {
	struct jd_physical_frame physical;
	struct jd_region *region;          /* lasts until the walk's end; NULL if unknown */
	const struct jitdump_label *label; /* in place of all but physical.sp */
	/* Of an interpreted function, whose region this is. physical has only sp and its position.
	 */
	uint64_t handle;
	bool is_outermost;
};

struct jd_walk {
	struct jd_walker walker;
	struct jd_index_copy *blobs, *libraries;
	struct jd_index_copy *interpreters, *functions; /* NULL if there are none */
	struct jd_live_memory memory;

	const struct jd_range *library; /* of the frame before */
	const struct jitdump_label *label;
	struct jd_live_frame next;        /* held back while the labels inside it go out */
	struct jd_live_frame interpreted; /* what that frame runs, unless its handle is 0 */
	uint64_t next_end;                /* of its part of the stack */
	bool has_next, has_more;
};

/* True once jitdump_profiler_enable() has run. */
extern _Atomic bool jd_walks_are_enabled;

void jd_walk_begin(struct jd_walk *walk, const struct jd_registers *registers, bool is_exact,
		   const struct jitdump_label *label);
bool jd_walk_next(struct jd_walk *walk, struct jd_live_frame *frame);
void jd_walk_end(struct jd_walk *walk);

#endif
