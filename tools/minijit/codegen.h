/*
 * Machine code that both tiers share. Values live in memory or in callee-saved registers; the
 * other registers are scratch. Nothing here moves rsp, which must be 16-byte aligned.
 * Instructions and positions must outlive the code: run-time errors point to them.
 */
#ifndef MINIJIT_CODEGEN_H
#define MINIJIT_CODEGEN_H

#include "bytecode.h"
#include "x86.h"

/* rdi holds the function. */
extern const enum x86_register argument_registers[MAX_PARAMETERS];

void emit_stack_check(struct assembler *a, const struct function *function, uintptr_t limit);
void emit_binary(struct assembler *a, const struct instruction *instruction, struct operand result,
		 struct operand left, struct operand right);
void emit_jump_if_zero(struct assembler *a, struct operand value, uint32_t label);
void emit_call(struct assembler *a, const struct function *callee, struct operand result,
	       const struct operand *arguments);
void emit_print(struct assembler *a, struct operand value);
void emit_c_call(struct assembler *a, uintptr_t address);

#endif
