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
	WITH_COMPILATIONS = 64, /* each one, with how it ended */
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

/* The rest is for the files of this folder, after the replay. */
struct history_request {
	struct time_range times;
	bool wants_compilations;
	const struct jd_set *hits; /* of struct load_hits */
};

struct load_hits {
	const struct source *source;
	uint64_t load;
	struct jd_amount amount;
};

/*
 * Counts the compilations of the profile's functions in its processes, sampled or not, adds their
 * events, and marks each compilation, move, removal and event on a timeline.
 */
void add_compilations(struct machine *machine, const struct history_request *request,
		      struct jd_profile *profile);

/* Of one dump. is_compilation has an entry for each of its loads, or is NULL for no compilations.
 */
void add_history(const struct process *process, struct source *source,
		 const struct history_request *request, const bool *is_compilation, uint32_t thread,
		 struct jd_profile *profile);

#endif
