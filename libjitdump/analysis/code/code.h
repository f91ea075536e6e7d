/*
 * A blob's tables, in a form in which a binary search answers for any offset. They are decoded from
 * our block, or built row by row from whatever else describes the code.
 */
#ifndef JD_CODE_CODE_H
#define JD_CODE_CODE_H

#include "format/block.h"

/* Strings are never NULL, and files are resolved: empty means unknown. */

struct jd_code_line {
	uint32_t offset, line, column;
	uint32_t frame; /* 0, or 1 + an index into inlinees */
	const char *file;
};

struct jd_code_op {
	uint32_t offset, bytecode_offset;
	const char *text;
};

struct jd_code_inlinee {
	const char *name, *file, *call_file;
	uint64_t owner;
	uint32_t line, column;
	uint32_t parent, call_line, call_column; /* parent is a lower frame than this one */
	uint32_t depth;                          /* from 1 */
};

struct jd_code {
	struct jd_function function;
	uint32_t size;
	uint32_t line_count, op_count, inlinee_count;
	/* Offsets ascend strictly and are below size. */
	struct jd_code_line *lines;
	struct jd_code_op *ops;
	struct jd_code_inlinee *inlinees;
	bool has_unwind;
	struct jd_cfi_program unwind;
	bool is_damaged; /* a table made no sense, and was left out */
	struct jd_span
		block; /* the copy that its strings lie in; empty if it was built from rows */
};

struct jd_row_counts {
	size_t inlinees, lines, ops;
	size_t bytes; /* for a copy of a block */
};

/*
 * Empty tables with room for so many rows, in one allocation that free() releases. The strings of
 * the function and the rows stay the caller's, and must outlive it. NULL when out of memory.
 */
struct jd_code *jd_code_allocate(const struct jd_function *function, uint32_t size,
				 struct jd_row_counts room);

/*
 * Each appends a row, and returns false if the row makes no sense. Inlinees come before the lines
 * that name them, and get their depth here. Of several rows at one offset the last holds, and rows
 * past the end of the code are dropped.
 */
bool jd_code_add_inlinee(struct jd_code *code, struct jd_code_inlinee inlinee);
bool jd_code_add_line(struct jd_code *code, struct jd_code_line line);
bool jd_code_add_op(struct jd_code *code, struct jd_code_op op);

/*
 * The tables of a block, with their own copy of its bytes. The block need not be trustworthy. NULL
 * if it is no block at all, or there is no memory. The second is for a block that is already open.
 */
struct jd_code *jd_code_create(struct jd_span bytes, uint32_t size);
struct jd_code *jd_code_decode(const struct jd_block *block, struct jd_span bytes, uint32_t size);

/* Appends a block from which jd_code_create() gives these tables again. */
void jd_put_code(struct jd_buffer *out, const struct jd_code *code);

/* The row that holds at offset, or NULL. Async-signal-safe. */
const struct jd_code_line *jd_code_line_at(const struct jd_code *code, uint32_t offset);
const struct jd_code_op *jd_code_op_at(const struct jd_code *code, uint32_t offset);

#endif
