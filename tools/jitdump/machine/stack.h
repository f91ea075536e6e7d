/* A sample's stack, with each of its user frames located. */
#ifndef MACHINE_STACK_H
#define MACHINE_STACK_H

#include "machine/machine.h"

struct frame {
	uint64_t address; /* of the instruction: a return address less one */
	bool is_caller;
	struct location location;
};

struct stack {
	struct jd_span before_user; /* the callchain up to its user part, with its marks */
	ARRAY(struct frame) frames; /* innermost first */
};

/* Reuses the stack's memory. Without a callchain there are no frames. */
void read_stack(struct machine *machine, const struct sample *sample, struct process *process,
		struct stack *stack);

#endif
