#include "readers/code/inferred_rules.h"

#include "analysis/unwind/cfi_expression.h"
#include "readers/code/disassembly.h"

#define WORD 8
#define LARGEST_FRAME (1 << 24)
#define LARGEST_CODE (1 << 20)

static const struct jd_arch *const arch = &jd_arch_x86_64;

/* Before an instruction. Heights are distances below the CFA, and 0 is unknown. */
struct state {
	bool is_reached;
	int32_t height, copy_height;
	int copy; /* the register that has the stack pointer as it was at copy_height */
	int8_t slots[EFFECT_REGISTERS]; /* as in a rule set */
};

struct inference {
	struct disassembly code;
	struct state *states; /* for each piece */
	ARRAY(size_t) pending;
	struct state at_table_jump;
	bool returns, has_failed, keeps_frame_pointer;
};

static void move_sp(struct state *state, int64_t distance)
{
	int64_t height = state->height - distance;

	state->height =
		state->height && height >= WORD && height < LARGEST_FRAME ? (int32_t)height : 0;
}

static void note_writes(struct state *state, struct stack_effect effect)
{
	for (int reg = 0; reg < EFFECT_REGISTERS; reg++) {
		if (!(effect.written >> reg & 1))
			continue;
		if (reg == state->copy)
			state->copy_height = 0;
		if (effect.kind == SP_POPS && reg == effect.reg &&
		    state->slots[reg] * WORD == -state->height)
			state->slots[reg] = 0;
		else if (!state->slots[reg])
			state->slots[reg] = JD_SLOT_LOST;
	}
}

static struct state state_after(struct inference *inference, struct state state,
				struct stack_effect effect)
{
	note_writes(&state, effect);
	if (effect.kind == SP_MOVES || effect.kind == SP_PUSHES || effect.kind == SP_POPS)
		move_sp(&state, effect.kind == SP_MOVES  ? effect.distance
				: effect.kind == SP_POPS ? WORD
							 : -WORD);
	if (effect.kind == SP_PUSHES && effect.reg >= 0 && !state.slots[effect.reg] &&
	    state.height < INT8_MAX * WORD)
		state.slots[effect.reg] = (int8_t)(-state.height / WORD);
	if (effect.kind == SP_IS_SET)
		state.height = effect.reg == state.copy ? state.copy_height : 0;
	if (effect.kind == SP_IS_COPIED && state.height) {
		inference->keeps_frame_pointer |=
			effect.reg == arch->fp && state.height == 2 * WORD;
		state.copy = effect.reg;
		state.copy_height = state.height;
	}
	if (effect.kind == SP_RETURNS) {
		inference->returns = true;
		inference->has_failed |= state.height != WORD;
	}
	return state;
}

static void reach(struct inference *inference, uint64_t offset, struct state state)
{
	const struct piece *piece = piece_at(&inference->code, offset);

	if (!piece || piece->is_data)
		return;

	size_t index = piece - inference->code.pieces.items;

	if (inference->states[index].is_reached) {
		inference->has_failed |= inference->states[index].height != state.height;
		return;
	}
	inference->states[index] = state;
	*PUSH(inference->pending) = index;
}

static void follow(struct inference *inference, uint64_t start, struct state first)
{
	const struct disassembly *code = &inference->code;

	for (reach(inference, start, first);
	     inference->pending.count && code->decoder->stack_effect;) {
		size_t index = inference->pending.items[--inference->pending.count];
		const struct piece *piece = &code->pieces.items[index];
		struct state state =
			state_after(inference, inference->states[index],
				    code->decoder->stack_effect((struct jd_span){
					    code->bytes.data + piece->offset, piece->size }));
		struct instruction instruction = { 0 };

		decode_piece(code, piece->offset, &instruction, NULL);
		/* A call need not return, so the branches to what follows it have the first say. */
		if (piece->flow < FLOW_JUMP &&
		    !(piece->flow == FLOW_CALL && index + 1 < code->pieces.count &&
		      inference->states[index + 1].is_reached))
			reach(inference, piece->offset + piece->size, state);
		if (instruction.reference == REFERS_BY_BRANCH && piece->flow != FLOW_CALL)
			reach(inference, instruction.target - code->address, state);
		else if (piece->flow == FLOW_JUMP &&
			 state.height >= inference->at_table_jump.height)
			inference->at_table_jump = state;
	}
}

static struct jd_rule_set rules_of(const struct state *state)
{
	int8_t fp = state->slots[arch->fp];
	struct jd_rule_set rules = {
		.cfa = state->height
			       ? jd_plain_rule(JD_RULE_VALUE, JD_BASE_SP, state->height)
			       : jd_plain_rule(JD_RULE_VALUE,
					       state->copy_height
						       ? jd_base_of_register(arch, state->copy)
						       : JD_BASE_COUNT,
					       state->copy_height),
		.ra = jd_plain_rule(JD_RULE_SAVED, JD_BASE_CFA, -WORD),
		.sp = jd_plain_rule(JD_RULE_VALUE, JD_BASE_CFA, 0),
		.fp = fp ? jd_plain_rule(JD_RULE_SAVED,
					 fp == JD_SLOT_LOST ? JD_BASE_COUNT : JD_BASE_CFA,
					 (int64_t)fp * WORD)
			 : jd_plain_rule(JD_RULE_VALUE, JD_BASE_FP, 0),
	};

	for (size_t i = 0; i < arch->preserved_count; i++)
		rules.slots[i] = state->slots[arch->preserved[i]];
	return rules;
}

static struct jd_unwind_table *build_table(struct inference *inference)
{
	struct jd_unwind_builder builder;

	jd_unwind_builder_init(&builder, NULL);
	for (size_t i = 0; i < inference->code.pieces.count; i++) {
		uint32_t offset = inference->code.pieces.items[i].offset;

		/* What no branch leads to is a case of a jump table. */
		if (inference->at_table_jump.is_reached && !inference->states[i].is_reached)
			follow(inference, offset, inference->at_table_jump);

		struct jd_rule_set rules = rules_of(&inference->states[i]);

		jd_unwind_add_row(&builder, offset,
				  inference->states[i].is_reached ? &rules : NULL);
	}
	jd_unwind_add_row(&builder, inference->code.bytes.size, NULL);

	struct jd_unwind_table *table = jd_unwind_builder_finish(&builder);

	must(table);
	return table;
}

struct jd_unwind_table *infer_rules(const struct blob *blob)
{
	struct inference inference = { 0 };
	struct jd_unwind_table *table = NULL;

	if (blob->bytes.size > LARGEST_CODE ||
	    source_origin(blob->source, blob->load).main_part != blob->load)
		return NULL;
	disassemble(&inference.code, blob, blob->bytes, NULL, 0);
	inference.states = xcalloc(inference.code.pieces.count + 1, sizeof(struct state));
	if (inference.code.pieces.count && inference.code.decoder->stack_effect)
		follow(&inference, 0, (struct state){ true, .height = WORD });
	if (inference.returns && !inference.has_failed && !inference.keeps_frame_pointer)
		table = build_table(&inference);
	free(inference.states);
	free(inference.pending.items);
	disassembly_deinit(&inference.code);
	return table;
}
