/* Runs in signal handlers. */
#include "format/block.h"

bool jd_read_function(struct jd_span section, struct jd_function *function)
{
	struct jd_cursor cursor = jd_cursor_over(section);

	function->name = jd_get_string(&cursor);
	function->tier = jd_get_string(&cursor);
	function->file = jd_get_string(&cursor);
	function->line = jd_get_uleb(&cursor);
	function->column = jd_get_uleb(&cursor);
	function->owner = jd_get_uleb(&cursor);
	return !cursor.failed || !section.size;
}

int jd_block_open(struct jd_span bytes, struct jd_block *block)
{
	struct jd_cursor cursor = jd_cursor_over(bytes);
	char magic[sizeof(JD_BLOCK_MAGIC) - 1];

	static const struct jd_block empty = { .function = { .name = "", .tier = "", .file = "" } };

	memcpy(block, &empty, sizeof(empty));
	jd_get(&cursor, magic, sizeof(magic));
	if (memcmp(magic, JD_BLOCK_MAGIC, sizeof(magic)) != 0)
		return -ENOENT;
	if (jd_get_u8(&cursor) != JD_BLOCK_VERSION)
		return cursor.failed ? -EINVAL : -ENOTSUP;
	for (uint64_t tag; jd_cursor_left(&cursor) && (tag = jd_get_uleb(&cursor));) {
		struct jd_span payload = jd_get_span(&cursor, jd_get_uleb(&cursor));

		if (tag < JD_SECTION_COUNT)
			block->sections[tag] = payload;
	}

	struct jd_span *strings = &block->sections[JD_SECTION_STRINGS];

	if (strings->size && strings->data[strings->size - 1]) {
		strings->size = 0;
		return -EINVAL;
	}
	if (cursor.failed ||
	    !jd_read_function(block->sections[JD_SECTION_FUNCTION], &block->function))
		return -EINVAL;
	return 0;
}

const char *jd_block_string(const struct jd_block *block, uint32_t reference)
{
	struct jd_span strings = block->sections[JD_SECTION_STRINGS];

	return reference && reference <= strings.size ? (const char *)strings.data + reference - 1
						      : "";
}

const char *jd_block_file(const struct jd_block *block, uint32_t reference)
{
	return reference ? jd_block_string(block, reference) : block->function.file;
}

bool jd_block_unwind(const struct jd_block *block, struct jd_cfi_program *program)
{
	struct jd_cursor cursor = jd_block_rows(block, JD_SECTION_UNWIND);

	if (!jd_cursor_left(&cursor))
		return false;
	program->code_alignment = jd_get_uleb(&cursor);
	program->data_alignment = jd_get_sleb(&cursor);
	program->return_column = jd_get_uleb(&cursor);
	program->signal_frame = jd_get_uleb(&cursor) & JD_UNWIND_SIGNAL_FRAME;
	program->initial = jd_get_span(&cursor, jd_get_uleb(&cursor));
	program->instructions = jd_get_rest(&cursor);
	return !cursor.failed;
}

bool jd_next_inlinee(struct jd_cursor *rows, struct jd_inlinee_row *row)
{
	if (!jd_cursor_left(rows))
		return false;
	row->name = jd_get_uleb(rows);
	row->file = jd_get_uleb(rows);
	row->line = jd_get_uleb(rows);
	row->parent = jd_get_uleb(rows);
	row->call_file = jd_get_uleb(rows);
	row->call_line = jd_get_uleb(rows);
	row->call_column = jd_get_uleb(rows);
	row->owner = jd_get_uleb(rows);
	return !rows->failed;
}

bool jd_next_op(struct jd_cursor *rows, struct jd_op_row *row)
{
	if (!jd_cursor_left(rows))
		return false;
	row->offset += jd_get_uleb(rows);
	row->bytecode_offset = jd_get_uleb(rows) - 1;
	row->text = jd_get_uleb(rows);
	return !rows->failed;
}
