/* Converts between a blob's tables and the block that stores them. */
#include "analysis/code/code.h"

#include <errno.h>
#include <stdlib.h>

/* Counting and decoding both stop at the limit; a table with rows left over is dropped. */
static struct jd_row_counts count_rows(const struct jd_block *block)
{
	struct jd_cursor inlinees = jd_block_rows(block, JD_SECTION_INLINEES);
	struct jd_cursor lines = jd_block_rows(block, JD_SECTION_LINES);
	struct jd_cursor ops = jd_block_rows(block, JD_SECTION_OPS);
	struct jd_inlinee_row inlinee = { 0 };
	struct jd_line_row line = { 0 };
	struct jd_op_row op = { 0 };
	struct jd_row_counts counts = { 0 };

	while (counts.inlinees < JD_MAX_ROWS && jd_next_inlinee(&inlinees, &inlinee))
		counts.inlinees++;
	while (counts.lines < JD_MAX_ROWS && jd_next_line(&lines, &line))
		counts.lines++;
	while (counts.ops < JD_MAX_ROWS && jd_next_op(&ops, &op))
		counts.ops++;
	return counts;
}

static void drop_if_damaged(struct jd_code *code, bool is_sound, const struct jd_cursor *rows,
			    uint32_t *count)
{
	if (is_sound && !rows->failed && !jd_cursor_left(rows))
		return;
	code->is_damaged = true;
	*count = 0;
}

static void decode_inlinees(struct jd_code *code, const struct jd_block *block)
{
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_INLINEES);
	struct jd_cursor columns = jd_block_rows(block, JD_SECTION_INLINEE_COLUMNS);
	struct jd_inlinee_row row = { 0 };
	bool is_sound = true;

	for (uint32_t i = 0; is_sound && i < JD_MAX_ROWS && jd_next_inlinee(&rows, &row); i++) {
		is_sound = jd_code_add_inlinee(
			code, (struct jd_code_inlinee){
				      .name = jd_block_string(block, row.name),
				      .file = jd_block_file(block, row.file),
				      .call_file = jd_block_file(block, row.call_file),
				      .owner = row.owner,
				      .line = row.line,
				      .column = jd_get_uleb(&columns),
				      .parent = row.parent,
				      .call_line = row.call_line,
				      .call_column = row.call_column,
			      });
		if (is_sound && row.parent && !row.call_file)
			code->inlinees[i].call_file = code->inlinees[row.parent - 1].file;
	}
	drop_if_damaged(code, is_sound, &rows, &code->inlinee_count);
}

static void decode_lines(struct jd_code *code, const struct jd_block *block)
{
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_LINES);
	struct jd_line_row row = { 0 };
	bool is_sound = true;

	for (uint32_t i = 0; is_sound && i < JD_MAX_ROWS && jd_next_line(&rows, &row); i++)
		is_sound = jd_code_add_line(
			code, (struct jd_code_line){ row.offset, row.line, row.column, row.frame,
						     jd_block_file(block, row.file) });
	drop_if_damaged(code, is_sound, &rows, &code->line_count);
}

static void decode_ops(struct jd_code *code, const struct jd_block *block)
{
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_OPS);
	struct jd_op_row row = { 0 };
	bool is_sound = true;

	for (uint32_t i = 0; is_sound && i < JD_MAX_ROWS && jd_next_op(&rows, &row); i++)
		is_sound = jd_code_add_op(code,
					  (struct jd_code_op){ row.offset, row.bytecode_offset,
							       jd_block_string(block, row.text) });
	drop_if_damaged(code, is_sound, &rows, &code->op_count);
}

struct jd_code *jd_code_decode(const struct jd_block *block, struct jd_span bytes, uint32_t size)
{
	struct jd_row_counts room = count_rows(block);
	struct jd_block copy = *block;

	room.bytes = bytes.size;

	struct jd_code *code = jd_code_allocate(&block->function, size, room);

	if (!code)
		return NULL;
	memcpy((void *)code->block.data, bytes.data, bytes.size);
	for (size_t i = 0; i < JD_SECTION_COUNT; i++) {
		if (copy.sections[i].data)
			copy.sections[i].data =
				code->block.data + (block->sections[i].data - bytes.data);
	}
	jd_read_function(copy.sections[JD_SECTION_FUNCTION], &copy.function);
	code->function = copy.function;
	decode_inlinees(code, &copy);
	decode_lines(code, &copy);
	decode_ops(code, &copy);
	code->has_unwind = jd_block_unwind(&copy, &code->unwind);
	code->is_damaged |= !code->has_unwind && jd_block_has(&copy, JD_SECTION_UNWIND);
	return code;
}

struct jd_code *jd_code_create(struct jd_span bytes, uint32_t size)
{
	struct jd_block block;
	int error = jd_block_open(bytes, &block);

	if (error == -ENOENT || error == -ENOTSUP)
		return NULL;

	struct jd_code *code = jd_code_decode(&block, bytes, size);

	if (code && error)
		code->is_damaged = true;
	return code;
}

/* A block's strings. Rows in a run mostly name the same one, which is then stored once. */
struct string_pool {
	struct jd_buffer bytes;
	const char *last;
	uint32_t last_reference;
};

static uint32_t refer(struct string_pool *pool, const char *text)
{
	if (text != pool->last) {
		pool->last = text;
		pool->last_reference = pool->bytes.size + 1;
		jd_put_string(&pool->bytes, text);
	}
	return pool->last_reference;
}

static void put_inlinee_columns(struct jd_buffer *out, const struct jd_code *code)
{
	struct jd_buffer columns = { 0 };

	for (uint32_t i = 0; i < code->inlinee_count; i++)
		jd_put_uleb(&columns, code->inlinees[i].column);
	jd_put_section(out, JD_SECTION_INLINEE_COLUMNS, jd_buffer_span(&columns));
	out->failed |= columns.failed;
	jd_buffer_deinit(&columns);
}

static void put_rows(struct jd_buffer *out, const struct jd_code *code)
{
	struct jd_inlinee_row *inlinees = calloc(code->inlinee_count + 1, sizeof(*inlinees));
	struct jd_line_row *lines = calloc(code->line_count + 1, sizeof(*lines));
	struct jd_op_row *ops = calloc(code->op_count + 1, sizeof(*ops));
	struct string_pool pool = { 0 };

	for (uint32_t i = 0; inlinees && i < code->inlinee_count; i++) {
		const struct jd_code_inlinee *row = &code->inlinees[i];

		inlinees[i] = (struct jd_inlinee_row){ refer(&pool, row->name),
						       refer(&pool, row->file),
						       row->line,
						       row->parent,
						       refer(&pool, row->call_file),
						       row->call_line,
						       row->call_column,
						       row->owner };
	}
	for (uint32_t i = 0; lines && i < code->line_count; i++) {
		const struct jd_code_line *row = &code->lines[i];

		lines[i] = (struct jd_line_row){ row->offset, row->line, row->column, row->frame,
						 refer(&pool, row->file) };
	}
	for (uint32_t i = 0; ops && i < code->op_count; i++)
		ops[i] = (struct jd_op_row){ code->ops[i].offset, code->ops[i].bytecode_offset,
					     refer(&pool, code->ops[i].text) };
	out->failed |= !inlinees || !lines || !ops || pool.bytes.failed;
	if (!out->failed) {
		jd_put_section(out, JD_SECTION_STRINGS, jd_buffer_span(&pool.bytes));
		jd_put_inlinees(out, inlinees, code->inlinee_count);
		put_inlinee_columns(out, code);
		jd_put_lines(out, lines, code->line_count);
		jd_put_ops(out, ops, code->op_count);
	}
	jd_buffer_deinit(&pool.bytes);
	free(inlinees);
	free(lines);
	free(ops);
}

void jd_put_code(struct jd_buffer *out, const struct jd_code *code)
{
	if (code->block.size) {
		jd_put(out, code->block.data, code->block.size);
		return;
	}
	jd_put_block_start(out);
	jd_put_function(out, &code->function);
	put_rows(out, code);
	if (code->has_unwind)
		jd_put_unwind(out, &code->unwind);
}
