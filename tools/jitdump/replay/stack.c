#include "replay/stack.h"

#include "analysis/unwind/summariser.h"
#include "analysis/unwind/walker.h"
#include "readers/perfdata/injected.h"
#include "readers/perfdata/registers.h"

#include <fnmatch.h>

/* A walk over a sample's stack dump. */
struct recorded_walk {
	struct jd_walker walker;
	struct machine *machine;
	struct process *process;
	uint64_t time;
	struct frame frame; /* the one whose code was found last */
	struct jd_site site;
};

struct jd_site site_of(struct machine *machine, const struct frame *frame)
{
	const struct location *location = &frame->location;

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

static const struct jd_unwind_table *table_of_blob(struct machine *machine, const struct blob *blob)
{
	const struct jd_code *code = blob->code;

	if (!code->has_unwind && !blob->eh_frame.size)
		return NULL;
	while (machine->blob_tables.count <= blob->id)
		*PUSH(machine->blob_tables) = NULL;

	struct jd_unwind_table **table = &machine->blob_tables.items[blob->id];

	if (!*table && code->has_unwind)
		*table = jd_summarise_program(machine->arch, &code->unwind, code->size, NULL);
	else if (!*table)
		*table =
			jd_summarise_unwind_record(machine->arch, blob->eh_frame, code->size, NULL);
	must(*table);
	return *table;
}

static struct jd_walked_code find_code(struct jd_walker *walker, uint64_t address)
{
	struct recorded_walk *walk = (struct recorded_walk *)walker;
	const struct jd_site *site = &walk->site;

	walk->frame.address = address;
	machine_locate(walk->machine, walk->process, address, walk->time, &walk->frame.location);
	walk->site = site_of(walk->machine, &walk->frame);
	if (site->category == JD_CATEGORY_JIT)
		return (struct jd_walked_code){
			JD_JIT_CODE, table_of_blob(walk->machine, walk->frame.location.blob),
			address - site->offset, site->code->size
		};
	if (site->category == JD_CATEGORY_NATIVE)
		return (struct jd_walked_code){ JD_NATIVE_CODE, jd_native_unwind_table(site->file),
						address - site->offset, 0 };
	return (struct jd_walked_code){ JD_UNKNOWN_CODE };
}

static bool read_code(struct jd_walker *walker, uint64_t address, size_t size, void *out)
{
	const struct recorded_walk *walk = (struct recorded_walk *)walker;
	uint64_t offset = walk->site.offset + (address - walk->frame.address);
	struct jd_cursor code = { 0 };

	if (walk->site.category == JD_CATEGORY_JIT) {
		code = jd_cursor_over(walk->frame.location.blob->bytes);
		jd_skip(&code, offset);
	} else if (walk->site.category == JD_CATEGORY_NATIVE && walk->site.file->object) {
		code = jd_cursor_over(jd_object_bytes_at(walk->site.file->object, offset));
	}
	if (!code.data)
		return false;
	jd_get(&code, out, size);
	return !code.failed;
}

static enum stack_end end_of(enum jd_step step, const struct jd_physical_frame *frame)
{
	/* A frame pointer that is further up than any stack reaches is just a number. */
	const uint64_t largest_stack = 64 << 20;
	bool is_far = frame->fp - frame->sp > largest_stack;

	switch (step) {
	case JD_STEP_COMPLETE:
		return STACK_COMPLETE;
	case JD_STEP_UNREADABLE:
		return !frame->rules && is_far ? STACK_NO_RULES : STACK_DUMP_ENDED;
	case JD_STEP_UNKNOWN_RULE:
		return STACK_UNKNOWN_RULE;
	case JD_STEP_NULL_FRAME_POINTER:

	case JD_STEP_BAD_FRAME_POINTER:
		return STACK_NO_RULES;
	default:
		return STACK_GARBAGE;
	}
}

static enum stack_end unwind(struct machine *machine, const struct sample *sample,
			     struct process *process, const struct jd_registers *registers,
			     struct stack *stack)
{
	struct jd_memory memory = { registers->sp, sample->stack.size, sample->stack.data, NULL };
	struct recorded_walk walk = { { .find_code = find_code, .read_code = read_code },
				      machine,
				      process,
				      .time = sample->event->time };
	enum stack_end at_bad_return = STACK_NO_RULES;

	jd_unwinder_init(&walk.walker.unwinder, machine->arch, &memory, registers);
	for (;;) {
		struct jd_physical_frame physical;
		enum jd_step step = jd_walker_step(&walk.walker, &physical);
		bool lacks_file =
			walk.site.category == JD_CATEGORY_NATIVE && !walk.site.file->object;

		/* A return address that is no code is not a frame. */
		if (walk.frame.location.place == PLACE_NOWHERE && stack->frames.count)
			return at_bad_return;
		/* Nothing called a signal trampoline: it is "returned to" at its first byte. */
		if (physical.rules && (physical.rules->flags & JD_RULES_SIGNAL_FRAME) &&
		    !walk.frame.location.blob)
			walk.frame.address = physical.pc;
		walk.frame.sp = physical.sp;
		walk.frame.fp = physical.fp;
		*PUSH(stack->frames) = walk.frame;
		if (step != JD_STEP_CALLER)
			return lacks_file ? STACK_NO_FILE : end_of(step, &physical);
		at_bad_return = lacks_file       ? STACK_NO_FILE
				: physical.rules ? STACK_GARBAGE
						 : STACK_NO_RULES;
	}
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

	if (!lr)
		return;

	struct recorded_walk walk = { { .find_code = find_code, .read_code = read_code },
				      machine,
				      process,
				      .time = sample->event->time };
	struct jd_registers registers = { .pc = stack->frames.items[0].address, .lr = lr };
	struct jd_physical_frame leaf;

	/* With no stack to read, a step succeeds only if the return address is in the register. */
	jd_unwinder_init(&walk.walker.unwinder, machine->arch, &(struct jd_memory){ 0 },
			 &registers);
	if (jd_walker_step(&walk.walker, &leaf) != JD_STEP_CALLER)
		return;

	uint64_t caller = walk.walker.unwinder.values[JD_BASE_PC];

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

static enum stack_end end_of_chain(struct machine *machine, const struct sample *sample,
				   const struct stack *stack)
{
	const uint32_t limit = sample->attr->fields.sample_max_stack;
	const struct frame *last = last_code_frame(stack);
	size_t kernel_frames = stack->before_user.size / sizeof(uint64_t);

	if (is_root(machine, last, last != stack->frames.items))
		return STACK_COMPLETE;
	if (stack->frames.count + kernel_frames >= (limit ? limit : PERF_MAX_STACK_DEPTH))
		return STACK_TOO_DEEP;
	return STACK_NO_FRAME_POINTER;
}

static bool was_unwound(const struct machine *machine, const struct sample *sample)
{
	return sample->event->attr < 64 && (machine->unwound_attrs >> sample->event->attr & 1);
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

		if (stub == INLINE_STUBS)
			continue;
		push_frame(machine, sample, process, stack,
			   stub == CALLER_STUBS ? word - stub : word - is_return_address)
			->recorded = word;
		if (stack->frames.count == 1)
			add_caller_in_link_register(machine, sample, process, stack);
	}
}

void read_stack(struct machine *machine, const struct sample *sample, struct process *process,
		struct stack *stack)
{
	size_t count = sample->chain.size / sizeof(uint64_t), mark = 0;
	struct jd_registers registers;

	while (mark < count && word_at(sample->chain, mark) != (uint64_t)PERF_CONTEXT_USER)
		mark++;
	stack->before_user = (struct jd_span){ sample->chain.data, mark * sizeof(uint64_t) };
	stack->frames.count = 0;
	stack->is_unwound = has_stack_dumps(sample->attr, machine->arch);
	stack->is_from_branches =
		sample->branches.size &&
		(sample->attr->fields.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	stack->uses_link_register = false;
	if (stack->is_unwound && get_registers(sample, machine->arch, &registers)) {
		count_end(machine, unwind(machine, sample, process, &registers, stack), stack);
		return;
	}
	read_chain(machine, sample, process, mark + 1, stack);
	if (stack->is_from_branches)
		read_branches(machine, sample, process, stack);
	else if (stack->frames.count && !was_unwound(machine, sample))
		count_end(machine, end_of_chain(machine, sample, stack), stack);
}
