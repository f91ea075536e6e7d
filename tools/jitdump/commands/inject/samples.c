#include "commands/inject/samples.h"

#include "readers/perfdata/injected.h"
#include "readers/perfdata/registers.h"

void sample_writer_init(struct sample_writer *writer, const struct inject_options *options,
			struct machine *machine, struct mapper *mapper)
{
	*writer = (struct sample_writer){ options, machine, .mapper = mapper };
	stubs_init(&writer->stubs, machine, mapper->image_set, options->no_inline);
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

	*PUSH(stack->frames) = (struct frame){ sample->address, .location = *location };
	for (size_t i = 0; i < sample->branches.size / sizeof(uint64_t); i += words) {
		for (size_t side = 0; side < 2; side++) {
			struct frame *frame = PUSH(stack->frames);

			frame->address = word_at(sample->branches, i + side);
			machine_locate(writer->machine, process, frame->address,
				       sample->event->time, &frame->location);
		}
	}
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
		bool has_own_stub = find_stubs(&writer->stubs, frame, stack->is_unwound);

		FOR_EACH(stub, writer->stubs.found) {
			map_stub(writer->mapper, sample, process, stub);
			*PUSH(writer->chain) = stub->address;
		}
		if (!has_own_stub)
			*PUSH(writer->chain) = is_unchanged ? frame->recorded : frame->address;
	}
}

/* A chain that makes the event too long loses its outermost frames. */
static struct jd_span rebuild(struct sample_writer *writer, const struct sample *sample)
{
	const size_t word = sizeof(uint64_t), size = sample->event->bytes.size;
	const uint8_t *bytes = sample->event->bytes.data;
	struct jd_span before_user = writer->stack.before_user;
	struct jd_buffer *event = &writer->event;
	size_t dump_end = writer->stack.is_unwound ? sample->dump_end : sample->dump_start;
	size_t rest = size - (dump_end - sample->dump_start) -
		      (sample->chain_end - sample->chain_start - word) + before_user.size;
	size_t count = jd_min(writer->chain.count + 1, (MAX_EVENT_SIZE - rest) / word);

	count = count > 1 ? count : 0;
	event->size = 0;
	jd_put(event, bytes, sample->chain_start);
	jd_put_u64(event, before_user.size / word + count);
	jd_put(event, before_user.data, before_user.size);
	if (count) {
		jd_put_u64(event, PERF_CONTEXT_USER);
		jd_put(event, writer->chain.items, (count - 1) * word);
	}
	jd_put(event, bytes + sample->chain_end, sample->dump_start - sample->chain_end);
	jd_put(event, bytes + dump_end, size - dump_end);
	must(!event->failed);
	/* The chain has that caller now, and a reader must not add it again. */
	if (writer->stack.uses_link_register)
		memset(event->data + event->size -
			       (bytes + size - find_link_register(sample, writer->machine->arch)),
		       0, word);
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
	map_frames(writer->mapper, sample, process, stack->frames.items, stack->frames.count);
	if (stack->is_from_branches)
		frame_count = sample->was_deferred;
	if (!writer->options->keep_stacks &&
	    (frame_count || stack->is_unwound || sample->was_deferred)) {
		build_chain(writer, sample, process, frame_count);
		event = rebuild(writer, sample);
	}
	writer_put(writer->mapper->writer, event);
}

uint64_t update_attrs(const struct sample_writer *writer)
{
	struct recording *recording = &writer->machine->recording;
	uint64_t changed = 0;

	for (size_t i = 0; i < recording->attrs.count && !writer->options->keep_stacks; i++) {
		drop_deferral(&recording->attrs.items[i]);
		if (!has_stack_dumps(&recording->attrs.items[i], writer->machine->arch))
			continue;
		drop_stack_dumps(&recording->attrs.items[i]);
		changed |= i < 64 ? UINT64_C(1) << i : 0;
	}
	return changed;
}
