/* The interpreter and the two compilers. Each tier reports a stack overflow when rsp reaches
 * stack_limit. */
#ifndef MINIJIT_TIERS_H
#define MINIJIT_TIERS_H

#include "bytecode.h"
#include "x86.h"

int64_t interpret(const struct function *function, const int64_t *arguments, uintptr_t stack_limit);

/* Unless when_hot is NULL, the call that brings calls_until_hot to 0 is diverted to it. */
void compile_baseline(struct assembler *a, const struct function *function, uintptr_t stack_limit,
		      entry_point *when_hot);
void compile_optimized(struct assembler *a, const struct function *function, uintptr_t stack_limit);

#endif
