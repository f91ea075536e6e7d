/* A program as the parser leaves it: functions of bytecode for a stack machine. */
#ifndef MINIJIT_BYTECODE_H
#define MINIJIT_BYTECODE_H

#include <stdbool.h>

#include "support.h"

#define MAX_PARAMETERS 5

#define DIVISION_BY_ZERO "division by zero"
#define STACK_OVERFLOW "stack overflow"

/* The operand stack is empty at every jump and jump target. */
enum opcode {
	OP_CONST, /* push the operand */
	OP_LOAD,  /* push local number operand */
	OP_STORE, /* pop into local number operand */
	OP_POP,
	OP_JUMP,   /* to bytecode offset operand */
	OP_JUMPZ,  /* pop, and jump if zero */
	OP_CALL,   /* replace operand arguments with the callee's result */
	OP_RETURN, /* pop the result */
	OP_PRINT,
	/* The rest replace two values with one. */
	OP_ADD,
	OP_SUB,
	OP_MUL,
	OP_DIV,
	OP_MOD,
	OP_EQ,
	OP_NE,
	OP_LT,
	OP_LE,
	OP_GT,
	OP_GE,
};

struct instruction {
	enum opcode opcode;
	int64_t operand;
	struct function *callee;
	struct position at;
	uint32_t stack_depth; /* before it runs */
	uint32_t loop_depth;
	bool is_jump_target;
};

struct function;

/* Every tier is entered as a C function: the function itself, then its arguments. */
typedef int64_t entry_point(struct function *function, ...);

struct function {
	entry_point *entry; /* every call goes through here, so one store changes the tier */
	int64_t calls_until_hot;
	uint64_t interpreted_calls;
	struct blob *blob; /* the current machine code, if any */

	char *name;
	struct position at, end;
	struct instruction *code; /* NULL until defined; the last one is a return */
	uint32_t length;
	uint32_t parameter_count;
	uint32_t local_count; /* the parameters come first; the others start as 0 */
	uint32_t max_stack_depth;
	struct function *next;
};

struct program {
	struct function *functions, *start;
};

const char *opcode_name(enum opcode opcode);

#endif
