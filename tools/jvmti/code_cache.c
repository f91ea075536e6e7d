#include "code_cache.h"

#include "base/range_map.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jd_range_map owners;
static bool is_closed;

/* Results are ignored: the JVM should run whatever becomes of its profile. */
static void add(struct jitdump_builder *tables, const struct jitdump_code *code)
{
	uintptr_t start = (uintptr_t)code->addr;

	if (is_closed) {
		jitdump_discard(tables);
		return;
	}
	jitdump_commit(tables, code);
	jd_range_map_set(&owners, start, start + code->size, (void *)code->owner);
}

void code_cache_add(struct jitdump_builder *tables, const struct jitdump_code *code)
{
	pthread_mutex_lock(&lock);
	add(tables, code);
	pthread_mutex_unlock(&lock);
}

void code_cache_fill_gaps(struct jitdump_builder *tables, const struct jitdump_code *code)
{
	uintptr_t at = (uintptr_t)code->addr, end = at + code->size;
	struct jitdump_code gap = *code;

	pthread_mutex_lock(&lock);
	while (at < end) {
		const struct jd_range *next = jd_range_map_next(&owners, at);

		if (next && next->start <= at) {
			at = next->end;
			continue;
		}
		gap.addr = (const void *)at;
		gap.size = (next ? jd_min(next->start, end) : end) - at;
		add(gap.size == code->size ? tables : NULL, &gap);
		tables = gap.size == code->size ? NULL : tables;
		at += gap.size;
	}
	jitdump_discard(tables);
	pthread_mutex_unlock(&lock);
}

bool code_cache_holds(const void *address, uintptr_t owner)
{
	pthread_mutex_lock(&lock);

	const struct jd_range *range = jd_range_map_find(&owners, (uintptr_t)address);
	bool holds = !is_closed && range && (uintptr_t)range->value == owner;

	pthread_mutex_unlock(&lock);
	return holds;
}

void code_cache_remove(const void *address, uintptr_t owner)
{
	pthread_mutex_lock(&lock);

	const struct jd_range *range = jd_range_map_find(&owners, (uintptr_t)address);

	if (!is_closed && range && (uintptr_t)range->value == owner) {
		jitdump_remove((const void *)(uintptr_t)range->start, range->end - range->start);
		jd_range_map_erase(&owners, range->start, range->end);
	}
	pthread_mutex_unlock(&lock);
}

void code_cache_forget(void)
{
	pthread_mutex_lock(&lock);
	jd_range_map_clear(&owners);
	pthread_mutex_unlock(&lock);
}

void code_cache_close(void)
{
	pthread_mutex_lock(&lock);
	is_closed = true;
	pthread_mutex_unlock(&lock);
}
