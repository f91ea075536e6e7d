#include "replay/stack.h"

#include "readers/perfdata/injected.h"
#include "readers/perfdata/registers.h"
#include "runtimes/runtimes.h"

#include <fnmatch.h>

struct jd_site site_of(struct machine *machine, const struct frame *frame)
{
	const struct location *location = &frame->location;

	if (frame->interpreted)
		return (struct jd_site){ JD_CATEGORY_JIT, .code = frame->interpreted,
					 .offset = frame->address };
	if (location->blob)
		return (struct jd_site){ JD_CATEGORY_JIT, .code = location->blob->code,
					 .offset = offset_in_blob(frame) };
	if (location->place != PLACE_NATIVE)
		return (struct jd_site){ JD_CATEGORY_UNKNOWN, .name = is_unnamed(location->place)
									      ? UNNAMED_JIT_CODE
									      : "[unknown]" };

	struct object *object = location->mapping->object;
	struct jd_site site = { .category = JD_CATEGORY_NATIVE };

	if (!object->is_opened)
		open_object(machine, object);
	site.file = object->file && jd_object_address(object->file->object,
						      frame->address - location->mapping->bias,
						      &site.offset)
			    ? object->file
			    : &object->absent;
	return site;
}

/* A chain of frame pointers may end in a number or two that are no addresses of code. */
static const struct frame *last_code_frame(const struct stack *stack)
{
	size_t count = stack->frames.count;

	while (count > 1 && stack->frames.items[count - 1].location.place == PLACE_NOWHERE)
		count--;
	return &stack->frames.items[count - 1];
}

static void count_end(struct machine *machine, enum stack_end end, const struct stack *stack)
{
	const struct location *last = &last_code_frame(stack)->location;
	const char *where = is_jit(last->place) ? "JIT code" : "unmapped memory";

	machine->statistics.stack_ends[end]++;
	if (end == STACK_COMPLETE || end == STACK_DUMP_ENDED || end == STACK_TOO_DEEP)
		return;
	if (last->blob)
		where = last->blob->symbol;
	else if (last->place == PLACE_NATIVE)
		where = lbasename(last->mapping->object->path);
	((struct stop_place *)set_get(&machine->statistics.stop_places, &where))->count++;
}

static struct frame *push_frame(struct machine *machine, const struct sample *sample,
				struct process *process, struct stack *stack, uint64_t address)
{
	struct frame *frame = PUSH(stack->frames);

	*frame = (struct frame){ .address = address };
	machine_locate(machine, process, address, sample->event->time, &frame->location);
	return frame;
}

/* On aarch64, a function that has made no frame of its own still has its caller in lr. */
static void add_caller_in_link_register(struct machine *machine, const struct sample *sample,
					struct process *process, struct stack *stack)
{
	const uint8_t *saved = find_link_register(sample, machine->arch);
	uint64_t lr = saved ? word_at((struct jd_span){ saved, sizeof(lr) }, 0) : 0;
	uint64_t caller = lr ? caller_in_link_register(machine, sample, process,
						       stack->frames.items[0].address, lr)
			     : 0;

	if (!caller)
		return;
	push_frame(machine, sample, process, stack, caller - 1)->recorded = caller;
	stack->uses_link_register = true;
}

/* With --call-graph lbr, the processor's last branches are the calls that have not yet returned. */
static void read_branches(struct machine *machine, const struct sample *sample,
			  struct process *process, struct stack *stack)
{
	const size_t words = sizeof(struct perf_branch_entry) / sizeof(uint64_t);

	/* The innermost frame is the callchain's first, or else where the last call went. */
	stack->frames.count = jd_min(stack->frames.count, 1);
	if (!stack->frames.count)
		push_frame(machine, sample, process, stack, word_at(sample->branches, 1));
	for (size_t i = 0; i < sample->branches.size / sizeof(uint64_t); i += words)
		push_frame(machine, sample, process, stack, word_at(sample->branches, i));
}

static bool is_c_library(const char *path)
{
	const char *name = lbasename(path);

	return !fnmatch("libc[.-]*", name, 0) || !fnmatch("libpthread[.-]*", name, 0) ||
	       !fnmatch("ld-musl-*", name, 0);
}

/* Whether a thread begins with this frame. A stripped C library has no names for its own. */
static bool is_root(struct machine *machine, const struct frame *frame, bool is_caller)
{
	static const char *const roots[] = { "_start",         "main",           "*libc_start_*",
					     "start_thread",   "*clone",         "*clone3",
					     "thread_start",   "start",          "__start_thread",
					     "_dl_start_user", "runtime.goexit*" };

	if (frame->location.place != PLACE_NATIVE)
		return false;

	struct jd_site site = site_of(machine, frame);
	struct chain_end *end = set_get(&machine->chain_ends, &site);

	if (end->is_known)
		return end->is_root;

	const char *name = jd_native_symbol(site.file, site.offset);

	end->is_known = true;
	end->is_root = !name[0] && is_caller && is_c_library(site.file->path);
	for (size_t i = 0; i < JD_COUNT(roots); i++)
		end->is_root |= !fnmatch(roots[i], name, 0);
	return end->is_root;
}

/* An Erlang process has a stack of its own, and the frame pointer leads on from its end. */
static bool has_jit_root(const struct runtime *runtime, const struct stack *stack)
{
	for (size_t i = stack->frames.count; runtime && runtime->root_function && i--;) {
		const struct blob *blob = stack->frames.items[i].location.blob;

		if (blob)
			return !fnmatch(runtime->root_function, blob->symbol, 0);
	}
	return false;
}

static enum stack_end end_of_chain(struct machine *machine, const struct sample *sample,
				   const struct process *process, const struct stack *stack)
{
	const uint32_t limit = sample->attr->fields.sample_max_stack;
	const struct frame *last = last_code_frame(stack);
	size_t kernel_frames = stack->before_user.size / sizeof(uint64_t);

	if (is_root(machine, last, last != stack->frames.items) ||
	    has_jit_root(process->runtime, stack))
		return STACK_COMPLETE;
	if (stack->frames.count + kernel_frames >= (limit ? limit : PERF_MAX_STACK_DEPTH))
		return STACK_TOO_DEEP;
	return STACK_NO_FRAME_POINTER;
}

static bool was_unwound(const struct machine *machine, const struct sample *sample)
{
	return sample->event->attr < 64 && (machine->unwound_attrs >> sample->event->attr & 1);
}

static void push_function(const struct machine *machine, uint64_t stub, struct stack *stack)
{
	uint64_t id = stub >> FUNCTION_STUB_SHIFT;

	*PUSH(stack->frames) = (struct frame){ stub - (id << FUNCTION_STUB_SHIFT), .function = id,
					       .interpreted = id < machine->functions.count
								      ? machine->functions.items[id]
								      : NULL };
}

/*
 * A callchain holds return addresses, and subtracting one gives an address within the call. In an
 * injected recording, inject has done that already for the chains that it unwound. It has also done
 * it for JIT frames in other chains, where subtracting again does no harm: a call instruction is at
 * least two bytes long. The stubs that inject added for inline frames are left out.
 */
static void read_chain(struct machine *machine, const struct sample *sample,
		       struct process *process, size_t first, struct stack *stack)
{
	for (size_t i = first; i < sample->chain.size / sizeof(uint64_t); i++) {
		uint64_t word = word_at(sample->chain, i);
		uint64_t stub = machine->prescan.injected_image ? word & -CALLER_STUBS : 0;
		bool is_return_address =
			stack->frames.count && word && !was_unwound(machine, sample);

		if (stub == FUNCTION_STUBS)
			push_function(machine, word - stub, stack);
		if (stub == INLINE_STUBS || stub == FUNCTION_STUBS)
			continue;
		push_frame(machine, sample, process, stack,
			   stub == CALLER_STUBS ? word - stub : word - is_return_address)
			->recorded = word;
		if (stack->frames.count == 1)
			add_caller_in_link_register(machine, sample, process, stack);
	}
}

static bool has_name(struct machine *machine, const struct frame *frame)
{
	struct jd_site site = site_of(machine, frame);

	return site.category == JD_CATEGORY_JIT ||
	       (site.category == JD_CATEGORY_NATIVE && jd_native_symbol(site.file, site.offset)[0]);
}

/*
 * The byte before such a return address is padding. The frame moves to the builtin's second byte,
 * which leaves room for a reader of the injected recording to subtract one.
 */
static void find_resumed_frames(struct machine *machine, const struct sample *sample,
				struct process *process, struct stack *stack)
{
	uint32_t alignment = process->runtime ? process->runtime->frames.resume_alignment : 0;

	for (size_t i = 1; alignment && i < stack->frames.count; i++) {
		struct frame *frame = &stack->frames.items[i];

		if ((frame->address + 1) % alignment || has_name(machine, frame))
			continue;

		struct frame resumed = *frame;

		resumed.address += 2;
		machine_locate(machine, process, resumed.address, sample->event->time,
			       &resumed.location);
		if (has_name(machine, &resumed))
			*frame = resumed;
	}
}

void read_stack(struct machine *machine, const struct sample *sample, struct process *process,
		struct stack *stack)
{
	size_t count = sample->chain.size / sizeof(uint64_t), mark = 0;
	struct jd_registers registers;
	uint64_t others[JD_GENERAL_REGISTERS];

	while (mark < count && word_at(sample->chain, mark) != (uint64_t)PERF_CONTEXT_USER)
		mark++;
	stack->before_user = (struct jd_span){ sample->chain.data, mark * sizeof(uint64_t) };
	stack->frames.count = 0;
	stack->is_unwound = has_stack_dumps(sample->attr, machine->arch);
	stack->is_from_branches =
		sample->branches.size &&
		(sample->attr->fields.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	stack->uses_link_register = false;
	if (stack->is_unwound && get_registers(sample, machine->arch, &registers, others)) {
		enum stack_end end = unwind(machine, sample, process, &registers, stack);

		find_resumed_frames(machine, sample, process, stack);
		count_end(machine, has_jit_root(process->runtime, stack) ? STACK_COMPLETE : end,
			  stack);
		return;
	}
	read_chain(machine, sample, process, mark + 1, stack);
	find_resumed_frames(machine, sample, process, stack);
	if (stack->is_from_branches)
		read_branches(machine, sample, process, stack);
	else if (stack->frames.count && !was_unwound(machine, sample))
		count_end(machine, end_of_chain(machine, sample, process, stack), stack);
}
