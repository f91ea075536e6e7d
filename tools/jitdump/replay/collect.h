/* From a recording to the profile model. */
#ifndef REPLAY_COLLECT_H
#define REPLAY_COLLECT_H

#include "analysis/profile/profile.h"
#include "replay/machine.h"
#include "replay/query.h"

/* What is left out makes fewer distinct frames, and so saves time and memory. */
enum detail {
	WITH_LINES = 1,
	WITH_OPS = 2,
	WITH_TIMELINE = 4, /* timed samples, and a marker for each compilation, move and removal */
	LEAVES_ONLY = 8,   /* stacks hold only the sampled frame and what is inlined in it */
};

/* Initialises the profile, which needs jd_profile_deinit() whatever the result. As run_query(). */
bool collect_profile(const struct query *query, unsigned details, struct jd_profile *profile);

/*
 * After the replay: counts the compilations of the profile's functions in its processes, sampled or
 * not, and marks each compilation, move and removal on a timeline.
 */
void add_compilations(struct machine *machine, struct jd_profile *profile);

#endif
