/* Executable memory. The lowest gap that fits is used, so freed addresses soon hold other code. */
#ifndef MINIJIT_CODE_CACHE_H
#define MINIJIT_CODE_CACHE_H

#include <stdbool.h>

#include "support.h"

struct blob {
	uint8_t *code;
	size_t size, slack;
	bool is_retired; /* no new call can enter it, but it may still be on the stack */
	struct blob *next;
};

struct code_cache {
	uint8_t *memory, *never_used;
	struct blob *blobs; /* by address */
	unsigned frees, reuses;
};

void code_cache_init(struct code_cache *cache);
struct blob *code_cache_allocate(struct code_cache *cache, size_t size, size_t slack);

/* Frees the retired blobs that no word of the stack, from top up to base, points into. */
void code_cache_sweep(struct code_cache *cache, const uintptr_t *top, const uintptr_t *base);

#endif
