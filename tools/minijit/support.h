/* Output, errors and memory. Every failure ends the process with status 1. */
#ifndef MINIJIT_SUPPORT_H
#define MINIJIT_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

struct position {
	const char *file;      /* absolute, so that perf finds it from any folder */
	uint32_t line, column; /* from 1 */
};

void print_value(int64_t value);

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
__attribute__((noreturn, format(printf, 2, 3))) void fail_at(const struct position *at,
							     const char *format, ...);

/* Returns zeroed memory. */
void *allocate(size_t count, size_t size);

/* Returns the array with room for one element after the count that it holds. */
void *grow(void *array, size_t count, size_t size);

#define APPEND(array, count, value)                             \
	do {                                                    \
		(array) = grow(array, count, sizeof(*(array))); \
		(array)[(count)++] = (value);                   \
	} while (0)

#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

#endif
