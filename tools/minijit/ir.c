/* Builds the IR by running the bytecode on a stack of variables and constants. */
#include "ir.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_INLINED_LENGTH 80
#define MAX_FRAMES 32

#define VARIABLE(n) ((struct ir_value){ .kind = IR_VARIABLE, .number = (n) })
#define NUMBER(n) ((struct ir_value){ .kind = IR_CONSTANT, .number = (n) })

/* The translation of one frame. */
struct translation {
	struct ir *ir;
	const struct function *function;
	const struct instruction *instruction;
	uint32_t frame, outer_loop_depth;
	uint32_t first_variable; /* the locals, then one temporary per stack slot */
	uint32_t first_label;    /* one per bytecode offset, then the exit */
	struct ir_value result;  /* of an inlined call */
	struct ir_value *stack;
};

static void translate_body(struct translation *t);

static void append(struct translation *t, struct ir_op op)
{
	op.frame = t->frame;
	op.origin = t->instruction;
	op.loop_depth = t->outer_loop_depth + t->instruction->loop_depth;
	APPEND(t->ir->ops, t->ir->op_count, op);
}

static void append_move(struct translation *t, struct ir_value to, struct ir_value from)
{
	append(t, (struct ir_op){ .kind = IR_MOVE, .result = to, .inputs = { from } });
}

static void append_labelled(struct translation *t, enum ir_kind kind, uint32_t offset)
{
	append(t, (struct ir_op){ .kind = kind, .label = t->first_label + offset });
}

static struct ir_value local(const struct translation *t, int64_t number)
{
	return VARIABLE(t->first_variable + number);
}

static struct ir_value temporary(const struct translation *t, uint32_t slot)
{
	return local(t, t->function->local_count + slot);
}

static struct translation open_frame(struct ir *ir, struct ir_frame frame)
{
	struct translation t = {
		.ir = ir,
		.function = frame.function,
		.instruction = frame.function->code,
		.frame = ir->frame_count,
		.first_variable = ir->variable_count,
		.first_label = ir->label_count,
	};

	APPEND(ir->frames, ir->frame_count, frame);
	ir->variable_count += t.function->local_count + t.function->max_stack_depth;
	ir->label_count += t.function->length + 1;
	return t;
}

static bool should_inline(const struct translation *t, const struct function *callee)
{
	const struct ir_frame *frames = t->ir->frames;
	uint32_t frame = t->frame;

	while (frame && frames[frame].function != callee)
		frame = frames[frame].caller;
	return frames[frame].function != callee && callee->length <= MAX_INLINED_LENGTH &&
	       t->ir->frame_count < MAX_FRAMES;
}

static void inline_call(struct translation *t, const struct ir_op *call)
{
	struct ir_frame frame = { t->instruction->callee, t->frame, t->instruction };
	struct translation callee = open_frame(t->ir, frame);

	callee.outer_loop_depth = t->outer_loop_depth + t->instruction->loop_depth;
	callee.result = call->result;
	for (uint32_t i = 0; i < frame.function->parameter_count; i++)
		append_move(t, local(&callee, i), call->inputs[i]);
	translate_body(&callee);
}

/* Replaces the top count values of the stack with the op's result. */
static void translate_computation(struct translation *t, enum ir_kind kind, uint32_t count)
{
	uint32_t slot = t->instruction->stack_depth - count;
	struct ir_op op = { .kind = kind, .result = temporary(t, slot) };

	memcpy(op.inputs, &t->stack[slot], count * sizeof(*op.inputs));
	t->stack[slot] = op.result;
	if (kind == IR_CALL && should_inline(t, t->instruction->callee))
		inline_call(t, &op);
	else
		append(t, op);
}

static void translate_store(struct translation *t, struct ir_value to, struct ir_value from)
{
	/* A binary operator just before a store can write the local itself. */
	if (t->instruction[-1].opcode >= OP_ADD)
		t->ir->ops[t->ir->op_count - 1].result = to;
	else
		append_move(t, to, from);
}

static void translate_instruction(struct translation *t)
{
	uint32_t depth = t->instruction->stack_depth;
	struct ir_value top = t->stack[depth ? depth - 1 : 0];
	int64_t operand = t->instruction->operand;

	switch (t->instruction->opcode) {
	case OP_CONST:
		t->stack[depth] = NUMBER(operand);
		break;
	case OP_LOAD:
		/* No copy is needed: no expression can assign to a local. */
		t->stack[depth] = local(t, operand);
		break;
	case OP_STORE:
		translate_store(t, local(t, operand), top);
		break;
	case OP_POP:
		break;
	case OP_JUMP:
		append_labelled(t, IR_JUMP, operand);
		break;
	case OP_JUMPZ:
		append(t, (struct ir_op){ .kind = IR_JUMPZ,
					  .inputs = { top },
					  .label = t->first_label + operand });
		break;
	case OP_CALL:
		translate_computation(t, IR_CALL, operand);
		break;
	case OP_RETURN:
		append(t, (struct ir_op){ .kind = t->frame ? IR_MOVE : IR_RETURN,
					  .result = t->result,
					  .inputs = { top } });
		append_labelled(t, IR_JUMP, t->function->length);
		break;
	case OP_PRINT:
		append(t, (struct ir_op){ .kind = IR_PRINT, .inputs = { top } });
		break;
	default:
		translate_computation(t, IR_BINARY, 2);
	}
}

static void translate_body(struct translation *t)
{
	const struct function *function = t->function;
	bool is_reachable = true;

	t->stack = allocate(function->max_stack_depth, sizeof(*t->stack));
	for (uint32_t i = function->parameter_count; i < function->local_count; i++)
		append_move(t, local(t, i), NUMBER(0));
	for (uint32_t offset = 0; offset < function->length; offset++) {
		t->instruction = &function->code[offset];
		if (t->instruction->is_jump_target)
			append_labelled(t, IR_LABEL, offset);
		else if (!is_reachable)
			continue;
		translate_instruction(t);
		is_reachable = t->instruction->opcode != OP_RETURN;
	}
	/* The last return's jump would only skip to here. */
	t->ir->op_count--;
	append_labelled(t, IR_LABEL, function->length);
	free(t->stack);
}

void ir_init(struct ir *ir, const struct function *function)
{
	struct translation t;

	*ir = (struct ir){ 0 };
	t = open_frame(ir, (struct ir_frame){ .function = function });
	translate_body(&t);
}

void ir_deinit(struct ir *ir)
{
	free(ir->ops);
	free(ir->frames);
}

static void format_value(struct ir_value value, char *text, size_t size)
{
	size_t used = strlen(text);

	if (value.kind != IR_NONE)
		snprintf(text + used, size - used, "%s%s%" PRId64, strchr(text, ' ') ? ", " : " ",
			 value.kind == IR_VARIABLE ? "v" : "", value.number);
}

void ir_format(const struct ir_op *op, char *text, size_t size)
{
	if (op->kind == IR_JUMP || op->kind == IR_JUMPZ)
		snprintf(text, size, "%s L%u", op->kind == IR_JUMP ? "jump" : "jumpz", op->label);
	else if (op->kind == IR_CALL)
		snprintf(text, size, "call %s", op->origin->callee->name);
	else
		snprintf(text, size, "%s",
			 op->kind == IR_MOVE ? "move" : opcode_name(op->origin->opcode));
	format_value(op->result, text, size);
	for (size_t i = 0; i < LENGTH(op->inputs); i++)
		format_value(op->inputs[i], text, size);
}
