/*
 * What the JIT tells profilers. profiling.c holds every call into libjitdump.
 *
 * Each note applies from the assembler's current offset on. So note an op or a position before
 * its instructions, and an unwind rule right after the instruction that makes it true.
 */
#ifndef MINIJIT_PROFILING_H
#define MINIJIT_PROFILING_H

#include "bytecode.h"
#include "x86.h"

#define NO_BYTECODE UINT32_MAX
#define OWN_FRAME 0

void profiling_begin(struct assembler *a);

bool profiling_wants_ops(void);
__attribute__((format(printf, 3, 4))) void note_op(struct assembler *a, uint32_t bytecode_offset,
						   const char *format, ...);

/* A frame is OWN_FRAME or a result of note_inlined_call(). */
uint32_t note_inlined_call(struct assembler *a, uint32_t caller_frame, const struct position *call,
			   const struct function *callee);
void note_position(struct assembler *a, uint32_t frame, const struct position *at);

/* The CFA is the stack pointer's value before the call: rsp + 8 on entry. */
void note_cfa(struct assembler *a, enum x86_register base, int32_t offset);
void note_saved(struct assembler *a, enum x86_register reg, int32_t offset_from_cfa);
void note_restored(struct assembler *a, enum x86_register reg);

size_t profiling_slack(const struct assembler *a);

/* function is NULL for a stub. */
void profiling_publish(struct assembler *a, const void *address, size_t slack, const char *tier,
		       const char *name, const struct function *function);
void profiling_retract(const void *address, size_t size);

#endif
