/* Reads from an interpreter's frame which function it runs, and where. Async-signal-safe. */
#ifndef JD_ANALYSIS_UNWIND_INTERPRETED_H
#define JD_ANALYSIS_UNWIND_INTERPRETED_H

#include "analysis/code/notes.h"
#include "analysis/unwind/walker.h"

struct jd_interpreted {
	uint64_t handle, position;
	bool has_position;
	bool is_position_stale; /* the frame was interrupted, and a register has the true one */
};

/* False if the frame is not yet, or no longer, the interpreter's own, or has no handle. */
bool jd_read_interpreted(const struct jd_interpreter *interpreter,
			 const struct jd_physical_frame *frame, struct jd_memory *memory,
			 struct jd_interpreted *found);

/*
 * The offset in the function's tables, which is the count where it is unknown. False if the
 * position is outside the function, which shows that the handle is not this function's.
 */
static inline bool jd_interpreted_offset(const struct jd_interpreted *found,
					 uint64_t first_position, uint32_t count, uint32_t *offset)
{
	bool knows_position = found->has_position && count;

	*offset = knows_position && !found->is_position_stale ? found->position - first_position
							      : count;
	return !knows_position || found->position - first_position < count;
}

#endif
