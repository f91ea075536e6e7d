/* What the examples have in place of a compiler: x86-64 bytes, copied to executable memory. */
#ifndef ARENA_H
#define ARENA_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ARENA_SIZE 4096

/* Each blob gets a page of its own. */
static inline void *emit(const void *bytes, size_t size)
{
	void *code = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		abort();
	return memcpy(code, bytes, size);
}

/* Calls it with a count, again and again, for a fifth of a second. */
static inline void run(void *code)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		((void (*)(long))code)(1000000);
}

#endif
