/* The JIT that the profiler's suites play: a few bytes of machine code, and blobs with tables. */
#ifndef TESTS_TINY_JIT_H
#define TESTS_TINY_JIT_H

#include "host.h"

#include <jitdump_profiler.h>
#include <stdbool.h>

#define NOINLINE __attribute__((noinline))
/* After a call, so that it is no tail call. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

enum routine {
	CALL_WITH_FRAME, /* calls its argument; it keeps a frame pointer and gives no rules */
	CALL_WITH_RULES, /* the same the other way round */
	COUNT_DOWN,      /* from its argument to 0 */
};

#define ROUTINE_SIZE 32

/* Writable and executable. */
void *map_code(size_t size);

/* Copies the routine there and records it. */
void compile(void *at, enum routine routine, const char *name);
void run(const void *code, uintptr_t argument);

/* Records the range with at least HEAVY_TABLES bytes of tables. */
#define HEAVY_TABLES 32768
void record_heavy(const void *at, size_t size, const char *name);

/* The innermost name, or "" where there is no code. Valid until the thread's next call. */
const char *name_at(const void *pc);

/* Runs a COUNT_DOWN routine for that much of the thread's CPU time. */
void burn(const void *code, int milliseconds);

/*
 * Writes the samples so far as folded stacks. Where a stack has a frame "runs N" and a frame
 * "blob M", it requires that N is M. Returns how many stacks have both.
 */
int require_true_names(void);

/* Bytes that malloc() has handed out, also under a sanitizer. */
size_t heap_in_use(void);

#endif
