/*
 * Our block: what the jitdump format has no field for. It follows the entries of a debug record,
 * where other readers skip it, and docs/formats.md specifies it. It is also how a blob's tables
 * are kept in memory: decoding points into the bytes and never allocates, so a signal handler may
 * do it.
 */
#ifndef JD_FORMAT_BLOCK_H
#define JD_FORMAT_BLOCK_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "format/eh_frame.h"

#define JD_BLOCK_MAGIC "JDXT"
#define JD_BLOCK_VERSION 1
#define JD_UNWIND_SIGNAL_FRAME 0x1u

#define JD_MAX_INLINE_DEPTH 1024
#define JD_MAX_ROWS (1u << 22)   /* in one table */
#define JD_MAX_STRING (1u << 20) /* longer ones are cut */
#define JD_MAX_STRING_POOL (1u << 28)

enum jd_section {
	JD_SECTION_END,
	JD_SECTION_FUNCTION,
	JD_SECTION_STRINGS,
	JD_SECTION_INLINEES,
	JD_SECTION_LINES,
	JD_SECTION_OPS,
	JD_SECTION_UNWIND,
	JD_SECTION_REMOVAL,
	JD_SECTION_STOP,
	JD_SECTION_INTERPRETER,
	JD_SECTION_HANDLE,
	JD_SECTION_EVENT,
	JD_SECTION_INLINEE_COLUMNS,
	JD_SECTION_OBJECT,
	JD_SECTION_IN_OBJECT,
	JD_SECTION_PATCH,
	JD_SECTION_DATA,
	JD_SECTION_ORIGIN,
	JD_SECTION_COUNT,
};

/* Absent strings are empty, never NULL. */
struct jd_function {
	const char *name, *tier, *file;
	uint32_t line, column;
	uint64_t owner;
};

/* In rows, a string is 1 + its offset in the strings section, and 0 is none. */

/* Row N is frame N + 1. No file means the blob's, and no call_file the parent's. */
struct jd_inlinee_row {
	uint32_t name, file, line;
	uint32_t parent, call_file, call_line, call_column;
	uint64_t owner;
};

/* No file means the blob's. */
struct jd_line_row {
	uint32_t offset, line, column, frame, file;
};

struct jd_op_row {
	uint32_t offset, bytecode_offset, text;
};

struct jd_block {
	struct jd_function function;
	struct jd_span sections[JD_SECTION_COUNT]; /* an absent one is empty */
};

/* Writing: the start, then sections. Those with no rows are left out. Rows are sorted. */
void jd_put_block_start(struct jd_buffer *out);
void jd_put_section(struct jd_buffer *out, enum jd_section tag, struct jd_span payload);
void jd_put_number_section(struct jd_buffer *out, enum jd_section tag, uint64_t number);
void jd_put_pair_section(struct jd_buffer *out, enum jd_section tag, uint64_t first,
			 uint64_t second);
void jd_put_function(struct jd_buffer *out, const struct jd_function *function);
void jd_put_inlinees(struct jd_buffer *out, const struct jd_inlinee_row *rows, size_t count);
void jd_put_lines(struct jd_buffer *out, const struct jd_line_row *rows, size_t count);
void jd_put_ops(struct jd_buffer *out, const struct jd_op_row *rows, size_t count);
void jd_put_unwind(struct jd_buffer *out, const struct jd_cfi_program *program);

/* -ENOENT: the bytes are no block. -ENOTSUP: a later version. -EINVAL: damaged. */
int jd_block_open(struct jd_span bytes, struct jd_block *block);

/* Decodes a function section. An empty one gives a function with no name. False at damage. */
bool jd_read_function(struct jd_span section, struct jd_function *function);

/* "" for none, and for a reference that points outside the section. */
const char *jd_block_string(const struct jd_block *block, uint32_t reference);
const char *jd_block_file(const struct jd_block *block, uint32_t reference);
bool jd_block_unwind(const struct jd_block *block, struct jd_cfi_program *program);

static inline bool jd_block_has(const struct jd_block *block, enum jd_section tag)
{
	return block->sections[tag].size != 0;
}

static inline struct jd_cursor jd_block_rows(const struct jd_block *block, enum jd_section tag)
{
	return jd_cursor_over(block->sections[tag]);
}

/*
 * Rows are differences from the one before, so *row starts zeroed and is passed in again. False at
 * the end, and at damage, which sets rows->failed.
 */
bool jd_next_inlinee(struct jd_cursor *rows, struct jd_inlinee_row *row);
bool jd_next_op(struct jd_cursor *rows, struct jd_op_row *row);

static inline bool jd_next_line(struct jd_cursor *rows, struct jd_line_row *row)
{
	if (!jd_cursor_left(rows))
		return false;

	uint64_t step = jd_get_uleb(rows);

	row->offset += step >> 1;
	row->line += (uint32_t)jd_get_sleb(rows);
	row->column = jd_get_uleb(rows);
	if (step & 1) {
		row->frame = jd_get_uleb(rows);
		row->file = jd_get_uleb(rows);
	}
	return !rows->failed;
}

#endif
