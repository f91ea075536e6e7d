/* Walks a sample's stack dump. */
#include "analysis/unwind/summariser.h"
#include "readers/code/inferred_rules.h"
#include "replay/recorded_walk.h"

/* Another runtime's code may be entered by a jump, or have a stack of its own, so nothing is
 * inferred for it. */
static struct jd_unwind_table *make_table(const struct machine *machine, const struct blob *blob)
{
	const struct jd_code *code = blob->code;
	struct jd_unwind_table *inferred =
		!code->has_unwind && !blob->eh_frame.size && code->block.size ? infer_rules(blob)
									      : NULL;

	if (inferred)
		return inferred;
	if (code->has_unwind)
		return jd_summarise_program(machine->arch, &code->unwind, code->size, NULL);
	return jd_summarise_unwind_record(machine->arch, blob->eh_frame, code->size, NULL);
}

static const struct jd_unwind_table *table_of_blob(struct machine *machine, const struct blob *blob)
{
	if (!blob->code->has_unwind && !blob->eh_frame.size && !blob->code->block.size)
		return NULL;
	while (machine->blob_tables.count <= blob->id)
		*PUSH(machine->blob_tables) = NULL;

	struct jd_unwind_table **table = &machine->blob_tables.items[blob->id];

	if (!*table)
		*table = make_table(machine, blob);
	must(*table);
	return *table;
}

static struct jd_walked_code find_code(struct jd_walker *walker, uint64_t address)
{
	struct recorded_walk *walk = (struct recorded_walk *)walker;
	const struct jd_site *site = &walk->site;
	struct jd_walked_code code = { JD_UNKNOWN_CODE };

	walk->frame.address = address;
	machine_locate(walk->machine, walk->process, address, walk->time, &walk->frame.location);
	walk->site = site_of(walk->machine, &walk->frame);
	if (site->category == JD_CATEGORY_JIT)
		code = (struct jd_walked_code){ JD_JIT_CODE,
						.table = table_of_blob(walk->machine,
								       walk->frame.location.blob),
						.size = site->code->size };
	else if (site->category == JD_CATEGORY_NATIVE)
		code = (struct jd_walked_code){ JD_NATIVE_CODE,
						.table = jd_native_unwind_table(site->file) };
	code.bias = address - site->offset;
	add_missing_rules(walk, &code);
	return code;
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

struct stack_dump {
	struct jd_memory memory;
	uint64_t missed; /* the first address that the latest step could not read, or 0 */
	bool is_full;    /* the stack may go on beyond it */
};

static bool note_miss(struct jd_memory *memory, uint64_t address)
{
	struct stack_dump *dump = (struct stack_dump *)memory;

	dump->missed = dump->missed ? dump->missed : address;
	return false;
}

/* Whether a larger dump could have had the word. Else it was the rules that failed. */
static bool ends_too_soon(const struct stack_dump *dump, const struct jd_physical_frame *frame,
			  bool is_jit)
{
	const uint64_t largest_stack = 64 << 20, largest_jit_frame = 32 << 10;

	/* perf's copy also stops at a page that was never touched, as in a large native frame. */
	return (dump->is_full || !is_jit) &&
	       dump->missed - frame->sp < (is_jit ? largest_jit_frame : largest_stack);
}

static enum stack_end end_of(enum jd_step step, const struct jd_physical_frame *frame,
			     bool is_dump_too_small)
{
	switch (step) {
	case JD_STEP_COMPLETE:
		return STACK_COMPLETE;
	case JD_STEP_UNREADABLE:
		return is_dump_too_small ? STACK_DUMP_ENDED
		       : frame->rules    ? STACK_GARBAGE
					 : STACK_NO_RULES;
	case JD_STEP_UNKNOWN_RULE:
		return STACK_UNKNOWN_RULE;
	case JD_STEP_NULL_FRAME_POINTER:
	case JD_STEP_BAD_FRAME_POINTER:
		return STACK_NO_RULES;
	default:
		return STACK_GARBAGE;
	}
}

enum stack_end unwind(struct machine *machine, const struct sample *sample, struct process *process,
		      const struct jd_registers *registers, struct stack *stack)
{
	/* The kernel trims a large dump a little, so that the whole sample fits its 16-bit size. */
	struct stack_dump dump = {
		{ registers->sp, sample->stack.size, sample->stack.data, note_miss },
		.is_full = sample->stack.size >= sample->attr->fields.sample_stack_user * 7 / 8
	};
	struct recorded_walk walk = { { .find_code = find_code, .read_code = read_code },
				      machine,
				      process,
				      .time = sample->event->time };
	enum stack_end at_bad_return = STACK_NO_RULES;

	jd_unwinder_init(&walk.walker.unwinder, machine->arch, &dump.memory, registers);
	for (;; dump.missed = 0) {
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
		walk.frame.is_replaced = false;
		add_interpreted(machine, sample, process, &physical, &dump.memory, &walk.frame,
				stack);
		*PUSH(stack->frames) = walk.frame;
		if (step != JD_STEP_CALLER)
			return lacks_file
				       ? STACK_NO_FILE
				       : end_of(step, &physical,
						ends_too_soon(&dump, &physical,
							      is_jit(walk.frame.location.place)));
		at_bad_return = lacks_file       ? STACK_NO_FILE
				: physical.rules ? STACK_GARBAGE
						 : STACK_NO_RULES;
	}
}

uint64_t caller_in_link_register(struct machine *machine, const struct sample *sample,
				 struct process *process, uint64_t pc, uint64_t lr)
{
	struct recorded_walk walk = { { .find_code = find_code, .read_code = read_code },
				      machine,
				      process,
				      .time = sample->event->time };
	struct jd_physical_frame leaf;

	/* With no stack to read, a step succeeds only if the return address is in the register. */
	jd_unwinder_init(&walk.walker.unwinder, machine->arch, &(struct jd_memory){ 0 },
			 &(struct jd_registers){ .pc = pc, .lr = lr });
	return jd_walker_step(&walk.walker, &leaf) == JD_STEP_CALLER
		       ? walk.walker.unwinder.values[JD_BASE_PC]
		       : 0;
}
