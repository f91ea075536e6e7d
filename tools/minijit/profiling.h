/*
 * What the JIT tells profilers. This file and profiling.c hold every call into the libraries.
 *
 * Each note applies from the assembler's current offset on. So note an op or a position before
 * its instructions, and an unwind rule right after the instruction that makes it true.
 */
#ifndef MINIJIT_PROFILING_H
#define MINIJIT_PROFILING_H

#include <jitdump_profiler.h>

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

/* One interpreted call. It lies in the frame of interpret(), where profilers read it. */
struct interpreted_call {
	const struct function *volatile function; /* NULL once the call is over */
	volatile uintptr_t bytecode_offset;
};

/* The linker says where this section starts and ends, which C can't say of a function. */
#define INTERPRETER_CODE __attribute__((section("minijit_interpreter"), noinline))

/* frame is the interpreter's frame pointer. Call it before the first function is interpreted. */
void profiling_describe_interpreter(const struct interpreted_call *call, const void *frame);
void profiling_describe_function(const struct function *function);

/* The function moves on to this tier. */
void profiling_tier_up(const struct function *function, const char *tier);

/* The rest serves the sampler inside the process, which JITDUMP_PROFILE turns on. */
void profiling_run_begin(const char *path);
void profiling_run_end(void);

uint64_t profiling_collection_begin(void);
void profiling_collection_end(uint64_t begin, unsigned frees);

#endif
