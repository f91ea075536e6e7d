#include "codegen.h"

const enum x86_register argument_registers[MAX_PARAMETERS] = { RSI, RDX, RCX, R8, R9 };

static void raise_error(const struct position *at, const char *message)
{
	fail_at(at, "%s", message);
}

void emit_c_call(struct assembler *a, uintptr_t address)
{
	x86_move(a, REG(RAX), IMM(address));
	x86_unary(a, X86_CALL, REG(RAX));
}

static void emit_error_unless(struct assembler *a, enum x86_condition condition,
			      const struct position *at, const char *message)
{
	uint32_t fine = x86_new_labels(a, 1);

	x86_jump(a, condition, fine);
	x86_move(a, REG(RDI), IMM(at));
	x86_move(a, REG(RSI), IMM(message));
	emit_c_call(a, (uintptr_t)raise_error);
	x86_bind(a, fine);
}

void emit_stack_check(struct assembler *a, const struct function *function, uintptr_t limit)
{
	x86_arithmetic(a, X86_CMP, RSP, IMM(limit));
	emit_error_unless(a, X86_ABOVE, &function->at, STACK_OVERFLOW);
}

/* Divides rax, leaving the quotient there and the remainder in rdx. */
static void emit_division(struct assembler *a, struct operand divisor, const struct position *at)
{
	uint32_t divide = x86_new_labels(a, 2), done = divide + 1;

	x86_move(a, REG(RCX), divisor);
	if (divisor.kind != CONSTANT || divisor.value <= 0) {
		x86_arithmetic(a, X86_CMP, RCX, IMM(0));
		emit_error_unless(a, X86_NOT_EQUAL, at, DIVISION_BY_ZERO);
		/* idiv also traps on INT64_MIN / -1. */
		x86_arithmetic(a, X86_CMP, RCX, IMM(-1));
		x86_jump(a, X86_NOT_EQUAL, divide);
		x86_unary(a, X86_NEG, REG(RAX));
		x86_move(a, REG(RDX), IMM(0));
		x86_jump(a, X86_ALWAYS, done);
	}
	x86_bind(a, divide);
	x86_cqo(a);
	x86_unary(a, X86_IDIV, REG(RCX));
	x86_bind(a, done);
}

void emit_binary(struct assembler *a, const struct instruction *instruction, struct operand result,
		 struct operand left, struct operand right)
{
	static const enum x86_arithmetic operations[] = {
		[OP_ADD] = X86_ADD,
		[OP_SUB] = X86_SUB,
		[OP_MUL] = X86_IMUL,
	};
	static const enum x86_condition conditions[] = {
		[OP_EQ] = X86_EQUAL,      [OP_NE] = X86_NOT_EQUAL, [OP_LT] = X86_LESS,
		[OP_LE] = X86_LESS_EQUAL, [OP_GT] = X86_GREATER,   [OP_GE] = X86_GREATER_EQUAL,
	};
	enum opcode opcode = instruction->opcode;

	x86_move(a, REG(RAX), left);
	if (opcode == OP_ADD || opcode == OP_SUB || opcode == OP_MUL) {
		x86_arithmetic(a, operations[opcode], RAX, right);
	} else if (opcode == OP_DIV || opcode == OP_MOD) {
		emit_division(a, right, &instruction->at);
	} else {
		x86_arithmetic(a, X86_CMP, RAX, right);
		x86_set_rax(a, conditions[opcode]);
	}
	x86_move(a, result, REG(opcode == OP_MOD ? RDX : RAX));
}

void emit_jump_if_zero(struct assembler *a, struct operand value, uint32_t label)
{
	x86_move(a, REG(RAX), value);
	x86_arithmetic(a, X86_CMP, RAX, IMM(0));
	x86_jump(a, X86_EQUAL, label);
}

void emit_call(struct assembler *a, const struct function *callee, struct operand result,
	       const struct operand *arguments)
{
	for (uint32_t i = 0; i < callee->parameter_count; i++)
		x86_move(a, REG(argument_registers[i]), arguments[i]);
	x86_move(a, REG(RDI), IMM(callee));
	x86_unary(a, X86_CALL, MEM(RDI, offsetof(struct function, entry)));
	x86_move(a, result, REG(RAX));
}

void emit_print(struct assembler *a, struct operand value)
{
	x86_move(a, REG(RDI), value);
	emit_c_call(a, (uintptr_t)print_value);
}
