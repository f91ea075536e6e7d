/* What V8's log adds to its dump: the calls that it inlined, and why it deoptimised code. */
#ifndef READERS_SCRIPTS_V8_LOG_H
#define READERS_SCRIPTS_V8_LOG_H

#include "analysis/code/code.h"
#include "support/memory.h"

#include <stdio.h>

#define MAX_V8_LOG_SIZE (UINT64_C(2) << 30)

struct v8_function {
	const char *name, *file;
	uint32_t line, column;
	uint32_t offset; /* of the same place in its script; JD_NONE until it is known */
};

/* Optimised code. Times are in microseconds from the log's own start. */
struct v8_code {
	uint64_t time, address, size;
	uint32_t function;
	char *positions, *inlinings; /* as logged; NULL if nothing is inlined */
	ARRAY(uint32_t) inlined;     /* functions, or JD_NONE for one from before the log began */
};

struct v8_deopt {
	uint64_t time;
	uint32_t code;
	uint32_t frame; /* as in the code's tables */
	const char *kind, *reason, *file;
	uint32_t line, column;
};

struct v8_script {
	const char *file;            /* the key */
	ARRAY(uint32_t) line_starts; /* in UTF-16 units */
};

struct v8_log {
	struct jd_strings strings;
	struct jd_set scripts; /* each is read when a call in it is first placed */
	ARRAY(struct v8_function) functions;
	ARRAY(struct v8_code) codes;
	ARRAY(struct v8_deopt) deopts;
};

/* Lines that make no sense are skipped. */
void v8_log_read(struct v8_log *log, FILE *file);
void v8_log_deinit(struct v8_log *log);

/*
 * The tables that the dump has for the code, with its inline frames added. Their strings are the
 * log's. NULL if it has none, or they make no sense. read_script gives a file's bytes, or none.
 */
struct jd_code *v8_code_tables(struct v8_log *log, const struct v8_code *code,
			       const struct jd_code *dumped,
			       void (*read_script)(const char *file, struct jd_buffer *bytes));

#endif
