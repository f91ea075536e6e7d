/* Runs in signal handlers. */
#include "analysis/unwind/unwinder.h"

#define PUSH_RBP 0x55
#define RET 0xc3
#define RET_AND_POP 0xc2
#define PROLOGUE_SIZE 4
/* V8 and JavaScriptCore make a few checks before they build the frame. */
#define LATEST_PROLOGUE 64

static const struct jd_rule_set at_entry = {
	.cfa = { JD_RULE_VALUE, JD_BASE_SP, 0, 8 },
	.ra = { JD_RULE_SAVED, JD_BASE_CFA, 0, -8 },
	.sp = { JD_RULE_VALUE, JD_BASE_CFA, 0, 0 },
	.fp = { JD_RULE_VALUE, JD_BASE_FP, 0, 0 },
};

static const struct jd_rule_set after_push = {
	.cfa = { JD_RULE_VALUE, JD_BASE_SP, 0, 16 },
	.ra = { JD_RULE_SAVED, JD_BASE_CFA, 0, -8 },
	.sp = { JD_RULE_VALUE, JD_BASE_CFA, 0, 0 },
	.fp = { JD_RULE_VALUE, JD_BASE_FP, 0, 0 },
};

/* push %rbp, then mov %rsp,%rbp in either of its encodings. */
static bool is_prologue(struct jd_span code, size_t offset)
{
	const uint8_t *at = code.data + offset;

	return offset + PROLOGUE_SIZE <= code.size && at[0] == PUSH_RBP && at[1] == 0x48 &&
	       ((at[2] == 0x89 && at[3] == 0xe5) || (at[2] == 0x8b && at[3] == 0xec));
}

const struct jd_rule_set *jd_rules_outside_frame_x86_64(struct jd_span code, uint32_t offset)
{
	if (code.data[offset] == RET || code.data[offset] == RET_AND_POP ||
	    is_prologue(code, offset))
		return &at_entry;
	if (offset && is_prologue(code, offset - 1))
		return &after_push;
	for (size_t first = 0;
	     offset < LATEST_PROLOGUE && first < jd_min(LATEST_PROLOGUE, code.size); first++) {
		if (is_prologue(code, first))
			return offset < first ? &at_entry : NULL;
	}
	return NULL;
}
