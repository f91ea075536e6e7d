/* A sample's stack, from its callchain or by unwinding its stack dump, with its frames located. */
#ifndef REPLAY_STACK_H
#define REPLAY_STACK_H

#include "analysis/symbols/resolver.h"
#include "analysis/unwind/walker.h"
#include "replay/machine.h"

/* A physical frame, or the interpreted function that the next one runs. */
struct frame {
	uint64_t address; /* within the instruction: a return address less one */
	struct location location;
	uint64_t recorded; /* the word that the callchain had for it, or 0 */
	uint64_t sp, fp;   /* 0 unless the frame was unwound from a stack dump */
	/* Of a function: its tables, and its id in the machine. address is the offset in them. */
	const struct jd_code *interpreted;
	uint32_t function;
	bool is_replaced; /* an interpreter's blob, which its function stands for */
};

struct stack {
	struct jd_span before_user; /* the callchain up to its user part, with its marks */
	ARRAY(struct frame) frames; /* innermost first */
	bool is_from_branches;      /* the callers were in the sample's branch stack */
	bool uses_link_register;    /* the first caller was not in the callchain */
	bool is_unwound;            /* the sample has a stack dump in place of a user callchain */
};

/* Reuses the stack's memory. Without a callchain there are no frames. */
void read_stack(struct machine *machine, const struct sample *sample, struct process *process,
		struct stack *stack);

static inline uint32_t offset_in_blob(const struct frame *frame)
{
	return jd_min(frame->address - frame->location.placement->address, UINT32_MAX);
}

/* What to ask the resolver for. A native file is opened when a frame is first in it. */
struct jd_site site_of(struct machine *machine, const struct frame *frame);

/* The rest is for the files of this folder. */

/* Adds the frames of the sample's stack dump. */
enum stack_end unwind(struct machine *machine, const struct sample *sample, struct process *process,
		      const struct jd_registers *registers, struct stack *stack);

/* Adds the function that a physical frame interprets, if any. The frame is then to follow it. */
void add_interpreted(struct machine *machine, const struct sample *sample, struct process *process,
		     const struct jd_physical_frame *physical, struct jd_memory *memory,
		     struct frame *frame, struct stack *stack);

/* The return address of the function at pc if that is still in lr, and else 0. */
uint64_t caller_in_link_register(struct machine *machine, const struct sample *sample,
				 struct process *process, uint64_t pc, uint64_t lr);

#endif
