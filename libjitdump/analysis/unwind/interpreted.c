/* Runs in signal handlers. */
#include "analysis/unwind/interpreted.h"

/* A slot below the stack pointer has not been pushed yet, and holds what an earlier call left. */
static bool read_slot(const struct jd_physical_frame *frame, struct jd_memory *memory,
		      int32_t offset, uint64_t *word)
{
	uint64_t address = frame->fp + offset;

	return address >= frame->sp && jd_read_stack(memory, address, word);
}

bool jd_read_interpreted(const struct jd_interpreter *interpreter,
			 const struct jd_physical_frame *frame, struct jd_memory *memory,
			 struct jd_interpreted *found)
{
	/* Rules that leave the frame pointer as it is show that it is the caller's. */
	bool is_callers = frame->rules && frame->rules->fp.kind == JD_RULE_VALUE;
	bool is_in_prologue =
		frame->rules && frame->rules->cfa.base == JD_BASE_SP && frame->pc == frame->address;

	*found = (struct jd_interpreted){ .has_position = interpreter->position_offset,
					  .is_position_stale = interpreter->position_register &&
							       frame->pc == frame->address };
	return frame->fp && !is_callers && !is_in_prologue &&
	       read_slot(frame, memory, interpreter->handle_offset, &found->handle) &&
	       found->handle + 1 > 1 &&
	       (!found->has_position ||
		read_slot(frame, memory, interpreter->position_offset, &found->position));
}
