/* The lines of the source files that a listing names. Each file is read once. */
#ifndef ANNOTATE_SOURCE_TEXT_H
#define ANNOTATE_SOURCE_TEXT_H

#include "support/options.h"

struct source_text {
	uint8_t *bytes;
	ARRAY(struct jd_span) lines;
};

/* Zero but for input, which gives more folders to look in and the recording's age. */
struct source_texts {
	const struct input_options *input;
	struct jd_strings paths;
	ARRAY(struct source_text) files; /* by the id of the path */
};

/* Less its indentation. Empty if it can't be had; a warning tells why, once per file. */
struct jd_span source_line(struct source_texts *texts, const char *path, uint32_t line);
void source_texts_deinit(struct source_texts *texts);

#endif
