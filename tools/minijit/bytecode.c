#include "bytecode.h"

const char *opcode_name(enum opcode opcode)
{
	static const char *const names[] = {
		[OP_CONST] = "const", [OP_LOAD] = "load",     [OP_STORE] = "store",
		[OP_POP] = "pop",     [OP_JUMP] = "jump",     [OP_JUMPZ] = "jumpz",
		[OP_CALL] = "call",   [OP_RETURN] = "return", [OP_PRINT] = "print",
		[OP_ADD] = "add",     [OP_SUB] = "sub",       [OP_MUL] = "mul",
		[OP_DIV] = "div",     [OP_MOD] = "mod",       [OP_EQ] = "eq",
		[OP_NE] = "ne",       [OP_LT] = "lt",         [OP_LE] = "le",
		[OP_GT] = "gt",       [OP_GE] = "ge",
	};

	return names[opcode];
}
