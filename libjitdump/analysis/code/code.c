#include "analysis/code/code.h"

struct row_counts {
	size_t inlinees, lines, ops;
};

/* Counting and decoding both stop at the limit; a table with rows left over is dropped. */
static struct row_counts count_rows(const struct jd_block *block)
{
	struct jd_cursor inlinees = jd_block_rows(block, JD_SECTION_INLINEES);
	struct jd_cursor lines = jd_block_rows(block, JD_SECTION_LINES);
	struct jd_cursor ops = jd_block_rows(block, JD_SECTION_OPS);
	struct jd_inlinee_row inlinee = { 0 };
	struct jd_line_row line = { 0 };
	struct jd_op_row op = { 0 };
	struct row_counts counts = { 0 };

	while (counts.inlinees < JD_MAX_ROWS && jd_next_inlinee(&inlinees, &inlinee))
		counts.inlinees++;
	while (counts.lines < JD_MAX_ROWS && jd_next_line(&lines, &line))
		counts.lines++;
	while (counts.ops < JD_MAX_ROWS && jd_next_op(&ops, &op))
		counts.ops++;
	return counts;
}

static bool was_read_whole(const struct jd_cursor *rows)
{
	return !rows->failed && !jd_cursor_left(rows);
}

static bool decode_inlinees(struct jd_code *code, const struct jd_block *block,
			    struct jd_code_inlinee *inlinees)
{
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_INLINEES);
	struct jd_inlinee_row row = { 0 };
	uint32_t count = 0;

	for (; count < JD_MAX_ROWS && jd_next_inlinee(&rows, &row); count++) {
		if (row.parent > count)
			return false;

		uint32_t depth = row.parent ? inlinees[row.parent - 1].depth + 1 : 1;

		if (depth > JD_MAX_INLINE_DEPTH)
			return false;
		inlinees[count] = (struct jd_code_inlinee){
			.name = jd_block_string(block, row.name),
			.file = jd_block_file(block, row.file),
			.call_file = row.call_file || !row.parent
					     ? jd_block_file(block, row.call_file)
					     : inlinees[row.parent - 1].file,
			.owner = row.owner,
			.line = row.line,
			.parent = row.parent,
			.call_line = row.call_line,
			.call_column = row.call_column,
			.depth = depth,
		};
	}
	if (!was_read_whole(&rows))
		return false;
	code->inlinee_count = count;
	return true;
}

/* Of rows at one offset the last holds. A move may have shrunk the code, so rows may lie past it.
 */
static bool decode_lines(struct jd_code *code, const struct jd_block *block,
			 struct jd_code_line *lines)
{
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_LINES);
	struct jd_line_row row = { 0 };
	uint32_t count = 0, before = 0;

	for (uint32_t i = 0; i < JD_MAX_ROWS && jd_next_line(&rows, &row); i++) {
		if (row.offset < before || row.frame > code->inlinee_count)
			return false;
		if (row.offset < code->size) {
			count += !count || row.offset != before;
			lines[count - 1] =
				(struct jd_code_line){ row.offset, row.line, row.column, row.frame,
						       jd_block_file(block, row.file) };
		}
		before = row.offset;
	}
	if (!was_read_whole(&rows))
		return false;
	code->line_count = count;
	return true;
}

static bool decode_ops(struct jd_code *code, const struct jd_block *block, struct jd_code_op *ops)
{
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_OPS);
	struct jd_op_row row = { 0 };
	uint32_t count = 0, before = 0;

	for (uint32_t i = 0; i < JD_MAX_ROWS && jd_next_op(&rows, &row); i++) {
		if (row.offset < before)
			return false;
		if (row.offset < code->size) {
			count += !count || row.offset != before;
			ops[count - 1] = (struct jd_code_op){ row.offset, row.bytecode_offset,
							      jd_block_string(block, row.text) };
		}
		before = row.offset;
	}
	if (!was_read_whole(&rows))
		return false;
	code->op_count = count;
	return true;
}

struct jd_code *jd_code_create(struct jd_span bytes, uint32_t size)
{
	struct jd_block block;
	int error = jd_block_open(bytes, &block);

	if (error == -ENOENT || error == -ENOTSUP)
		return NULL;

	struct row_counts counts = count_rows(&block);
	struct jd_code *code = calloc(1, sizeof(*code) + counts.inlinees * sizeof(*code->inlinees) +
						 counts.lines * sizeof(*code->lines) +
						 counts.ops * sizeof(*code->ops) + bytes.size);

	if (!code)
		return NULL;

	struct jd_code_inlinee *inlinees = (void *)(code + 1);
	struct jd_code_line *lines = (void *)(inlinees + counts.inlinees);
	struct jd_code_op *ops = (void *)(lines + counts.lines);

	code->block =
		(struct jd_span){ memcpy(ops + counts.ops, bytes.data, bytes.size), bytes.size };
	code->is_damaged = jd_block_open(code->block, &block) != 0;
	code->function = block.function;
	code->size = size;
	code->inlinees = inlinees;
	code->lines = lines;
	code->ops = ops;
	code->is_damaged |= !decode_inlinees(code, &block, inlinees);
	code->is_damaged |= !decode_lines(code, &block, lines);
	code->is_damaged |= !decode_ops(code, &block, ops);
	code->has_unwind = jd_block_unwind(&block, &code->unwind);
	code->is_damaged |= !code->has_unwind && jd_block_has(&block, JD_SECTION_UNWIND);
	return code;
}
