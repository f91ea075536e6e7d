#include "analysis/code/code.h"

#include <stdlib.h>

struct jd_code *jd_code_allocate(const struct jd_function *function, uint32_t size,
				 struct jd_row_counts room)
{
	struct jd_code *code = malloc(sizeof(*code) + room.inlinees * sizeof(*code->inlinees) +
				      room.lines * sizeof(*code->lines) +
				      room.ops * sizeof(*code->ops) + room.bytes);

	if (!code)
		return NULL;
	*code = (struct jd_code){ .function = *function, .size = size };
	code->inlinees = (void *)(code + 1);
	code->lines = (void *)(code->inlinees + room.inlinees);
	code->ops = (void *)(code->lines + room.lines);
	code->block = (struct jd_span){ (void *)(code->ops + room.ops), room.bytes };
	return code;
}

bool jd_code_add_inlinee(struct jd_code *code, struct jd_code_inlinee inlinee)
{
	if (inlinee.parent > code->inlinee_count)
		return false;
	inlinee.depth = inlinee.parent ? code->inlinees[inlinee.parent - 1].depth + 1 : 1;
	if (inlinee.depth > JD_MAX_INLINE_DEPTH)
		return false;
	code->inlinees[code->inlinee_count++] = inlinee;
	return true;
}

bool jd_code_add_line(struct jd_code *code, struct jd_code_line line)
{
	uint32_t count = code->line_count, last = count ? code->lines[count - 1].offset : 0;

	if (line.offset < last || line.frame > code->inlinee_count)
		return false;
	if (line.offset < code->size) {
		code->line_count += !count || line.offset > last;
		code->lines[code->line_count - 1] = line;
	}
	return true;
}

bool jd_code_add_op(struct jd_code *code, struct jd_code_op op)
{
	uint32_t count = code->op_count, last = count ? code->ops[count - 1].offset : 0;

	if (op.offset < last)
		return false;
	if (op.offset < code->size) {
		code->op_count += !count || op.offset > last;
		code->ops[code->op_count - 1] = op;
	}
	return true;
}
