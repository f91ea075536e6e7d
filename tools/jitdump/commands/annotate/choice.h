/* Which function the user means, and which sampled code holds it. */
#ifndef ANNOTATE_CHOICE_H
#define ANNOTATE_CHOICE_H

#include "commands/annotate/hits.h"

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

static inline uint32_t frame_at(const struct jd_code *code, uint32_t offset)
{
	const struct jd_code_line *row = jd_code_line_at(code, offset);

	return row ? row->frame : 0;
}

#endif
