#include "format/block.h"

/* Five numbers of up to 33 bits. */
#define MAX_LINE_ROW 25

void jd_put_block_start(struct jd_buffer *out)
{
	jd_put(out, JD_BLOCK_MAGIC, strlen(JD_BLOCK_MAGIC));
	jd_put_u8(out, JD_BLOCK_VERSION);
}

/* Leaves one byte for the length, which is enough for most. Returns where the payload starts. */
static size_t begin_section(struct jd_buffer *out, enum jd_section tag)
{
	uint8_t *room = jd_buffer_extend(out, 2);

	if (room)
		room[0] = tag;
	return out->size;
}

static void end_section(struct jd_buffer *out, size_t start)
{
	uint8_t length[JD_MAX_VARINT];
	size_t size = out->size - start;
	size_t extra = jd_encode_uleb(length, size) - length - 1;

	if (!jd_buffer_extend(out, extra))
		return;
	if (extra) {
		memmove(out->data + start + extra, out->data + start, size);
		memcpy(out->data + start, length + 1, extra);
	}
	out->data[start - 1] = length[0];
}

void jd_put_section(struct jd_buffer *out, enum jd_section tag, struct jd_span payload)
{
	if (!payload.size)
		return;
	jd_put_u8(out, tag);
	jd_put_uleb(out, payload.size);
	jd_put(out, payload.data, payload.size);
}

void jd_put_number_section(struct jd_buffer *out, enum jd_section tag, uint64_t number)
{
	size_t start = begin_section(out, tag);

	jd_put_uleb(out, number);
	end_section(out, start);
}

void jd_put_function(struct jd_buffer *out, const struct jd_function *function)
{
	const char *strings[] = { function->name, function->tier, function->file };
	size_t start = begin_section(out, JD_SECTION_FUNCTION);
	uint8_t *next;

	for (size_t i = 0; i < JD_COUNT(strings); i++) {
		size_t length = strnlen(strings[i], JD_MAX_STRING);

		if (!(next = jd_buffer_extend(out, length + 1)))
			return;
		memcpy(next, strings[i], length);
		next[length] = '\0';
	}
	if (!(next = jd_buffer_reserve(out, 3 * JD_MAX_VARINT)))
		return;
	next = jd_encode_uleb(jd_encode_uleb(next, function->line), function->column);
	out->size = jd_encode_uleb(next, function->owner) - out->data;
	end_section(out, start);
}

void jd_put_inlinees(struct jd_buffer *out, const struct jd_inlinee_row *rows, size_t count)
{
	if (!count)
		return;

	size_t start = begin_section(out, JD_SECTION_INLINEES);

	for (const struct jd_inlinee_row *row = rows; row < rows + count; row++) {
		jd_put_uleb(out, row->name);
		jd_put_uleb(out, row->file);
		jd_put_uleb(out, row->line);
		jd_put_uleb(out, row->parent);
		jd_put_uleb(out, row->call_file);
		jd_put_uleb(out, row->call_line);
		jd_put_uleb(out, row->call_column);
		jd_put_uleb(out, row->owner);
	}
	end_section(out, start);
}

void jd_put_lines(struct jd_buffer *out, const struct jd_line_row *rows, size_t count)
{
	struct jd_line_row before = { 0 };

	if (!count)
		return;

	size_t start = begin_section(out, JD_SECTION_LINES);

	uint8_t *next = jd_buffer_reserve(out, count * MAX_LINE_ROW);

	if (!next)
		return;
	for (const struct jd_line_row *end = rows + count; rows < end; rows++) {
		struct jd_line_row row = *rows;
		bool switches = row.frame != before.frame || row.file != before.file;

		next = jd_encode_uleb(next, (uint64_t)(row.offset - before.offset) << 1 | switches);
		next = jd_encode_sleb(next, (int64_t)row.line - before.line);
		next = jd_encode_uleb(next, row.column);
		if (switches)
			next = jd_encode_uleb(jd_encode_uleb(next, row.frame), row.file);
		before = row;
	}
	out->size = next - out->data;
	end_section(out, start);
}

void jd_put_ops(struct jd_buffer *out, const struct jd_op_row *rows, size_t count)
{
	if (!count)
		return;

	size_t start = begin_section(out, JD_SECTION_OPS);

	for (size_t i = 0; i < count; i++) {
		jd_put_uleb(out, rows[i].offset - (i ? rows[i - 1].offset : 0));
		/* "None" is UINT32_MAX, which this turns into one zero byte. */
		jd_put_uleb(out, (uint32_t)(rows[i].bytecode_offset + 1));
		jd_put_uleb(out, rows[i].text);
	}
	end_section(out, start);
}

void jd_put_unwind(struct jd_buffer *out, const struct jd_cfi_program *program)
{
	size_t start = begin_section(out, JD_SECTION_UNWIND);

	jd_put_uleb(out, program->code_alignment);
	jd_put_sleb(out, program->data_alignment);
	jd_put_uleb(out, program->return_column);
	jd_put_uleb(out, program->signal_frame ? JD_UNWIND_SIGNAL_FRAME : 0);
	jd_put_uleb(out, program->initial.size);
	jd_put(out, program->initial.data, program->initial.size);
	jd_put(out, program->instructions.data, program->instructions.size);
	end_section(out, start);
}

JD_COLD void jd_put_pair_section(struct jd_buffer *out, enum jd_section tag, uint64_t first,
				 uint64_t second)
{
	uint8_t bytes[2 * JD_MAX_VARINT];

	jd_put_section(
		out, tag,
		(struct jd_span){ bytes,
				  jd_encode_uleb(jd_encode_uleb(bytes, first), second) - bytes });
}
