/* --from and --to. */
#ifndef REPLAY_TIME_RANGE_H
#define REPLAY_TIME_RANGE_H

#include "base/base.h"

/* Counts from the first sample. */
struct moment {
	const char *text; /* NULL if it was not given */
	double value;     /* in nanoseconds, or as a share of the recording from 0 to 1 */
	bool is_share;
};

/* On the recording's clock. Both ends are within it. */
struct time_range {
	uint64_t start, end;
};

/* For an option whose target is a struct moment. */
const char *take_moment(char *value, void *target);

/* False, having said why, if nothing of the whole lies between the two. */
bool choose_time_range(struct moment from, struct moment to, struct time_range whole,
		       const char *name, struct time_range *range);

static inline bool is_in_range(struct time_range range, uint64_t time)
{
	return time >= range.start && time <= range.end;
}

#endif
