/* A sample's stack, from its callchain or by unwinding its stack dump, with its frames located. */
#ifndef REPLAY_STACK_H
#define REPLAY_STACK_H

#include "replay/machine.h"

struct frame {
	uint64_t address; /* within the instruction: a return address less one */
	struct location location;
};

/* The rules for one frame. */
struct rules {
	const struct jd_rule_set *set;
	const struct jd_term *terms;
	bool lacks_file;
};

/* Callers repeat from one sample to the next. */
struct known_caller {
	const void *owner; /* a blob or an object */
	uint64_t offset;
	struct rules rules;
};

struct stack {
	struct jd_span before_user; /* the callchain up to its user part, with its marks */
	ARRAY(struct frame) frames; /* innermost first */
	bool is_unwound;            /* the sample has a stack dump in place of a user callchain */
	struct known_caller callers[512];
};

/* Reuses the stack's memory. Without a callchain there are no frames. */
void read_stack(struct machine *machine, const struct sample *sample, struct process *process,
		struct stack *stack);

static inline uint32_t offset_in_blob(const struct frame *frame)
{
	return jd_min(frame->address - frame->location.placement->address, UINT32_MAX);
}

/* For a native frame: its file and its address there, or NULL if the file is not to be had. */
struct native_file *native_file_at(struct machine *machine, const struct frame *frame,
				   uint64_t *address);

#endif
