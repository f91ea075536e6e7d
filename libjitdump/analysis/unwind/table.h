/*
 * Call frame information, reduced to what a stack walk needs: sorted address ranges, each with a
 * small shared set of rules for the CFA, the return address, the stack pointer, the frame
 * pointer and the other callee-saved registers.
 */
#ifndef JD_UNWIND_TABLE_H
#define JD_UNWIND_TABLE_H

#include "base/arch.h"

#define JD_GENERAL_REGISTERS 32

/* All that a walk knows of a frame. LR is aarch64's x30. */
enum jd_base {
	JD_BASE_CFA,
	JD_BASE_SP,
	JD_BASE_FP,
	JD_BASE_LR,
	JD_BASE_PC,
	JD_BASE_OTHER, /* plus the DWARF number of any other general register */
	JD_BASE_COUNT = JD_BASE_OTHER + JD_GENERAL_REGISTERS,
};

enum jd_rule_kind {
	JD_RULE_UNKNOWN,    /* the CFI says something that these kinds can't */
	JD_RULE_UNDEFINED,  /* not recoverable; for the return address, the end of the stack */
	JD_RULE_VALUE,      /* base + offset; an unchanged register is itself + 0 */
	JD_RULE_SAVED,      /* the word in memory at base + offset */
	JD_RULE_EXPRESSION, /* the value of the terms from index `offset` on */
};

struct jd_rule {
	uint8_t kind, base;
	uint16_t zero; /* no padding, so that sets can be compared as bytes */
	int32_t offset;
};

/* An expression is in prefix order: an operator, then its operands, left first. */
enum jd_term_kind {
	JD_TERM_CONSTANT, /* value */
	JD_TERM_BASE,     /* base + value */
	JD_TERM_LOAD,     /* the word in memory at its one operand */
	/* The rest take two operands. */
	JD_TERM_PLUS,
	JD_TERM_MINUS,
	JD_TERM_TIMES,
	JD_TERM_AND,
	JD_TERM_OR,
	JD_TERM_SHIFT_LEFT,
	JD_TERM_SHIFT_RIGHT, /* logical */
	JD_TERM_AT_LEAST,    /* signed; 1 or 0 */
};

#define JD_MAX_TERMS 16 /* in one expression */

struct jd_term {
	uint8_t kind, base;
	uint16_t zero;
	int32_t value;
};

#define JD_RULES_SIGNAL_FRAME 0x1u /* the "return address" is the interrupted instruction */
#define JD_RULES_SIGNED_RA 0x2u    /* aarch64: it has an authentication code in its top bits */
#define JD_RULES_LR_AFTER_FP 0x4u  /* aarch64: the word after the saved fp holds lr */

#define JD_SLOT_LOST INT8_MIN

/* Each gives the caller's value. Unless the CFI says otherwise, sp is CFA + 0. */
struct jd_rule_set {
	struct jd_rule cfa, ra, sp, fp;
	uint16_t flags;
	/* Where each of the architecture's preserved registers is, in words from the CFA; 0 if
	 * unchanged. */
	int8_t slots[JD_MAX_PRESERVED];
};

#define JD_NO_RULES UINT32_MAX

/* It holds up to the next row. The last row has no rules. */
struct jd_unwind_row {
	uint32_t offset; /* from the table's start */
	uint32_t rules;  /* an index, or JD_NO_RULES in a gap between functions */
};

/* One allocation, which free() releases. */
struct jd_unwind_table {
	uint64_t start;
	uint32_t row_count, rule_set_count, term_count;
	const struct jd_unwind_row *rows;
	const struct jd_rule_set *rule_sets;
	const struct jd_term *terms;
	size_t memory_size;
	uint32_t unknown_rows;    /* with a JD_RULE_UNKNOWN */
	uint32_t damaged_entries; /* FDEs that could not be read, or not to their end */
};

/* The rules at pc for code that is loaded bias above the table's addresses. Async-signal-safe. */
const struct jd_rule_set *jd_unwind_find(const struct jd_unwind_table *table, uint64_t bias,
					 uint64_t pc);

#endif
