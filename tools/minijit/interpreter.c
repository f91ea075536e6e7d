/* The Interpreter tier: a C call per call, so that it shares one stack with compiled code. */
#include <alloca.h>
#include <string.h>

#include "profiling.h"
#include "tiers.h"

/* C leaves INT64_MIN / -1 undefined. */
static int64_t divide(const struct instruction *instruction, int64_t left, int64_t right)
{
	if (!right)
		fail_at(&instruction->at, DIVISION_BY_ZERO);
	if (instruction->opcode == OP_MOD)
		return right == -1 ? 0 : left % right;
	return right == -1 ? (int64_t)(0 - (uint64_t)left) : left / right;
}

static int64_t binary(const struct instruction *instruction, int64_t left, int64_t right)
{
	switch (instruction->opcode) {
	case OP_ADD:
		return (int64_t)((uint64_t)left + (uint64_t)right);
	case OP_SUB:
		return (int64_t)((uint64_t)left - (uint64_t)right);
	case OP_MUL:
		return (int64_t)((uint64_t)left * (uint64_t)right);
	case OP_EQ:
		return left == right;
	case OP_NE:
		return left != right;
	case OP_LT:
		return left < right;
	case OP_LE:
		return left <= right;
	case OP_GT:
		return left > right;
	case OP_GE:
		return left >= right;
	default:
		return divide(instruction, left, right);
	}
}

static int64_t call(struct function *callee, const int64_t *values)
{
	int64_t arguments[MAX_PARAMETERS] = { 0 };

	memcpy(arguments, values, callee->parameter_count * sizeof(*values));
	return callee->entry(callee, arguments[0], arguments[1], arguments[2], arguments[3],
			     arguments[4]);
}

/* The operand stack follows the locals. It is inlined, so that its time is the interpreted call's.
 */
__attribute__((always_inline)) static inline int64_t
execute(const struct function *function, int64_t *locals, struct interpreted_call *current)
{
	for (uint32_t offset = 0;;) {
		const struct instruction *instruction = &function->code[offset];
		int64_t *above = locals + function->local_count + instruction->stack_depth;
		int64_t operand = instruction->operand;

		current->bytecode_offset = offset++;
		switch (instruction->opcode) {
		case OP_CONST:
			*above = operand;
			break;
		case OP_LOAD:
			*above = locals[operand];
			break;
		case OP_STORE:
			locals[operand] = above[-1];
			break;
		case OP_POP:
			break;
		case OP_JUMP:
			offset = operand;
			break;
		case OP_JUMPZ:
			if (!above[-1])
				offset = operand;
			break;
		case OP_CALL:
			above[-operand] = call(instruction->callee, above - operand);
			break;
		case OP_RETURN:
			return above[-1];
		case OP_PRINT:
			print_value(above[-1]);
			break;
		default:
			above[-2] = binary(instruction, above[-2], above[-1]);
		}
	}
}

INTERPRETER_CODE int64_t interpret(const struct function *function, const int64_t *arguments,
				   uintptr_t stack_limit)
{
	size_t size = sizeof(int64_t) * (function->local_count + function->max_stack_depth);
	struct interpreted_call current = { NULL, 0 };
	static bool is_described;

	if (!is_described)
		profiling_describe_interpreter(&current, __builtin_frame_address(0));
	is_described = true;

	if ((uintptr_t)__builtin_frame_address(0) <= stack_limit + size)
		fail_at(&function->at, STACK_OVERFLOW);

	int64_t *locals = memset(alloca(size), 0, size);

	memcpy(locals, arguments, function->parameter_count * sizeof(*arguments));
	current.function = function;

	int64_t result = execute(function, locals, &current);

	current.function = NULL;
	return result;
}
