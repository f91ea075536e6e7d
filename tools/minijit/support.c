#include "support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	fputs("minijit: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(1);
}

void fail_at(const struct position *at, const char *format, ...)
{
	char message[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fail("%s:%u:%u: %s", at->file, at->line, at->column, message);
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		fail("out of memory");
	return memory;
}

void *grow(void *array, size_t count, size_t size)
{
	/* The capacity is the count rounded up to a power of two, so it needn't be stored. */
	if (count & (count - 1))
		return array;
	array = reallocarray(array, count ? 2 * count : 1, size);
	if (!array)
		fail("out of memory");
	return array;
}

void print_value(int64_t value)
{
	printf("%" PRId64 "\n", value);
}
