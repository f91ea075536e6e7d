/* Runs a DWARF expression on a stack of prefix expressions in place of numbers. */
#include "analysis/unwind/cfi_expression.h"

#include "base/cursor.h"

#define MAX_DEPTH 8

/* Each operation returns false if its result can't be represented. */
struct stack {
	struct jd_expression values[MAX_DEPTH];
	unsigned depth;
};

static bool push_leaf(struct stack *stack, enum jd_term_kind kind, enum jd_base base, int64_t value)
{
	if (stack->depth == MAX_DEPTH || base == JD_BASE_COUNT || value != (int32_t)value)
		return false;
	stack->values[stack->depth++] = (struct jd_expression){
		.count = 1,
		.terms = { { .kind = kind, .base = base, .value = (int32_t)value } },
	};
	return true;
}

static bool push_constant(struct stack *stack, int64_t value)
{
	return push_leaf(stack, JD_TERM_CONSTANT, 0, value);
}

static bool push_register(struct stack *stack, const struct jd_arch *arch, uint64_t reg,
			  struct jd_cursor *codes)
{
	return push_leaf(stack, JD_TERM_BASE, jd_base_of_register(arch, reg), jd_get_sleb(codes));
}

static bool pick(struct stack *stack, unsigned index)
{
	if (index >= stack->depth || stack->depth == MAX_DEPTH)
		return false;
	stack->values[stack->depth] = stack->values[stack->depth - 1 - index];
	stack->depth++;
	return true;
}

static bool drop(struct stack *stack)
{
	if (!stack->depth)
		return false;
	stack->depth--;
	return true;
}

static bool swap(struct stack *stack)
{
	if (stack->depth < 2)
		return false;

	struct jd_expression *top = &stack->values[stack->depth - 1], old_top = *top;

	top[0] = top[-1];
	top[-1] = old_top;
	return true;
}

static bool prefix(struct jd_expression *operands, enum jd_term_kind kind)
{
	if (operands->count == JD_MAX_TERMS)
		return false;
	memmove(operands->terms + 1, operands->terms, operands->count++ * sizeof(struct jd_term));
	operands->terms[0] = (struct jd_term){ .kind = kind };
	return true;
}

static bool load(struct stack *stack)
{
	return stack->depth && prefix(&stack->values[stack->depth - 1], JD_TERM_LOAD);
}

/* Adds a constant into a leaf. The first term of an expression is a leaf only if it is alone. */
static bool fold(struct jd_term *left, enum jd_term_kind kind, struct jd_term right)
{
	struct jd_term leaf = *left;

	if (kind == JD_TERM_PLUS && leaf.kind == JD_TERM_CONSTANT) {
		leaf = right;
		right = *left;
	}
	if ((kind != JD_TERM_PLUS && kind != JD_TERM_MINUS) || right.kind != JD_TERM_CONSTANT ||
	    (leaf.kind != JD_TERM_CONSTANT && leaf.kind != JD_TERM_BASE))
		return false;
	if (kind == JD_TERM_PLUS ? __builtin_add_overflow(leaf.value, right.value, &leaf.value)
				 : __builtin_sub_overflow(leaf.value, right.value, &leaf.value))
		return false;
	*left = leaf;
	return true;
}

static bool combine(struct stack *stack, enum jd_term_kind kind)
{
	if (stack->depth < 2)
		return false;

	struct jd_expression *right = &stack->values[--stack->depth], *left = right - 1;

	if (fold(left->terms, kind, right->terms[0]))
		return true;
	if (left->count + right->count > JD_MAX_TERMS)
		return false;
	memcpy(left->terms + left->count, right->terms, right->count * sizeof(struct jd_term));
	left->count += right->count;
	return prefix(left, kind);
}

static int64_t get_constant(struct jd_cursor *codes, uint8_t code)
{
	switch (code) {
	case JD_OP_CONST1U:
		return jd_get_u8(codes);
	case JD_OP_CONST1S:
		return (int8_t)jd_get_u8(codes);
	case JD_OP_CONST2U:
		return jd_get_u16(codes);
	case JD_OP_CONST2S:
		return (int16_t)jd_get_u16(codes);
	case JD_OP_CONST4U:
		return jd_get_u32(codes);
	case JD_OP_CONST4S:
		return (int32_t)jd_get_u32(codes);
	case JD_OP_CONSTU:
		return (int64_t)jd_get_uleb(codes);
	case JD_OP_CONSTS:
		return jd_get_sleb(codes);
	default:
		return (int64_t)jd_get_u64(codes);
	}
}

static bool step(struct stack *stack, const struct jd_arch *arch, struct jd_cursor *codes)
{
	static const uint8_t operators[UINT8_MAX + 1] = {
		[JD_OP_PLUS] = JD_TERM_PLUS,       [JD_OP_MINUS] = JD_TERM_MINUS,
		[JD_OP_MUL] = JD_TERM_TIMES,       [JD_OP_AND] = JD_TERM_AND,
		[JD_OP_OR] = JD_TERM_OR,           [JD_OP_SHL] = JD_TERM_SHIFT_LEFT,
		[JD_OP_SHR] = JD_TERM_SHIFT_RIGHT, [JD_OP_GE] = JD_TERM_AT_LEAST,
	};
	uint8_t code = jd_get_u8(codes);

	if (operators[code])
		return combine(stack, operators[code]);
	if (code >= JD_OP_LIT0 && code <= JD_OP_LIT31)
		return push_constant(stack, code - JD_OP_LIT0);
	if (code >= JD_OP_CONST1U && code <= JD_OP_CONSTS)
		return push_constant(stack, get_constant(codes, code));
	if (code >= JD_OP_BREG0 && code <= JD_OP_BREG31)
		return push_register(stack, arch, code - JD_OP_BREG0, codes);
	switch (code) {
	case JD_OP_BREGX:
		return push_register(stack, arch, jd_get_uleb(codes), codes);
	case JD_OP_DEREF:
		return load(stack);
	case JD_OP_DEREF_SIZE:
		return jd_get_u8(codes) == sizeof(uint64_t) && load(stack);
	case JD_OP_PLUS_UCONST:
		return push_constant(stack, (int64_t)jd_get_uleb(codes)) &&
		       combine(stack, JD_TERM_PLUS);
	case JD_OP_LE:
		return swap(stack) && combine(stack, JD_TERM_AT_LEAST);
	case JD_OP_DUP:
		return pick(stack, 0);
	case JD_OP_OVER:
		return pick(stack, 1);
	case JD_OP_PICK:
		return pick(stack, jd_get_u8(codes));
	case JD_OP_DROP:
		return drop(stack);
	case JD_OP_SWAP:
		return swap(stack);
	default:
		return code == JD_OP_NOP;
	}
}

static struct jd_rule simplest_rule(struct jd_unwind_builder *builder,
				    const struct jd_expression *value)
{
	const struct jd_term *terms = value->terms;

	if (terms[0].kind == JD_TERM_BASE)
		return jd_plain_rule(JD_RULE_VALUE, terms[0].base, terms[0].value);
	if (terms[0].kind == JD_TERM_LOAD && terms[1].kind == JD_TERM_BASE)
		return jd_plain_rule(JD_RULE_SAVED, terms[1].base, terms[1].value);
	return (struct jd_rule){ .kind = JD_RULE_EXPRESSION,
				 .offset = jd_unwind_add_expression(builder, value) };
}

struct jd_rule jd_expression_rule(struct jd_unwind_builder *builder, const struct jd_arch *arch,
				  struct jd_span codes, enum jd_expression_use use)
{
	struct jd_cursor cursor = jd_cursor_over(codes);
	struct stack stack;

	stack.depth = 0;

	bool is_known = use == JD_GIVES_CFA || push_leaf(&stack, JD_TERM_BASE, JD_BASE_CFA, 0);

	while (is_known && jd_cursor_left(&cursor))
		is_known = step(&stack, arch, &cursor);
	if (!is_known || cursor.failed || !stack.depth ||
	    (use == JD_GIVES_ADDRESS && !load(&stack)))
		return (struct jd_rule){ .kind = JD_RULE_UNKNOWN };
	return simplest_rule(builder, &stack.values[stack.depth - 1]);
}
