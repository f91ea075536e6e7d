/* A blob's tables, decoded from its block so that a binary search answers for any offset. */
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
	uint32_t line;
	uint32_t parent, call_line, call_column; /* parent is a lower frame than this one */
	uint32_t depth;                          /* from 1 */
};

struct jd_code {
	struct jd_function function;
	uint32_t size;
	uint32_t line_count, op_count, inlinee_count;
	/* Offsets ascend strictly and are below size. */
	const struct jd_code_line *lines;
	const struct jd_code_op *ops;
	const struct jd_code_inlinee *inlinees;
	bool has_unwind;
	struct jd_cfi_program unwind;
	bool is_damaged;      /* a table made no sense, and was left out */
	struct jd_span block; /* its own copy, which all the above points into */
};

/*
 * One allocation, which free() releases. The block need not be trustworthy. NULL if it is no block
 * at all, or there is no memory.
 */
struct jd_code *jd_code_create(struct jd_span block, uint32_t size);

/* The row that holds at offset, or NULL. Async-signal-safe. */
const struct jd_code_line *jd_code_line_at(const struct jd_code *code, uint32_t offset);
const struct jd_code_op *jd_code_op_at(const struct jd_code *code, uint32_t offset);

#endif
