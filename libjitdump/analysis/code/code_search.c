/* Runs in signal handlers. */
#include "analysis/code/code.h"

_Static_assert(offsetof(struct jd_code_line, offset) == 0, "rows begin with their offset");
_Static_assert(offsetof(struct jd_code_op, offset) == 0, "rows begin with their offset");

static const void *row_at(const void *rows, uint32_t count, size_t row_size, uint32_t offset)
{
	const char *found = NULL;

	for (size_t low = 0, high = count; low < high;) {
		size_t middle = (low + high) / 2;
		const char *row = (const char *)rows + middle * row_size;

		if (*(const uint32_t *)row <= offset) {
			found = row;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

const struct jd_code_line *jd_code_line_at(const struct jd_code *code, uint32_t offset)
{
	if (offset >= code->size)
		return NULL;
	return row_at(code->lines, code->line_count, sizeof(*code->lines), offset);
}

const struct jd_code_op *jd_code_op_at(const struct jd_code *code, uint32_t offset)
{
	if (offset >= code->size)
		return NULL;
	return row_at(code->ops, code->op_count, sizeof(*code->ops), offset);
}
