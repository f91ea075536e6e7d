/* Which function the user means, and which sampled code holds it. */
#ifndef ANNOTATE_CHOICE_H
#define ANNOTATE_CHOICE_H

#include "commands/annotate/hits.h"
#include "support/options.h"

/* The function's part of one compilation: its own code, with all that is inlined into it. */
struct part {
	const struct sampled_code *sampled;
	bool *has_frame; /* for each frame of the code */
	uint64_t weight, samples;
};

struct choice {
	char *label;              /* "name (file:line)", printable */
	ARRAY(struct part) parts; /* hottest first */
	uint64_t weight, samples;
};

/* False, having said why and what to ask for instead. */
bool choose_function(const struct hits *hits, const struct query *query, const char *wanted,
		     struct choice *choice);
void choice_deinit(struct choice *choice);

/* Lists the first limit parts. total is the weight of all samples. */
void print_listing(const struct choice *choice, const struct sources *sources, bool no_inline,
		   size_t limit, uint64_t total);

struct source_text {
	char *bytes;
	ARRAY(const char *) lines;
};

/* Zero but for sources, which have the texts from source maps and the folders to look in. */
struct source_texts {
	const struct sources *sources;
	struct jd_strings paths;
	ARRAY(struct source_text) files; /* by the id of the path */
};

/* Less its indentation. Empty if it can't be had; a warning tells why, once per file. */
const char *source_line(struct source_texts *texts, const char *path, uint32_t line);
void source_texts_deinit(struct source_texts *texts);

#endif
