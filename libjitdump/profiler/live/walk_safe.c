/* Runs in signal handlers. */
#include "profiler/live/walk.h"

#include "base/versioned.h"

/* jd_rules_outside_frame() looks this far back and ahead. */
#define CODE_BEFORE 64
#define CODE_AFTER 8

_Atomic bool jd_walks_are_enabled;

/* The row that each address had last. A hint is checked before use, so threads may race on it. */
static _Atomic uint32_t row_hints[4096];

static inline const struct jd_rule_set *find_rules(const struct jd_region *region, uint64_t address)
{
	const struct jd_unwind_table *table = region->unwind;

	if (!table)
		return NULL;

	_Atomic uint32_t *hint = &row_hints[(address ^ address >> 12) % JD_COUNT(row_hints)];
	uint32_t row = atomic_load_explicit(hint, memory_order_relaxed);
	uint64_t offset = address - region->base - table->start;

	if (row + 1 >= table->row_count || offset < table->rows[row].offset ||
	    offset >= table->rows[row + 1].offset) {
		const struct jd_unwind_row *found =
			jd_unwind_find_row(table, region->base, address);

		if (!found)
			return NULL;
		row = found - table->rows;
		atomic_store_explicit(hint, row, memory_order_relaxed);
	}
	return table->rows[row].rules == JD_NO_RULES ? NULL
						     : &table->rule_sets[table->rows[row].rules];
}

/* The code may be execute-only, or gone. */
static const struct jd_rule_set *rules_from_code(const struct jd_region *region, uint64_t address)
{
	uint8_t code[CODE_BEFORE + CODE_AFTER];
	uint64_t offset = address - region->base, start = offset - jd_min(offset, CODE_BEFORE);
	size_t size = jd_min(sizeof(code), region->code->size - start);

	if (start >= region->code->size || !jd_read_safely(region->base + start, size, code))
		return NULL;
	return jd_rules_outside_frame(JD_HOST_ARCH, (struct jd_span){ code, size }, offset - start);
}

static bool is_aarch64_sigreturn(uint64_t pc)
{
	uint64_t code;

	return JD_HOST_ARCH->has_link_register && jd_read_safely(pc, sizeof(code), &code) &&
	       code == JD_AARCH64_SIGRETURN;
}

static inline struct jd_region *find_region(struct jd_walk *walk, uint64_t address)
{
	const struct jd_range *range =
		walk->blobs->map.count ? jd_range_map_find(&walk->blobs->map, address) : NULL;

	if (range)
		return range->value;
	if (!walk->library || address < walk->library->start || address >= walk->library->end)
		walk->library = jd_range_map_find(&walk->libraries->map, address);
	return walk->library ? walk->library->value : NULL;
}

static inline void step(struct jd_walk *walk)
{
	struct jd_unwinder *unwinder = &walk->unwinder;
	uint64_t address = jd_unwinder_address(unwinder);
	struct jd_region *region = find_region(walk, address);
	const struct jd_rule_set *rules = region ? find_rules(region, address) : NULL;

	walk->next.pc = unwinder->values[JD_BASE_PC];
	walk->next.instruction = address;
	walk->next.sp = unwinder->values[JD_BASE_SP];
	walk->next.region = region;

	const struct jd_term *terms = rules ? region->unwind->terms : NULL;

	if (!rules && region && region->code && unwinder->is_exact)
		rules = rules_from_code(region, address);
	else if (!rules && !(region && region->code) && is_aarch64_sigreturn(walk->next.pc))
		rules = &jd_aarch64_signal_rules;

	enum jd_step result = jd_unwinder_step(unwinder, rules, terms);

	walk->next.is_outermost = result == JD_STEP_COMPLETE ||
				  (result == JD_STEP_NULL_FRAME_POINTER && region && !region->code);
	walk->has_more = result == JD_STEP_CALLER;
	walk->next_end = walk->has_more ? unwinder->values[JD_BASE_SP] : walk->next.sp + 1;
	/* A signal frame ends on another stack, and no label is its own. */
	if (walk->has_more && unwinder->is_exact)
		walk->next_end = 0;
	if (walk->next.is_outermost)
		walk->next_end = UINT64_MAX;
	walk->has_next = true;
}

void jd_walk_begin(struct jd_walk *walk, const struct jd_registers *registers, bool is_exact,
		   const struct jitdump_label *label)
{
	walk->blobs = jd_index_enter(&jd_blobs);
	walk->libraries = jd_index_enter(&jd_libraries);
	walk->library = NULL;
	walk->label = jd_checked_label(label);
	walk->next.label = NULL;
	walk->has_next = false;
	walk->has_more = true;
	jd_live_memory_init(&walk->memory, registers->sp);
	jd_unwinder_init(&walk->unwinder, JD_HOST_ARCH, &walk->memory.memory, registers);
	walk->unwinder.is_exact = is_exact;
}

/* A signal stack may lie above the thread's own, whose labels are then far below it. */
static bool is_inside_next(const struct jd_walk *walk, uint64_t address)
{
	const uint64_t reach = 64 * 1024;

	return address < walk->next_end &&
	       (address + reach >= walk->next.sp || walk->next.is_outermost);
}

static inline bool next_frame(struct jd_walk *walk, struct jd_live_frame *frame)
{
	const struct jitdump_label *label = walk->label;

	if (!walk->has_next && walk->has_more)
		step(walk);
	/* Where the stack is cut, the labels still tell who called. */
	if (label && (!walk->has_next || is_inside_next(walk, label->reserved[JD_LABEL_STACK]))) {
		*frame = (struct jd_live_frame){ .sp = label->reserved[JD_LABEL_STACK],
						 .label = label };
		walk->label = jd_checked_label(
			(const struct jitdump_label *)label->reserved[JD_LABEL_OUTER]);
		return true;
	}
	if (!walk->has_next)
		return false;
	frame->pc = walk->next.pc;
	frame->instruction = walk->next.instruction;
	frame->sp = walk->next.sp;
	frame->region = walk->next.region;
	frame->label = NULL;
	frame->is_outermost = walk->next.is_outermost;
	walk->has_next = false;
	return true;
}

bool jd_walk_next(struct jd_walk *walk, struct jd_live_frame *frame)
{
	return next_frame(walk, frame);
}

void jd_walk_end(struct jd_walk *walk)
{
	jd_index_leave(walk->blobs);
	jd_index_leave(walk->libraries);
}

int jitdump_registers_from_ucontext(struct jitdump_registers *registers, const void *ucontext)
{
	if (!jd_is_versioned(registers) || !ucontext)
		return -EINVAL;

	struct jd_registers saved = jd_registers_of(ucontext);
	struct jitdump_registers ours = {
		registers->struct_size, saved.pc, saved.sp, saved.fp, saved.lr, jd_this_thread.label
	};

	jd_store_versioned(registers, 0, ours.struct_size, &ours, sizeof(ours));
	return 0;
}

static inline void describe(const struct jd_live_frame *frame, struct jitdump_stack_frame *out)
{
	const struct jd_region *region = frame->region;
	bool is_native = region && !region->code;

	out->return_address = (const void *)(uintptr_t)frame->pc;
	out->instruction = (const void *)(uintptr_t)frame->instruction;
	out->stack_address = (const void *)(uintptr_t)frame->sp;
	out->label = frame->label;
	out->module = is_native ? region->name : "";
	out->module_address = is_native ? frame->instruction - region->base : 0;
	out->kind = is_native      ? JITDUMP_KIND_NATIVE
		    : region       ? JITDUMP_KIND_JIT
		    : frame->label ? JITDUMP_KIND_LABEL
				   : JITDUMP_KIND_UNKNOWN;
	out->flags = frame->is_outermost ? JITDUMP_FRAME_OUTERMOST : 0;
}

__attribute__((noinline)) int jitdump_walk(const struct jitdump_registers *registers,
					   struct jitdump_stack_frame *frames, size_t count)
{
	struct jitdump_registers from = {
		.pc = (uintptr_t)__builtin_return_address(0),
		.sp = (uintptr_t)__builtin_dwarf_cfa(),
		.fp = *(const uintptr_t *)__builtin_frame_address(0),
		.label = jd_this_thread.label,
	};

	if ((registers && !jd_load_versioned(registers, sizeof(from), &from)) ||
	    (count && !jd_is_versioned(frames)))
		return -EINVAL;
	if (!atomic_load(&jd_walks_are_enabled))
		return -ENODATA;

	size_t stride = count ? frames->struct_size : 0, stored = 0;
	struct jitdump_stack_frame other_version;
	int saved_errno = errno;
	struct jd_live_frame frame;
	struct jd_walk walk;

	jd_walk_begin(&walk, &(struct jd_registers){ from.pc, from.sp, from.fp, from.lr },
		      registers != NULL, from.label);
	for (; stored < jd_min(count, INT32_MAX) && next_frame(&walk, &frame); stored++) {
		struct jitdump_stack_frame *out =
			stride == sizeof(*out) ? &frames[stored] : &other_version;

		out->struct_size = stride;
		describe(&frame, out);
		if (out == &other_version)
			jd_store_versioned(frames, stored, stride, out, sizeof(*out));
	}
	jd_walk_end(&walk);
	errno = saved_errno;
	return (int)stored;
}
