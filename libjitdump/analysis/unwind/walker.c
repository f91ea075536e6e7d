/* Runs in signal handlers. */
#include "analysis/unwind/walker.h"

/* jd_rules_outside_frame() looks this far back and ahead. */
#define CODE_BEFORE 64
#define CODE_AFTER 8

/* For a blob that has no rules, and was interrupted before or after it had its frame. */
static const struct jd_rule_set *
rules_from_instructions(struct jd_walker *walker, struct jd_walked_code code, uint64_t address)
{
	uint8_t bytes[CODE_BEFORE + CODE_AFTER];
	uint64_t offset = address - code.bias, start = offset - jd_min(offset, CODE_BEFORE);
	size_t size = jd_min(sizeof(bytes), code.size - start);

	if (start >= code.size || !walker->read_code(walker, code.bias + start, size, bytes))
		return NULL;
	return jd_rules_outside_frame(walker->unwinder.arch, (struct jd_span){ bytes, size },
				      offset - start);
}

static bool is_aarch64_sigreturn(struct jd_walker *walker, uint64_t pc)
{
	uint64_t instructions;

	return walker->unwinder.arch->has_link_register &&
	       walker->read_code(walker, pc, sizeof(instructions), &instructions) &&
	       instructions == JD_AARCH64_SIGRETURN;
}

enum jd_step jd_walker_step(struct jd_walker *walker, struct jd_physical_frame *frame)
{
	struct jd_unwinder *unwinder = &walker->unwinder;
	uint64_t pc = unwinder->values[JD_BASE_PC], address = jd_unwinder_address(unwinder);
	struct jd_walked_code code = walker->find_code(walker, address);
	const struct jd_rule_set *rules =
		code.table ? jd_unwind_find(code.table, code.bias, address) : NULL;
	const struct jd_term *terms = rules ? code.table->terms : NULL;

	rules = rules ? rules : code.rules;
	if (!rules && code.kind == JD_JIT_CODE && unwinder->is_exact)
		rules = rules_from_instructions(walker, code, address);
	else if (!rules && code.kind != JD_JIT_CODE && is_aarch64_sigreturn(walker, pc))
		rules = &jd_aarch64_signal_rules;
	*frame = (struct jd_physical_frame){
		.pc = pc,
		.address = address,
		.sp = unwinder->values[JD_BASE_SP],
		.fp = unwinder->known >> JD_BASE_FP & 1 ? unwinder->values[JD_BASE_FP] : 0,
		.rules = rules,
	};

	enum jd_step step = jd_unwinder_step(unwinder, rules, terms);

	if (step == JD_STEP_NULL_FRAME_POINTER && code.kind == JD_NATIVE_CODE)
		return JD_STEP_COMPLETE;
	return step;
}
