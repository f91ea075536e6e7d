/* Runs in signal handlers. */
#include "analysis/unwind/unwinder.h"

#define RET 0xd65f03c0u
/* stp x29, x30, [sp, #-N]! */
#define PUSH_FRAME_MASK 0xffc07fffu
#define PUSH_FRAME 0xa9807bfdu
#define LATEST_PROLOGUE 64

static const struct jd_rule_set at_entry = {
	.cfa = { JD_RULE_VALUE, JD_BASE_SP, 0, 0 },
	.ra = { JD_RULE_VALUE, JD_BASE_LR, 0, 0 },
	.sp = { JD_RULE_VALUE, JD_BASE_CFA, 0, 0 },
	.fp = { JD_RULE_VALUE, JD_BASE_FP, 0, 0 },
	.flags = JD_RULES_SIGNED_RA,
};

/* The kernel's frame at sp is a siginfo_t, then a ucontext_t with x0 to x30, sp and pc. */
#define SAVED(number)                                             \
	{                                                         \
		JD_RULE_SAVED, JD_BASE_CFA, 0, 312 + 8 * (number) \
	}

const struct jd_rule_set jd_aarch64_signal_rules = {
	.cfa = { JD_RULE_VALUE, JD_BASE_SP, 0, 0 },
	.ra = SAVED(32),
	.sp = SAVED(31),
	.fp = SAVED(29),
	.flags = JD_RULES_SIGNAL_FRAME | JD_RULES_LR_AFTER_FP,
	.slots = { 58, 59, 60, 61, 62, 63, 64, 65, 66, 67 },
};

static uint32_t instruction_at(struct jd_span code, size_t offset)
{
	uint32_t instruction = 0;

	if (offset + sizeof(instruction) <= code.size)
		memcpy(&instruction, code.data + offset, sizeof(instruction));
	return instruction;
}

const struct jd_rule_set *jd_rules_outside_frame_aarch64(struct jd_span code, uint32_t offset)
{
	if (instruction_at(code, offset) == RET)
		return &at_entry;
	for (size_t first = 0; offset < LATEST_PROLOGUE && first < LATEST_PROLOGUE; first += 4) {
		if ((instruction_at(code, first) & PUSH_FRAME_MASK) == PUSH_FRAME)
			return offset <= first ? &at_entry : NULL;
	}
	return NULL;
}
