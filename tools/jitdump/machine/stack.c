#include "machine/stack.h"

void read_stack(struct machine *machine, const struct sample *sample, struct process *process,
		struct stack *stack)
{
	size_t count = sample->chain.size / sizeof(uint64_t), mark = 0;

	while (mark < count && word_at(sample->chain, mark) != (uint64_t)PERF_CONTEXT_USER)
		mark++;
	stack->before_user = (struct jd_span){ sample->chain.data, mark * sizeof(uint64_t) };
	stack->frames.count = 0;
	for (size_t i = mark + 1; i < count; i++) {
		struct frame *frame = PUSH(stack->frames);

		frame->is_caller = i > mark + 1;
		frame->address = word_at(sample->chain, i) - frame->is_caller;
		machine_locate(machine, process, frame->address, sample->event->time,
			       &frame->location);
	}
}
