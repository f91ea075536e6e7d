/*
 * What must be known of a recording before its events are replayed. A blob can run before its
 * dump is even opened, so the dumps are found first.
 */
#ifndef REPLAY_SURVEY_H
#define REPLAY_SURVEY_H

#include "readers/perfdata/recording.h"

/* An executable mapping of a dump, by which a runtime tells perf of it. */
struct marker {
	uint32_t pid;
	uint32_t generation; /* how many forks and execs have started under this pid before it */
	uint64_t time, order;
	char *path; /* NULL, while surveying, for such a fork or exec */
};

/* From the CPU's counter to the recording's clock. */
struct time_conversion {
	bool is_known;
	uint64_t shift, multiplier, zero, cycles, mask;
};

struct survey {
	ARRAY(struct marker) markers; /* by pid, then time */
	struct jd_set pids;           /* of the processes that were seen to start */
	struct time_conversion conversion;
	uint64_t first_time, last_time, sample_count;
	uint64_t kernel_text; /* the address of _text, or 0 */
	char *injected_image; /* one of them, if the recording has been injected */
	bool is_injected_by_perf;
};

bool survey_recording(struct survey *survey, struct recording *recording);
void survey_deinit(struct survey *survey);

/* Sets *count and returns the first. */
const struct marker *markers_of(const struct survey *survey, uint32_t pid, uint32_t generation,
				size_t *count);

/* The PID of a path that ends in jit-PID.dump, or 0. */
uint32_t pid_in_dump_name(const char *path);

#endif
