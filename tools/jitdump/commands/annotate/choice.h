/* Which function the user means, and which sampled code holds it. */
#ifndef ANNOTATE_CHOICE_H
#define ANNOTATE_CHOICE_H

#include "commands/annotate/hits.h"
#include "support/options.h"
#include "analysis/profile/profile.h"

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
bool choose_function(struct hits *hits, const struct query *query, const char *wanted,
		     struct choice *choice);

/* For a function of a profile of the same query. It has no parts unless it had samples in JIT code,
 * and no label. */
void choose_profiled_function(const struct hits *hits, const struct query *query,
			      const struct jd_profile *profile, uint32_t function,
			      struct choice *choice);
void choice_deinit(struct choice *choice);

#endif
