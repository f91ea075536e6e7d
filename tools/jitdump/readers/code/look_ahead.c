#include "readers/code/look_ahead.h"

#include "base/arch.h"
#include "readers/code/decoder.h"

#define WORD 8
#define MOST_INSTRUCTIONS 64
/* The stack is followed this many words above and below its top. */
#define REACH 16

/*
 * One way through the code. It takes every jump, and only one branch: the first that goes to the
 * code's start. JavaScriptCore gets there so from a second entry, which counts the arguments.
 */
struct path {
	struct jd_span code;
	uint64_t offset;
	unsigned steps;
	bool has_branched;
};

struct values {
	struct origin_of_value registers[EFFECT_REGISTERS], words[2 * REACH];
	int64_t top; /* an index in words, which may lie outside them */
};

/* Moves past an instruction. False at a call, and where the path can't be followed. */
static bool step(struct path *path, struct stack_effect *effect)
{
	struct instruction instruction;

	if (path->offset >= path->code.size || path->steps++ == MOST_INSTRUCTIONS)
		return false;

	struct jd_span rest = { path->code.data + path->offset, path->code.size - path->offset };

	if (!x86_64_decoder.decode(rest, path->offset, &instruction, NULL) ||
	    instruction.is_unlikely || instruction.flow == FLOW_CALL)
		return false;
	*effect = x86_64_decoder.stack_effect(rest);
	if (instruction.flow == FLOW_BRANCH && !instruction.target && !path->has_branched) {
		path->has_branched = true;
		path->offset = 0;
	} else if (instruction.flow < FLOW_JUMP) {
		path->offset += instruction.size;
	} else if (instruction.reference == REFERS_BY_BRANCH) {
		path->offset = instruction.target;
	} else {
		path->offset = path->code.size;
	}
	return true;
}

static bool is_within_reach(int64_t index)
{
	return index >= 0 && index < 2 * REACH;
}

static struct origin_of_value word_of(const struct values *values, int64_t index)
{
	return is_within_reach(index) ? values->words[index] : (struct origin_of_value){ 0 };
}

static void apply(struct values *values, struct stack_effect effect)
{
	const struct origin_of_value unknown = { 0 };

	if (effect.kind == SP_PUSHES && is_within_reach(--values->top))
		values->words[values->top] =
			effect.reg < 0 ? unknown : values->registers[effect.reg];
	for (int reg = 0; reg < EFFECT_REGISTERS; reg++) {
		if (effect.written >> reg & 1)
			values->registers[reg] = effect.kind == SP_POPS && reg == effect.reg
							 ? word_of(values, values->top)
							 : unknown;
	}
	if (effect.kind == SP_POPS) {
		values->top++;
	} else if (effect.kind == SP_MOVES && effect.distance % WORD == 0) {
		values->top += effect.distance / WORD;
	} else if (effect.kind == SP_MOVES || effect.kind == SP_IS_SET) {
		memset(values->words, 0, sizeof(values->words));
		values->top = REACH;
	}
}

struct return_addresses look_ahead(struct jd_span code, size_t offset)
{
	const int fp = jd_arch_x86_64.fp;
	struct values values = { .top = REACH };
	struct path path = { code, .offset = offset };
	struct origin_of_value of_frame = { 0 }; /* the return address of a frame that it builds */
	struct stack_effect effect;

	for (int reg = 0; reg < EFFECT_REGISTERS; reg++)
		values.registers[reg] = (struct origin_of_value){ VALUE_IN_REGISTER, reg };
	for (int i = 0; i < REACH; i++)
		values.words[REACH + i] = (struct origin_of_value){ VALUE_ON_STACK, i * WORD };
	while (step(&path, &effect)) {
		if (effect.kind == SP_RETURNS)
			return (struct return_addresses){ word_of(&values, values.top), of_frame };
		if (effect.written >> fp & 1) {
			if (effect.kind != SP_IS_COPIED || of_frame.kind)
				break;
			of_frame = word_of(&values, values.top + 1);
			if (!of_frame.kind)
				break;
		}
		apply(&values, effect);
	}
	return (struct return_addresses){ .own = of_frame };
}

bool is_before_frame(struct jd_span code, size_t offset)
{
	struct path path = { .code = code };
	struct stack_effect effect;

	while (path.offset != offset) {
		if (!step(&path, &effect) || effect.kind != SP_STAYS)
			return false;
	}
	return offset < code.size;
}
