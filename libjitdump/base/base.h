/* Included first by every library source, so that they compile with no flag but an include path. */
#ifndef JD_BASE_BASE_H
#define JD_BASE_BASE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#if !defined(_FILE_OFFSET_BITS) && !defined(__LP64__)
#define _FILE_OFFSET_BITS 64
#endif

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define JD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define JD_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* Off every hot path: compiled for size. */
#define JD_COLD __attribute__((cold))
#define JD_NS_PER_SECOND UINT64_C(1000000000)

/* Bytes that someone else owns. */
struct jd_span {
	const uint8_t *data;
	size_t size;
};

static inline uint64_t jd_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t jd_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* alignment is a power of two. */
static inline uint64_t jd_align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

/* For qsort() callbacks. */
static inline int jd_compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* A qsort() callback for items that begin with a uint64_t. */
static inline int jd_compare_first_u64(const void *a, const void *b)
{
	return jd_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* How many items have a key of at most this. They are sorted, and each begins with its key. */
static inline size_t jd_count_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline struct jd_span jd_span_of(const char *text)
{
	return (struct jd_span){ (const uint8_t *)text, strlen(text) };
}

static inline int jd_first_error(int first, int second)
{
	return first ? first : second;
}

#endif
