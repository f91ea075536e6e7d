/* The Baseline tier: a fixed template per bytecode, with every value in an rbp-based frame. */
#include <inttypes.h>

#include "codegen.h"
#include "profiling.h"
#include "tiers.h"

static struct operand local(int64_t number)
{
	return MEM(RBP, -8 * (number + 1));
}

/* Depth 0 is the free slot above the operand stack, and 1 is its top. */
static struct operand stack_slot(const struct function *function,
				 const struct instruction *instruction, int64_t depth)
{
	return local(function->local_count + instruction->stack_depth - depth);
}

static void emit_call_counter(struct assembler *a, entry_point *when_hot)
{
	uint32_t still_cold = x86_new_labels(a, 1);

	note_op(a, NO_BYTECODE, "count");
	x86_unary(a, X86_DEC, MEM(RDI, offsetof(struct function, calls_until_hot)));
	x86_jump(a, X86_NOT_EQUAL, still_cold);
	x86_move(a, REG(RAX), IMM(when_hot));
	x86_unary(a, X86_JMP, REG(RAX));
	x86_bind(a, still_cold);
}

static void emit_prologue(struct assembler *a, const struct function *function)
{
	uint32_t slots = function->local_count + function->max_stack_depth;

	note_op(a, NO_BYTECODE, "prologue");
	x86_push(a, RBP);
	note_cfa(a, RSP, 16);
	note_saved(a, RBP, -16);
	x86_move(a, REG(RBP), REG(RSP));
	note_cfa(a, RBP, 16);
	x86_arithmetic(a, X86_SUB, RSP, IMM(8 * (slots + slots % 2)));
	for (uint32_t i = 0; i < function->local_count; i++)
		x86_move(a, local(i),
			 i < function->parameter_count ? REG(argument_registers[i]) : IMM(0));
}

static void emit_epilogue(struct assembler *a)
{
	note_op(a, NO_BYTECODE, "epilogue");
	x86_leave(a);
	note_cfa(a, RSP, 8);
	note_restored(a, RBP);
	x86_ret(a);
}

static void note_instruction(struct assembler *a, const struct instruction *instruction,
			     uint32_t offset)
{
	const char *name = opcode_name(instruction->opcode);

	note_position(a, OWN_FRAME, &instruction->at);
	switch (instruction->opcode) {
	case OP_CONST:
	case OP_LOAD:
	case OP_STORE:
	case OP_JUMP:
	case OP_JUMPZ:
		note_op(a, offset, "%s %" PRId64, name, instruction->operand);
		break;
	case OP_CALL:
		note_op(a, offset, "%s %s", name, instruction->callee->name);
		break;
	default:
		note_op(a, offset, "%s", name);
	}
}

static void emit_instruction(struct assembler *a, const struct function *function,
			     const struct instruction *instruction)
{
	struct operand above = stack_slot(function, instruction, 0);
	struct operand top = stack_slot(function, instruction, 1);
	struct operand below = stack_slot(function, instruction, 2);
	struct operand arguments[MAX_PARAMETERS];
	int64_t operand = instruction->operand;

	switch (instruction->opcode) {
	case OP_CONST:
		x86_move(a, above, IMM(operand));
		break;
	case OP_LOAD:
		x86_move(a, above, local(operand));
		break;
	case OP_STORE:
		x86_move(a, local(operand), top);
		break;
	case OP_POP:
		break;
	case OP_JUMP:
		x86_jump(a, X86_ALWAYS, operand);
		break;
	case OP_JUMPZ:
		emit_jump_if_zero(a, top, operand);
		break;
	case OP_CALL:
		for (int64_t i = 0; i < operand; i++)
			arguments[i] = stack_slot(function, instruction, operand - i);
		emit_call(a, instruction->callee, stack_slot(function, instruction, operand),
			  arguments);
		break;
	case OP_RETURN:
		x86_move(a, REG(RAX), top);
		x86_jump(a, X86_ALWAYS, function->length);
		break;
	case OP_PRINT:
		emit_print(a, top);
		break;
	default:
		emit_binary(a, instruction, below, below, top);
	}
}

void compile_baseline(struct assembler *a, const struct function *function, uintptr_t stack_limit,
		      entry_point *when_hot)
{
	/* Label N is bytecode offset N, and the one past the end is the epilogue. */
	x86_new_labels(a, function->length + 1);

	note_position(a, OWN_FRAME, &function->at);
	if (when_hot)
		emit_call_counter(a, when_hot);
	emit_prologue(a, function);
	emit_stack_check(a, function, stack_limit);
	for (uint32_t offset = 0; offset < function->length; offset++) {
		x86_bind(a, offset);
		note_instruction(a, &function->code[offset], offset);
		emit_instruction(a, function, &function->code[offset]);
	}
	x86_bind(a, function->length);
	note_position(a, OWN_FRAME, &function->end);
	emit_epilogue(a);
}
