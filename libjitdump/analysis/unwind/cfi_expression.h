/* Turns the ways in which DWARF names a value into rules. What a walk can't compute is UNKNOWN. */
#ifndef JD_UNWIND_CFI_EXPRESSION_H
#define JD_UNWIND_CFI_EXPRESSION_H

#include "analysis/unwind/table_builder.h"
#include "format/dwarf.h"

enum jd_expression_use {
	JD_GIVES_CFA,
	JD_GIVES_VALUE,   /* of a register; the CFA is on the stack at the start */
	JD_GIVES_ADDRESS, /* where a register is saved; likewise */
};

/* JD_BASE_COUNT for a register that a walk does not know. */
static inline enum jd_base jd_base_of_register(const struct jd_arch *arch, uint64_t reg)
{
	if (reg == arch->sp)
		return JD_BASE_SP;
	if (reg == arch->fp)
		return JD_BASE_FP;
	if (reg == arch->ra)
		return arch->has_link_register ? JD_BASE_LR : JD_BASE_PC;
	if (arch->has_link_register && reg == JD_AARCH64_PC)
		return JD_BASE_PC;
	/* On both machines, the return address has the number after the general registers. */
	return reg < arch->ra ? JD_BASE_OTHER + reg : JD_BASE_COUNT;
}

static inline struct jd_rule jd_plain_rule(enum jd_rule_kind kind, enum jd_base base,
					   int64_t offset)
{
	if (base == JD_BASE_COUNT || offset != (int32_t)offset)
		return (struct jd_rule){ .kind = JD_RULE_UNKNOWN };
	return (struct jd_rule){ .kind = kind, .base = base, .offset = (int32_t)offset };
}

struct jd_rule jd_expression_rule(struct jd_unwind_builder *builder, const struct jd_arch *arch,
				  struct jd_span codes, enum jd_expression_use use);

#endif
