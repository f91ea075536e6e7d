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
	/* A query for the guest alone needs neither of these, and gets both unless it asks for the
	   third. */
	NO_NATIVE_DWARF = 8,
	NO_KERNEL_NAMES = 16,
	WITH_KERNEL_NAMES = 32,
};

/*
 * Initialises the profile, which needs jd_profile_deinit() whatever the result. As run_query(). It
 * applies the query's focus, and leaves its `guest` to keep_guest().
 */
bool collect_profile(const struct query *query, unsigned details, struct jd_profile *profile);

/* False, having said so, if no sample is left. */
bool keep_focus(struct jd_profile *profile, const char *regex);

/* jd_profile_keep_guest(), with a warning where the recording has too little for it. */
void keep_guest(struct jd_profile *profile);

/*
 * After the replay: counts the compilations of the profile's functions in its processes, sampled or
 * not, and marks each compilation, move and removal on a timeline.
 */
void add_compilations(struct machine *machine, struct time_range times, struct jd_profile *profile);

#endif
