/*
 * The Optimized tier: IR to machine code. The busiest variables get callee-saved registers and
 * the rest get rsp-based slots. rbp is left untouched, so a frame-pointer walk skips this code's
 * caller: only the unwind rules give the whole stack.
 */
#include <stdlib.h>

#include "codegen.h"
#include "ir.h"
#include "profiling.h"
#include "tiers.h"

#define MAX_WEIGHED_LOOP_DEPTH 8

static const enum x86_register saved_registers[] = { RBX, R12, R13, R14, R15 };

struct layout {
	struct operand *homes; /* per variable */
	uint32_t register_count;
	int32_t spill_size;
};

static void weigh(uint64_t *weights, struct ir_value value, uint32_t loop_depth)
{
	if (loop_depth > MAX_WEIGHED_LOOP_DEPTH)
		loop_depth = MAX_WEIGHED_LOOP_DEPTH;
	if (value.kind == IR_VARIABLE)
		weights[value.number] += UINT64_C(1) << 3 * loop_depth;
}

static struct layout lay_out(const struct ir *ir)
{
	struct layout layout = { .homes = allocate(ir->variable_count, sizeof(*layout.homes)) };
	uint64_t *weights = allocate(ir->variable_count, sizeof(*weights));

	for (uint32_t i = 0; i < ir->frames[0].function->parameter_count; i++)
		weights[i] = 1;
	for (const struct ir_op *op = ir->ops; op < ir->ops + ir->op_count; op++) {
		weigh(weights, op->result, op->loop_depth);
		for (size_t i = 0; i < LENGTH(op->inputs); i++)
			weigh(weights, op->inputs[i], op->loop_depth);
	}
	for (;;) {
		uint32_t busiest = 0;

		for (uint32_t i = 1; i < ir->variable_count; i++)
			if (weights[i] > weights[busiest])
				busiest = i;
		if (!weights[busiest])
			break;
		weights[busiest] = 0;
		if (layout.register_count < LENGTH(saved_registers)) {
			layout.homes[busiest] = REG(saved_registers[layout.register_count++]);
		} else {
			layout.homes[busiest] = MEM(RSP, layout.spill_size);
			layout.spill_size += 8;
		}
	}
	/* With the return address, the frame must be a multiple of 16 bytes. */
	layout.spill_size += (8 + 8 * layout.register_count + layout.spill_size) % 16;
	free(weights);
	return layout;
}

static void emit_prologue(struct assembler *a, const struct function *function,
			  const struct layout *layout)
{
	int32_t frame_size = 8;

	note_op(a, NO_BYTECODE, "prologue");
	for (uint32_t i = 0; i < layout->register_count; i++) {
		x86_push(a, saved_registers[i]);
		frame_size += 8;
		note_cfa(a, RSP, frame_size);
		note_saved(a, saved_registers[i], -frame_size);
	}
	if (layout->spill_size) {
		x86_arithmetic(a, X86_SUB, RSP, IMM(layout->spill_size));
		note_cfa(a, RSP, frame_size + layout->spill_size);
	}
	for (uint32_t i = 0; i < function->parameter_count; i++)
		x86_move(a, layout->homes[i], REG(argument_registers[i]));
}

static void emit_epilogue(struct assembler *a, const struct layout *layout)
{
	int32_t frame_size = 8 + 8 * layout->register_count;

	note_op(a, NO_BYTECODE, "epilogue");
	if (layout->spill_size) {
		x86_arithmetic(a, X86_ADD, RSP, IMM(layout->spill_size));
		note_cfa(a, RSP, frame_size);
	}
	for (uint32_t i = layout->register_count; i--;) {
		x86_pop(a, saved_registers[i]);
		frame_size -= 8;
		note_cfa(a, RSP, frame_size);
		note_restored(a, saved_registers[i]);
	}
	x86_ret(a);
}

static struct operand locate(const struct layout *layout, struct ir_value value)
{
	return value.kind == IR_VARIABLE ? layout->homes[value.number] : IMM(value.number);
}

static void emit_op(struct assembler *a, const struct layout *layout, const struct ir_op *op)
{
	struct operand result = locate(layout, op->result), inputs[MAX_PARAMETERS];

	for (size_t i = 0; i < LENGTH(inputs); i++)
		inputs[i] = locate(layout, op->inputs[i]);
	switch (op->kind) {
	case IR_MOVE:
		x86_move(a, result, inputs[0]);
		break;
	case IR_BINARY:
		emit_binary(a, op->origin, result, inputs[0], inputs[1]);
		break;
	case IR_LABEL:
		x86_bind(a, op->label);
		break;
	case IR_JUMP:
		x86_jump(a, X86_ALWAYS, op->label);
		break;
	case IR_JUMPZ:
		emit_jump_if_zero(a, inputs[0], op->label);
		break;
	case IR_CALL:
		emit_call(a, op->origin->callee, result, inputs);
		break;
	case IR_PRINT:
		emit_print(a, inputs[0]);
		break;
	case IR_RETURN:
		x86_move(a, REG(RAX), inputs[0]);
		break;
	}
}

static void emit_body(struct assembler *a, const struct ir *ir, const struct layout *layout)
{
	uint32_t *frame_ids = allocate(ir->frame_count, sizeof(*frame_ids));
	char text[200];

	frame_ids[0] = OWN_FRAME;
	for (uint32_t i = 1; i < ir->frame_count; i++)
		frame_ids[i] = note_inlined_call(a, frame_ids[ir->frames[i].caller],
						 &ir->frames[i].call->at, ir->frames[i].function);
	for (const struct ir_op *op = ir->ops; op < ir->ops + ir->op_count; op++) {
		if (op->kind != IR_LABEL) {
			note_position(a, frame_ids[op->frame], &op->origin->at);
			if (profiling_wants_ops()) {
				ir_format(op, text, sizeof(text));
				note_op(a, op->origin - ir->frames[op->frame].function->code, "%s",
					text);
			}
		}
		emit_op(a, layout, op);
	}
	free(frame_ids);
}

void compile_optimized(struct assembler *a, const struct function *function, uintptr_t stack_limit)
{
	struct layout layout;
	struct ir ir;

	ir_init(&ir, function);
	layout = lay_out(&ir);
	/* The first labels of an assembler have the IR's numbers. */
	x86_new_labels(a, ir.label_count);

	note_position(a, OWN_FRAME, &function->at);
	emit_prologue(a, function, &layout);
	emit_stack_check(a, function, stack_limit);
	emit_body(a, &ir, &layout);
	note_position(a, OWN_FRAME, &function->end);
	emit_epilogue(a, &layout);

	free(layout.homes);
	ir_deinit(&ir);
}
