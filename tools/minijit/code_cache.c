#include "code_cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "profiling.h"

#define CACHE_SIZE (64 << 20)
#define CODE_ALIGNMENT 16
#define TRAP_OPCODE 0xcc

void code_cache_init(struct code_cache *cache)
{
	/* Anonymous, since perf consults a perf map for no other kind of memory. */
	void *memory = mmap(NULL, CACHE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		fail("cannot map executable memory: %s", strerror(errno));
	*cache = (struct code_cache){ .memory = memory, .never_used = memory };
}

static size_t footprint(const struct blob *blob)
{
	return (blob->size + blob->slack + CODE_ALIGNMENT - 1) / CODE_ALIGNMENT * CODE_ALIGNMENT;
}

struct blob *code_cache_allocate(struct code_cache *cache, size_t size, size_t slack)
{
	struct blob *blob = allocate(1, sizeof(*blob)), **link = &cache->blobs;

	*blob = (struct blob){ .code = cache->memory, .size = size, .slack = slack };
	for (; *link && (size_t)((*link)->code - blob->code) < footprint(blob);
	     link = &(*link)->next)
		blob->code = (*link)->code + footprint(*link);
	if (footprint(blob) > (size_t)(cache->memory + CACHE_SIZE - blob->code))
		fail("the code cache is full");
	blob->next = *link;
	*link = blob;

	if (blob->code < cache->never_used)
		cache->reuses++;
	if (blob->code + size > cache->never_used)
		cache->never_used = blob->code + size;
	return blob;
}

/* Conservative: a stale word or an integer that looks like a return address only delays a free. */
__attribute__((no_sanitize_address)) static bool
is_on_stack(const struct blob *blob, const uintptr_t *top, const uintptr_t *base)
{
	for (const uintptr_t *word = top; word < base; word++)
		if (*word - (uintptr_t)blob->code < blob->size)
			return true;
	return false;
}

void code_cache_sweep(struct code_cache *cache, const uintptr_t *top, const uintptr_t *base)
{
	uint64_t begin = profiling_collection_begin();
	unsigned earlier_frees = cache->frees;

	for (struct blob **link = &cache->blobs, *blob; (blob = *link);) {
		if (!blob->is_retired || is_on_stack(blob, top, base)) {
			link = &blob->next;
			continue;
		}
		profiling_retract(blob->code, blob->size);
		memset(blob->code, TRAP_OPCODE, blob->size);
		*link = blob->next;
		free(blob);
		cache->frees++;
	}
	profiling_collection_end(begin, cache->frees - earlier_frees);
}
