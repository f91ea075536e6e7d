#include "commands/inject/samples.h"

#include "readers/perfdata/registers.h"

void sample_writer_init(struct sample_writer *writer, const struct inject_options *options,
			struct machine *machine, struct announcer *announcer)
{
	*writer = (struct sample_writer){ options, machine, .announcer = announcer };
	stubs_init(&writer->stubs, machine, announcer->gallery);
}

void sample_writer_deinit(struct sample_writer *writer)
{
	stubs_deinit(&writer->stubs);
	free(writer->stack.frames.items);
	free(writer->chain.items);
	jd_buffer_deinit(&writer->event);
}

/* perf names these addresses too. They go after the stack's own frames. */
static void add_other_addresses(struct sample_writer *writer, const struct sample *sample,
				struct process *process, const struct location *location)
{
	const size_t words = sizeof(struct perf_branch_entry) / sizeof(uint64_t);
	struct stack *stack = &writer->stack;

	*PUSH(stack->frames) = (struct frame){ sample->address, *location };
	for (size_t i = 0; i < sample->branches.size / sizeof(uint64_t); i += words) {
		for (size_t side = 0; side < 2; side++) {
			struct frame *frame = PUSH(stack->frames);

			frame->address = word_at(sample->branches, i + side);
			machine_locate(writer->machine, process, frame->address,
				       sample->event->time, &frame->location);
		}
	}
}

static void add_stub(struct sample_writer *writer, const struct sample *sample,
		     const struct process *process, const struct stub *stub)
{
	announce_stub(writer->announcer, sample, process, stub);
	*PUSH(writer->chain) = stub->address;
}

/*
 * perf looks up a plain return address as it is, which gives the line after the call. So callers
 * get the address of the call, but for the native frames of a callchain, which stay as they were.
 */
static void build_chain(struct sample_writer *writer, const struct sample *sample,
			const struct process *process, size_t frame_count)
{
	const struct stack *stack = &writer->stack;

	writer->chain.count = 0;
	for (size_t i = 0; i < frame_count; i++) {
		const struct frame *frame = &stack->frames.items[i];
		bool is_unchanged = !stack->is_unwound && !is_jit(frame->location.place);
		struct expansion expansion = { 0 };

		if (!writer->options->no_inline)
			expansion = expand_frame(&writer->stubs, frame, stack->is_unwound);
		for (size_t j = 0; j < expansion.inlined_count; j++)
			add_stub(writer, sample, process, &expansion.inlined[j]);
		if (expansion.physical.exhibit)
			add_stub(writer, sample, process, &expansion.physical);
		else
			*PUSH(writer->chain) = frame->address + (is_unchanged && i);
	}
}

static void put_part(struct jd_buffer *event, const struct sample *sample, size_t start, size_t end)
{
	jd_put(event, sample->event->bytes.data + start, end - start);
}

/* A chain that makes the event too long loses its outermost frames. */
static struct jd_span rebuild(struct sample_writer *writer, const struct sample *sample)
{
	const size_t word = sizeof(uint64_t), size = sample->event->bytes.size;
	struct jd_span before_user = writer->stack.before_user;
	struct jd_buffer *event = &writer->event;
	size_t dump_end = writer->stack.is_unwound ? sample->dump_end : sample->dump_start;
	size_t rest =
		size - (dump_end - sample->dump_start) - sample->chain.size + before_user.size;
	size_t count = jd_min(writer->chain.count + 1, (MAX_EVENT_SIZE - rest) / word);

	count = count > 1 ? count : 0;
	event->size = 0;
	put_part(event, sample, 0, sample->chain_start);
	jd_put_u64(event, before_user.size / word + count);
	jd_put(event, before_user.data, before_user.size);
	if (count) {
		jd_put_u64(event, PERF_CONTEXT_USER);
		jd_put(event, writer->chain.items, (count - 1) * word);
	}
	put_part(event, sample, sample->chain_end, sample->dump_start);
	put_part(event, sample, dump_end, size);
	must(!event->failed);
	memcpy(event->data + offsetof(struct perf_event_header, size), &(uint16_t){ event->size },
	       sizeof(uint16_t));
	return jd_buffer_span(event);
}

void write_sample(struct sample_writer *writer, const struct sample *sample,
		  struct process *process, const struct location *location)
{
	struct stack *stack = &writer->stack;
	struct jd_span event = sample->event->bytes;

	/* Even a stack that is kept is unwound, to learn which blobs perf will come across. */
	read_stack(writer->machine, sample, process, stack);

	size_t frame_count = stack->frames.count;

	add_other_addresses(writer, sample, process, location);
	announce_frames(writer->announcer, sample, process, stack->frames.items,
			stack->frames.count);
	if (!writer->options->keep_stacks && (frame_count || stack->is_unwound)) {
		build_chain(writer, sample, process, frame_count);
		event = rebuild(writer, sample);
	}
	writer_put(writer->announcer->writer, event);
}

uint64_t update_attrs(const struct sample_writer *writer)
{
	struct recording *recording = &writer->machine->recording;
	uint64_t changed = 0;

	for (size_t i = 0; i < recording->attrs.count && !writer->options->keep_stacks; i++) {
		if (!has_stack_dumps(&recording->attrs.items[i], writer->machine->arch))
			continue;
		drop_stack_dumps(&recording->attrs.items[i]);
		changed |= i < 64 ? UINT64_C(1) << i : 0;
	}
	return changed;
}
