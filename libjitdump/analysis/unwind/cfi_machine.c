/* The interpreter of DW_CFA_ codes. It follows only the registers that a rule set holds. */
#include "analysis/unwind/table_builder.h"

#include "analysis/unwind/cfi_expression.h"
#include "base/cursor.h"

#define MAX_REMEMBERED 32
/* Every FDE runs its CIE's codes again. Compilers write under ten bytes of them. */
#define MAX_INITIAL_SIZE 512

struct state {
	struct jd_rule_set rules;
	/* Codes change these one at a time, and they outlast an expression for the CFA. */
	enum jd_base cfa_base;
	int64_t cfa_offset;
	bool cfa_is_expression;
};

struct machine {
	struct jd_unwind_builder *builder;
	const struct jd_arch *arch;
	const struct jd_frame_section *section;
	const struct jd_fde *fde;
	struct jd_cursor codes;
	const char *problem;
	uint32_t offset, size; /* of the function, in the table */
	uint32_t location;     /* in the function */
	bool in_cie;
	bool has_changed; /* since the last row */
	struct state state;
	struct jd_rule_set initial;
	struct state *remembered;
	unsigned depth;
};

static inline void stop(struct machine *m, const char *problem)
{
	m->problem = problem;
	jd_cursor_fail(&m->codes);
}

static inline void end_row(struct machine *m)
{
	if (m->has_changed)
		jd_unwind_add_row(m->builder, m->offset + m->location, &m->state.rules);
	m->has_changed = false;
}

static inline void advance_bytes(struct machine *m, uint64_t distance)
{
	if (m->in_cie)
		stop(m, "a CIE advances the location");
	if (m->codes.failed || !distance)
		return;
	end_row(m);
	m->location += jd_min(distance, m->size - m->location);
	if (m->location == m->size)
		jd_get_rest(&m->codes);
}

static inline void advance(struct machine *m, uint32_t units)
{
	advance_bytes(m, units * jd_min(m->fde->program.code_alignment, UINT32_MAX));
}

/*
 * A program does not keep the encoding of its addresses. Toolchains use two, and only the right one
 * gives an address in the rest of the function.
 */
static void set_location(struct machine *m)
{
	if (!m->section) {
		stop(m, "DW_CFA_set_loc in rules that have no address");
		return;
	}

	struct jd_cursor absolute = m->codes;
	uint64_t here = m->fde->start + m->location, left = m->fde->size - m->location;
	uint64_t field =
		m->section->address + (m->codes.data + m->codes.offset - m->section->bytes.data);
	uint64_t distance = jd_get_u64(&absolute) - here;

	if (m->section->is_debug_frame || (!absolute.failed && distance <= left))
		m->codes = absolute;
	else
		distance = field + (int32_t)jd_get_u32(&m->codes) - here;
	if (distance > left)
		stop(m, "DW_CFA_set_loc goes back, or out of its function");
	advance_bytes(m, distance);
}

/* INT64_MAX, which no rule can hold, on overflow. */
static inline int64_t factored(const struct machine *m, int64_t units)
{
	int64_t bytes;

	return __builtin_mul_overflow(units, m->fde->program.data_alignment, &bytes) ? INT64_MAX
										     : bytes;
}

static inline int64_t get_unsigned(struct machine *m)
{
	return (int64_t)jd_min(jd_get_uleb(&m->codes), INT64_MAX);
}

static inline void set_cfa_offset(struct machine *m, int64_t offset)
{
	m->state.cfa_offset = offset;
	if (!m->state.cfa_is_expression)
		m->state.rules.cfa = jd_plain_rule(JD_RULE_VALUE, m->state.cfa_base, offset);
	m->has_changed = true;
}

static inline void read_cfa_register(struct machine *m)
{
	m->state.cfa_base = jd_base_of_register(m->arch, jd_get_uleb(&m->codes));
	m->state.cfa_is_expression = false;
}

static struct jd_rule read_expression(struct machine *m, enum jd_expression_use use)
{
	return jd_expression_rule(m->builder, m->arch,
				  jd_get_span(&m->codes, jd_get_uleb(&m->codes)), use);
}

/* NULL for a register that is not among the preserved ones. */
static inline int8_t *slot_of(const struct machine *m, struct jd_rule_set *rules, uint64_t reg)
{
	for (unsigned i = 0; i < m->arch->preserved_count; i++) {
		if (m->arch->preserved[i] == reg)
			return &rules->slots[i];
	}
	return NULL;
}

static inline int8_t slot_for(struct jd_rule rule, uint64_t reg)
{
	int32_t words = rule.offset / (int32_t)sizeof(uint64_t);

	if (rule.kind == JD_RULE_VALUE && rule.base == JD_BASE_OTHER + reg && !rule.offset)
		return 0;
	if (rule.kind != JD_RULE_SAVED || rule.base != JD_BASE_CFA ||
	    rule.offset % (int32_t)sizeof(uint64_t) || !words || words != (int8_t)words)
		return JD_SLOT_LOST;
	return (int8_t)words;
}

/* NULL for a register that has no whole rule. */
static inline struct jd_rule *column(const struct machine *m, struct jd_rule_set *rules,
				     uint64_t reg)
{
	if (reg == m->fde->program.return_column)
		return &rules->ra;
	if (reg == m->arch->fp)
		return &rules->fp;
	return reg == m->arch->sp ? &rules->sp : NULL;
}

static inline void set_rule(struct machine *m, uint64_t reg, struct jd_rule rule)
{
	struct jd_rule *whole = column(m, &m->state.rules, reg);
	int8_t *slot = whole ? NULL : slot_of(m, &m->state.rules, reg);

	if (whole) {
		*whole = rule;
		m->has_changed = true;
	} else if (slot) {
		*slot = slot_for(rule, reg);
		m->has_changed = true;
	} else if (reg == JD_AARCH64_RA_SIGN_STATE && m->arch->has_link_register) {
		/* It may be signed, and stripping an address that is not does no harm. */
		m->state.rules.flags |= JD_RULES_SIGNED_RA;
		m->has_changed = true;
	}
}

static inline void set_from_cfa(struct machine *m, uint64_t reg, enum jd_rule_kind kind,
				int64_t units)
{
	set_rule(m, reg, jd_plain_rule(kind, JD_BASE_CFA, factored(m, units)));
}

static inline void restore(struct machine *m, uint64_t reg)
{
	const struct jd_rule *rule = column(m, &m->initial, reg);

	int8_t *slot = slot_of(m, &m->state.rules, reg);

	if (rule) {
		set_rule(m, reg, *rule);
	} else if (slot) {
		*slot = m->initial.slots[slot - m->state.rules.slots];
		m->has_changed = true;
	}
}

/* A return address that equals the pc would repeat the frame. */
static inline struct jd_rule value_in(const struct jd_arch *arch, uint64_t reg)
{
	enum jd_base base = jd_base_of_register(arch, reg);

	return jd_plain_rule(JD_RULE_VALUE, base == JD_BASE_PC ? JD_BASE_COUNT : base, 0);
}

/* The codes whose first operand is the register that gets a rule. */
static void step_register(struct machine *m, uint8_t code)
{
	uint64_t reg = jd_get_uleb(&m->codes);

	switch (code) {
	case JD_CFA_OFFSET_EXTENDED:
		set_from_cfa(m, reg, JD_RULE_SAVED, get_unsigned(m));
		break;
	case JD_CFA_OFFSET_EXTENDED_SF:
		set_from_cfa(m, reg, JD_RULE_SAVED, jd_get_sleb(&m->codes));
		break;
	case JD_CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		set_from_cfa(m, reg, JD_RULE_SAVED, -get_unsigned(m));
		break;
	case JD_CFA_VAL_OFFSET:
		set_from_cfa(m, reg, JD_RULE_VALUE, get_unsigned(m));
		break;
	case JD_CFA_VAL_OFFSET_SF:
		set_from_cfa(m, reg, JD_RULE_VALUE, jd_get_sleb(&m->codes));
		break;
	case JD_CFA_RESTORE_EXTENDED:
		restore(m, reg);
		break;
	case JD_CFA_UNDEFINED:
		set_rule(m, reg, (struct jd_rule){ .kind = JD_RULE_UNDEFINED });
		break;
	case JD_CFA_SAME_VALUE:
		set_rule(m, reg, value_in(m->arch, reg));
		break;
	case JD_CFA_REGISTER:
		set_rule(m, reg, value_in(m->arch, jd_get_uleb(&m->codes)));
		break;
	case JD_CFA_EXPRESSION:
		set_rule(m, reg, read_expression(m, JD_GIVES_ADDRESS));
		break;
	case JD_CFA_VAL_EXPRESSION:
		set_rule(m, reg, read_expression(m, JD_GIVES_VALUE));
		break;
	default:
		stop(m, "an unknown DW_CFA code");
	}
}

static inline void remember_state(struct machine *m)
{
	if (m->depth == MAX_REMEMBERED)
		stop(m, "DW_CFA_remember_state nests too deeply");
	else
		m->remembered[m->depth++] = m->state;
}

static inline void restore_state(struct machine *m)
{
	if (m->depth)
		m->state = m->remembered[--m->depth];
	else
		stop(m, "DW_CFA_restore_state with no state remembered");
	m->has_changed = true;
}

static void negate_ra_state(struct machine *m)
{
	if (!m->arch->has_link_register)
		stop(m, "a DW_CFA code of another architecture");
	m->state.rules.flags ^= JD_RULES_SIGNED_RA;
	m->has_changed = true;
}

static inline void step_extended(struct machine *m, uint8_t code)
{
	switch (code) {
	case JD_CFA_NOP:
		break;
	case JD_CFA_SET_LOC:
		set_location(m);
		break;
	case JD_CFA_ADVANCE_LOC1:
		advance(m, jd_get_u8(&m->codes));
		break;
	case JD_CFA_ADVANCE_LOC2:
		advance(m, jd_get_u16(&m->codes));
		break;
	case JD_CFA_ADVANCE_LOC4:
		advance(m, jd_get_u32(&m->codes));
		break;
	case JD_CFA_REMEMBER_STATE:
		remember_state(m);
		break;
	case JD_CFA_RESTORE_STATE:
		restore_state(m);
		break;
	case JD_CFA_DEF_CFA:
		read_cfa_register(m);
		/* fall through */
	case JD_CFA_DEF_CFA_OFFSET:
		set_cfa_offset(m, get_unsigned(m));
		break;
	case JD_CFA_DEF_CFA_SF:
		read_cfa_register(m);
		/* fall through */
	case JD_CFA_DEF_CFA_OFFSET_SF:
		set_cfa_offset(m, factored(m, jd_get_sleb(&m->codes)));
		break;
	case JD_CFA_DEF_CFA_REGISTER:
		read_cfa_register(m);
		set_cfa_offset(m, m->state.cfa_offset);
		break;
	case JD_CFA_DEF_CFA_EXPRESSION:
		m->state.rules.cfa = read_expression(m, JD_GIVES_CFA);
		m->state.cfa_is_expression = m->has_changed = true;
		break;
	case JD_CFA_NEGATE_RA_STATE:
	case JD_CFA_NEGATE_RA_STATE_WITH_PC:
		negate_ra_state(m);
		break;
	case JD_CFA_GNU_ARGS_SIZE:
		jd_get_uleb(&m->codes);
		break;
	default:
		step_register(m, code);
	}
}

static bool run(struct machine *m, struct jd_span codes)
{
	m->initial = m->state.rules;
	m->codes = jd_cursor_over(codes);
	while (jd_cursor_left(&m->codes)) {
		uint8_t code = jd_get_u8(&m->codes), operand = code & JD_CFA_OPERAND_MASK;

		if (code < JD_CFA_ADVANCE_LOC)
			step_extended(m, code);
		else if (code < JD_CFA_OFFSET)
			advance(m, operand);
		else if (code < JD_CFA_RESTORE)
			set_from_cfa(m, operand, JD_RULE_SAVED, get_unsigned(m));
		else
			restore(m, operand);
	}
	return !m->codes.failed;
}

static bool run_program(struct machine *m, const struct jd_cfi_program *program)
{
	if (program->initial.size > MAX_INITIAL_SIZE) {
		m->problem = "a CIE has too many instructions";
		return false;
	}
	if (program->return_column == m->arch->sp || program->return_column == m->arch->fp) {
		m->problem = "the return column is the stack pointer or the frame pointer";
		return false;
	}
	m->state.rules = (struct jd_rule_set){
		.ra = value_in(m->arch, program->return_column),
		.sp = jd_plain_rule(JD_RULE_VALUE, JD_BASE_CFA, 0),
		.fp = jd_plain_rule(JD_RULE_VALUE, JD_BASE_FP, 0),
		.flags = program->signal_frame ? JD_RULES_SIGNAL_FRAME : 0,
	};
	m->in_cie = true;
	if (!run(m, program->initial))
		return false;
	m->in_cie = false;
	return run(m, program->instructions);
}

void jd_run_cfi(struct jd_unwind_builder *builder, const struct jd_arch *arch,
		const struct jd_frame_section *section, const struct jd_fde *fde, uint32_t offset,
		uint32_t size)
{
	struct state remembered[MAX_REMEMBERED];
	struct machine m = {
		.builder = builder,
		.arch = arch,
		.section = section,
		.fde = fde,
		.problem = "a DW_CFA code is cut short",
		.offset = offset,
		.size = size,
		.has_changed = true,
		.state.cfa_base = JD_BASE_COUNT,
		.remembered = remembered,
	};

	if (!size)
		return;
	if (run_program(&m, &fde->program)) {
		end_row(&m);
		m.location = size;
	} else {
		jd_unwind_note_damage(builder, builder->start + offset + m.location, m.problem);
	}
	jd_unwind_add_row(builder, offset + m.location, NULL);
}
