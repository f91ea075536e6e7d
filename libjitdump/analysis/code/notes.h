/* What a JIT says besides its blobs: where it interprets, what its handles mean, and its events. */
#ifndef JD_ANALYSIS_CODE_NOTES_H
#define JD_ANALYSIS_CODE_NOTES_H

#include "analysis/code/code.h"

struct jd_interpreter {
	uint64_t address, size;
	int32_t handle_offset; /* 0 if the range is an interpreter no more */
	int32_t position_offset;
	uint32_t position_register;
};

struct jd_handle {
	uint64_t handle, first_position;
	uint32_t position_count;
	struct jd_span
		block; /* for code of size position_count + 1; empty if the handle was removed */
};

struct jd_event {
	uint64_t pc;
	const char *kind, *reason;
	/* With no pc, these say where it happened. With a pc and a line, so does frame. */
	const char *function, *file;
	uint32_t line, column;
	uint32_t frame; /* of the blob at pc */
};

/* Each takes a section's payload, and points into it. False if it is damaged. */
bool jd_read_interpreter(struct jd_span payload, struct jd_interpreter *interpreter);
bool jd_read_handle(struct jd_span payload, struct jd_handle *handle);
bool jd_read_event(struct jd_span payload, struct jd_event *event);

void jd_put_event(struct jd_buffer *out, const struct jd_event *event);

#endif
