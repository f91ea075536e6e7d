/* The lines of the source files that a listing names. Each file is read once. */
#ifndef COMMANDS_ANNOTATE_SOURCE_TEXT_H
#define COMMANDS_ANNOTATE_SOURCE_TEXT_H

#include "analysis/code/position.h"
#include "replay/sources.h"

struct source_text {
	char *bytes;
	ARRAY(const char *) lines;
	const char *problem; /* why it has no lines, or NULL */
	bool is_newer;       /* than the recording */
};

/* Zero but for sources, which have the texts from source maps and the folders to look in. */
struct source_texts {
	const struct sources *sources;
	struct jd_strings paths;
	ARRAY(struct source_text) files; /* by the id of the path */
};

/* Valid until the next call on texts. */
const struct source_text *source_text_at(struct source_texts *texts, const char *path);

/* Whether its line is too long to show whole. */
bool is_minified(struct source_texts *texts, struct jd_position position);

/*
 * The line less its indentation, or the part around the column if it is minified. It is printable,
 * and the caller frees it. Empty if it can't be had; a warning tells why, once per file.
 */
char *source_excerpt(struct source_texts *texts, struct jd_position position);
void source_texts_deinit(struct source_texts *texts);

#endif
