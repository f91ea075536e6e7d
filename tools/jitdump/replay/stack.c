#include "replay/stack.h"

#include "analysis/unwind/summariser.h"
#include "readers/native/native.h"
#include "readers/perfdata/registers.h"

struct native_file *native_file_at(struct machine *machine, const struct frame *frame,
				   uint64_t *address)
{
	const struct mapping *mapping = frame->location.mapping;
	struct object *object = mapping->object;

	if (!object->is_opened)
		object->file = native_open(
			object->path, (struct jd_span){ object->build_id, object->build_id_size },
			machine->elf_machine);
	object->is_opened = true;
	if (!object->file || !native_address(object->file, frame->address - mapping->bias, address))
		return NULL;
	return object->file;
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

static struct rules find_rules(struct machine *machine, const struct frame *frame, bool is_exact)
{
	const struct blob *blob = frame->location.blob;
	const struct jd_unwind_table *table = NULL;
	struct native_file *file = NULL;
	struct rules rules = { 0 };
	uint64_t address = 0;

	if (blob) {
		address = offset_in_blob(frame);
		table = table_of_blob(machine, blob);
	} else if (frame->location.place == PLACE_NATIVE) {
		file = native_file_at(machine, frame, &address);
		table = file ? native_unwind_table(file) : NULL;
		rules.lacks_file = !file;
	}
	if (table) {
		rules.set = jd_unwind_find(table, frame->address - address, frame->address);
		rules.terms = table->terms;
	}
	/* A handler returns to the trampoline's first byte. */
	if (!rules.set && file && machine->arch->has_link_register &&
	    !strcmp(native_symbol(file, address + !is_exact), "__kernel_rt_sigreturn"))
		rules.set = &jd_aarch64_signal_rules;
	if (!rules.set && blob && is_exact)
		rules.set = jd_rules_outside_frame(machine->arch, blob->bytes, address);
	return rules;
}

static struct rules find_callers_rules(struct machine *machine, const struct frame *frame,
				       struct stack *stack)
{
	const struct location *location = &frame->location;

	if (!location->blob && location->place != PLACE_NATIVE)
		return (struct rules){ 0 };

	const void *owner = location->blob ? (void *)location->blob : location->mapping->object;
	uint64_t offset =
		location->blob ? offset_in_blob(frame) : frame->address - location->mapping->bias;
	struct known_caller *known = &stack->callers[frame->address % JD_COUNT(stack->callers)];

	if (known->owner != owner || known->offset != offset)
		*known = (struct known_caller){ owner, offset, find_rules(machine, frame, false) };
	return known->rules;
}

static enum stack_end end_of(enum jd_step step, const struct frame *frame, struct rules rules,
			     const struct jd_unwinder *unwinder)
{
	/* A frame pointer that is further up than any stack reaches is just a number. */
	const uint64_t largest_stack = 64 << 20;
	bool is_far = unwinder->values[JD_BASE_FP] - unwinder->values[JD_BASE_SP] > largest_stack;

	if (rules.lacks_file)
		return STACK_NO_FILE;
	switch (step) {
	case JD_STEP_COMPLETE:
		return STACK_COMPLETE;
	case JD_STEP_UNREADABLE:
		return !rules.set && is_far ? STACK_NO_RULES : STACK_DUMP_ENDED;
	case JD_STEP_UNKNOWN_RULE:
		return STACK_UNKNOWN_RULE;
	case JD_STEP_NULL_FRAME_POINTER:
		return frame->location.place == PLACE_NATIVE ? STACK_COMPLETE : STACK_NO_RULES;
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
	struct jd_unwinder unwinder;
	struct rules rules = { 0 };

	jd_unwinder_init(&unwinder, machine->arch, &memory, registers);
	for (;;) {
		struct frame *frame = PUSH(stack->frames);

		frame->address = jd_unwinder_address(&unwinder);
		machine_locate(machine, process, frame->address, sample->event->time,
			       &frame->location);
		/* A return address that is no code is not a frame. */
		if (frame->location.place == PLACE_NOWHERE && unwinder.frames) {
			stack->frames.count--;
			return rules.lacks_file ? STACK_NO_FILE
			       : rules.set      ? STACK_GARBAGE
						: STACK_NO_RULES;
		}
		rules = unwinder.is_exact ? find_rules(machine, frame, true)
					  : find_callers_rules(machine, frame, stack);
		/* Nothing called a signal trampoline: it is "returned to" at its first byte. */
		if (rules.set && (rules.set->flags & JD_RULES_SIGNAL_FRAME) &&
		    !frame->location.blob)
			frame->address = unwinder.values[JD_BASE_PC];

		enum jd_step step = jd_unwinder_step(&unwinder, rules.set, rules.terms);

		if (step != JD_STEP_CALLER)
			return end_of(step, frame, rules, &unwinder);
	}
}

static void count_end(struct machine *machine, enum stack_end end, const struct stack *stack)
{
	const struct location *last = &stack->frames.items[stack->frames.count - 1].location;
	const char *where = is_jit(last->place) ? "JIT code" : "unmapped memory";

	machine->statistics.stack_ends[end]++;
	if (end == STACK_COMPLETE || end == STACK_DUMP_ENDED)
		return;
	if (last->blob)
		where = last->blob->symbol;
	else if (last->place == PLACE_NATIVE)
		where = lbasename(last->mapping->object->path);
	((struct stop_place *)set_get(&machine->statistics.stop_places, &where))->count++;
}

/*
 * An injected chain's stubs are taken out again. Its JIT callers have had one subtracted already,
 * and with two they are still within the call.
 */
static void read_chain(struct machine *machine, const struct sample *sample,
		       struct process *process, size_t first, struct stack *stack)
{
	bool was_unwound =
		sample->event->attr < 64 && (machine->unwound_attrs >> sample->event->attr & 1);

	for (size_t i = first; i < sample->chain.size / sizeof(uint64_t); i++) {
		uint64_t address = word_at(sample->chain, i);
		uint64_t stub = machine->survey.injected_image ? address & -CALLER_STUBS : 0;
		bool is_return_address = stack->frames.count && !was_unwound;

		if (stub == INLINE_STUBS)
			continue;

		struct frame *frame = PUSH(stack->frames);

		frame->address =
			stub == CALLER_STUBS ? address - stub : address - is_return_address;
		machine_locate(machine, process, frame->address, sample->event->time,
			       &frame->location);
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
	if (stack->is_unwound && get_registers(sample, machine->arch, &registers))
		count_end(machine, unwind(machine, sample, process, &registers, stack), stack);
	else
		read_chain(machine, sample, process, mark + 1, stack);
}
