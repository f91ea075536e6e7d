/* Both ways to give unwind rules end as one DWARF CFI program in the block. */
#include "emitter/builder.h"

#include "base/arch.h"
#include "format/dwarf.h"

#define MAX_REGISTER 127
#define MAX_BASE_REGISTER (JD_OP_BREG31 - JD_OP_BREG0)

struct rule {
	uint32_t offset, reg, how, base;
	int32_t disp;
};

static uint32_t dwarf_register(uint32_t reg)
{
	switch (reg) {
	case JITDUMP_REG_SP:
		return JD_HOST_ARCH->sp;
	case JITDUMP_REG_FP:
		return JD_HOST_ARCH->fp;
	case JITDUMP_REG_RA:
		return JD_HOST_ARCH->ra;
	default:
		return reg;
	}
}

static bool is_possible(const struct rule *rule)
{
	bool is_cfa = rule->reg == JITDUMP_REG_CFA;

	if (!is_cfa && rule->reg > MAX_REGISTER)
		return false;
	if (rule->how == JITDUMP_CFI_IS || rule->how == JITDUMP_CFI_AT)
		return rule->base <= MAX_BASE_REGISTER ||
		       (rule->base == JITDUMP_REG_CFA && !is_cfa);
	return rule->how == JITDUMP_CFI_ENTRY || (rule->how == JITDUMP_CFI_NONE && !is_cfa);
}

void jitdump_cfi(struct jitdump_builder *b, uint32_t offset, uint32_t reg, uint32_t how,
		 uint32_t base, int32_t disp)
{
	struct rule *rule =
		b && JD_KNOWS_HOST_ARCH ? jd_rows_add(&b->rules, sizeof(*rule), offset) : NULL;

	if (!rule)
		return;
	*rule = (struct rule){ offset, dwarf_register(reg), how, dwarf_register(base), disp };
	if (!is_possible(rule))
		b->rules.error = -EINVAL;
}

void jitdump_eh_frame(struct jitdump_builder *b, const void *section, size_t size,
		      size_t fde_offset)
{
	struct jd_frame_section frames = { .bytes = { section, section ? size : 0 } };
	struct jd_fde fde;

	if (!b || !JD_KNOWS_HOST_ARCH)
		return;
	if (jd_read_frame_entry(&frames, &fde_offset, &fde) != JD_FRAME_FDE ||
	    fde.program.return_column > MAX_REGISTER) {
		b->rules.error = -EINVAL;
	} else if (fde.program.initial.size + fde.program.instructions.size > JD_MAX_STRING_POOL) {
		b->rules.error = -E2BIG;
	} else {
		b->fde.size = 0;
		jd_put_unwind(&b->fde, &fde.program);
	}
}

static void put_advance(struct jd_buffer *out, uint32_t distance)
{
	if (distance > UINT8_MAX) {
		jd_put_u8(out, JD_CFA_ADVANCE_LOC4);
		jd_put_u32(out, distance);
	} else if (distance > JD_CFA_OPERAND_MASK) {
		jd_put(out, (uint8_t[]){ JD_CFA_ADVANCE_LOC1, distance }, 2);
	} else if (distance) {
		jd_put_u8(out, JD_CFA_ADVANCE_LOC | distance);
	}
}

/* base + disp, with its length in front. A register's expression starts with the CFA pushed. */
static void put_expression(struct jd_buffer *out, const struct rule *rule, bool dereference)
{
	uint8_t bytes[JD_MAX_VARINT + 4], *end = bytes + 1;
	bool from_cfa = rule->base == JITDUMP_REG_CFA;

	*end++ = from_cfa ? JD_OP_CONSTS : JD_OP_BREG0 + rule->base;
	end = jd_encode_sleb(end, rule->disp);
	if (from_cfa)
		*end++ = JD_OP_PLUS;
	if (dereference)
		*end++ = JD_OP_DEREF;
	bytes[0] = end - bytes - 1;
	jd_put(out, bytes, end - bytes);
}

static void put_code(struct jd_buffer *out, enum jd_cfa_code code, uint8_t reg)
{
	jd_put(out, (uint8_t[]){ code, reg }, 2);
}

static void put_cfa_rule(struct jd_buffer *out, const struct rule *rule)
{
	if (rule->how == JITDUMP_CFI_ENTRY) {
		put_code(out, JD_CFA_DEF_CFA, JD_HOST_ARCH->sp);
		jd_put_uleb(out, JD_HOST_ARCH->entry_cfa);
	} else if (rule->how == JITDUMP_CFI_IS) {
		put_code(out, JD_CFA_DEF_CFA_SF, rule->base);
		jd_put_sleb(out, rule->disp);
	} else {
		jd_put_u8(out, JD_CFA_DEF_CFA_EXPRESSION);
		put_expression(out, rule, true);
	}
}

static void put_register_rule(struct jd_buffer *out, const struct rule *rule)
{
	bool is_saved = rule->how == JITDUMP_CFI_AT;

	if (rule->how == JITDUMP_CFI_ENTRY) {
		put_code(out, JD_CFA_RESTORE_EXTENDED, rule->reg);
	} else if (rule->how == JITDUMP_CFI_NONE) {
		put_code(out, JD_CFA_UNDEFINED, rule->reg);
	} else if (is_saved && rule->base == JITDUMP_REG_CFA) {
		put_code(out, JD_CFA_OFFSET_EXTENDED_SF, rule->reg);
		jd_put_sleb(out, rule->disp);
	} else if (is_saved || rule->base == JITDUMP_REG_CFA || rule->disp) {
		put_code(out, is_saved ? JD_CFA_EXPRESSION : JD_CFA_VAL_EXPRESSION, rule->reg);
		put_expression(out, rule, false);
	} else if (rule->base == rule->reg) {
		put_code(out, JD_CFA_SAME_VALUE, rule->reg);
	} else {
		put_code(out, JD_CFA_REGISTER, rule->reg);
		jd_put_uleb(out, rule->base);
	}
}

static void put_entry_state(struct jd_buffer *out)
{
	const struct jd_arch *arch = JD_HOST_ARCH;

	put_cfa_rule(out, &(struct rule){ .how = JITDUMP_CFI_ENTRY });
	if (!arch->has_link_register)
		put_register_rule(out, &(struct rule){ 0, arch->ra, JITDUMP_CFI_AT, JITDUMP_REG_CFA,
						       -arch->entry_cfa });
}

static int put_rules(const struct jd_rows *rows, struct jd_buffer *out)
{
	const struct rule *rules = (const void *)rows->bytes.data;
	struct jd_buffer codes = { 0 };

	put_entry_state(&codes);

	size_t initial_size = codes.size;

	for (size_t i = 0; i < rows->count; i++) {
		put_advance(&codes, rules[i].offset - (i ? rules[i - 1].offset : 0));
		if (rules[i].reg == JITDUMP_REG_CFA)
			put_cfa_rule(&codes, &rules[i]);
		else
			put_register_rule(&codes, &rules[i]);
	}

	int error = codes.failed ? -ENOMEM : 0;

	if (!error)
		jd_put_unwind(out, &(struct jd_cfi_program){
					   .code_alignment = 1,
					   .data_alignment = 1,
					   .return_column = JD_HOST_ARCH->ra,
					   .initial = { codes.data, initial_size },
					   .instructions = { codes.data + initial_size,
							     codes.size - initial_size },
				   });
	jd_buffer_deinit(&codes);
	return error;
}

int jd_builder_put_unwind(struct jitdump_builder *b, uint32_t code_size, struct jd_buffer *out)
{
	if (b->fde.failed)
		return -ENOMEM;
	jd_rows_sort(&b->rules, sizeof(struct rule));
	if (b->rules.error)
		return b->rules.error;
	if (b->rules.highest_offset > code_size || (b->rules.count && b->fde.size))
		return -EINVAL;
	if (b->rules.count)
		return put_rules(&b->rules, out);
	jd_put(out, b->fde.data, b->fde.size);
	return 0;
}

size_t jitdump_slack(const struct jitdump_builder *b)
{
	struct jd_buffer bytes = { 0 }, frames = { 0 };
	struct jd_cfi_program program;
	struct jd_block block;

	if (!b || (!b->rules.count && !b->fde.size))
		return 0;

	int saved_errno = errno;

	/* It sorts the rules, which the caller can't tell. */
	struct jitdump_builder *builder = (struct jitdump_builder *)b;

	jd_put_block_start(&bytes);

	int error = jd_builder_put_unwind(builder, UINT32_MAX, &bytes);

	if (jd_block_open(jd_buffer_span(&bytes), &block) == 0 && jd_block_unwind(&block, &program))
		jd_put_eh_frame(&frames, &program, 0);
	/* A result of 0 costs perf the rules, so jitdump_commit() must report it. */
	if (error == -ENOMEM || bytes.failed || frames.failed)
		builder->rules.error = -ENOMEM;

	/* The code's size is not known yet, so allow for the most padding. */
	size_t slack =
		frames.size && !frames.failed ? jd_eh_frame_distance(1) - 1 + frames.size : 0;

	jd_buffer_deinit(&bytes);
	jd_buffer_deinit(&frames);
	errno = saved_errno;
	return slack;
}
