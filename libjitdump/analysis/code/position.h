/* The logical frames at one offset of a blob, innermost inlined call first. Async-signal-safe. */
#ifndef JD_CODE_POSITION_H
#define JD_CODE_POSITION_H

#include "analysis/code/code.h"

struct jd_position {
	uint32_t frame; /* 0 is the blob's own function */
	uint32_t line, column;
	const char *file;
};

static inline uint32_t jd_frame_depth(const struct jd_code *code, uint32_t frame)
{
	return frame ? code->inlinees[frame - 1].depth : 0;
}

/* The innermost frame at an offset. */
static inline uint32_t jd_frame_at(const struct jd_code *code, uint32_t offset)
{
	const struct jd_code_line *row = jd_code_line_at(code, offset);

	return row ? row->frame : 0;
}

/* An inlined function has the tier of the blob that it is in. */
static inline struct jd_function jd_frame_function(const struct jd_code *code, uint32_t frame)
{
	if (!frame)
		return code->function;

	const struct jd_code_inlinee *inlinee = &code->inlinees[frame - 1];

	return (struct jd_function){ inlinee->name, code->function.tier, inlinee->file,
				     inlinee->line, inlinee->column,     inlinee->owner };
}

/* row is from jd_code_line_at(). With none, the line is unknown. */
static inline struct jd_position jd_position_of(const struct jd_code *code,
						const struct jd_code_line *row)
{
	if (!row)
		return (struct jd_position){ .file = code->function.file };
	return (struct jd_position){ row->frame, row->line, row->column, row->file };
}

/* Moves to the call in the frame's caller. False at the blob's own function. */
static inline bool jd_position_to_caller(const struct jd_code *code, struct jd_position *position)
{
	if (!position->frame)
		return false;

	const struct jd_code_inlinee *inlinee = &code->inlinees[position->frame - 1];

	*position = (struct jd_position){ inlinee->parent, inlinee->call_line, inlinee->call_column,
					  inlinee->call_file };
	return true;
}

#endif
