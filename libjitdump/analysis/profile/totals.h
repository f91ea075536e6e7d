/* Self and total time per function, tier, source line, opcode, module, thread or process. */
#ifndef JD_PROFILE_TOTALS_H
#define JD_PROFILE_TOTALS_H

#include "analysis/profile/profile.h"

enum jd_grouping {
	JD_BY_FUNCTION,
	JD_BY_TIER,
	JD_BY_LINE,
	JD_BY_OPCODE,
	JD_BY_MODULE,
	JD_BY_THREAD,
	JD_BY_PROCESS,
};

/*
 * What the grouping does not tell apart is 0. A line's key has its function too, and a column in
 * minified code. A module is a native file, or the source file of JIT code. A process is known by
 * its first thread.
 */
struct jd_row_key {
	uint32_t function, file, line, opcode, tier, column, thread;
};

/* A sample counts once towards a total, however often the row recurs in its stack. */
struct jd_row {
	struct jd_row_key key;
	struct jd_amount self, total;
	const struct jd_row *tiers; /* the row's share of each tier, in the order of rows */
	uint32_t tier_count;
};

/* Rows go by self weight, then total weight, then name: never by the order of the samples. */
struct jd_totals {
	struct jd_row *rows, *parts;
	uint32_t count;
};

/* 0 or -ENOMEM, which leaves nothing to release. It visits each stack once. */
int jd_totals_init(struct jd_totals *totals, const struct jd_profile *profile,
		   enum jd_grouping grouping);
void jd_totals_sort_by_total(struct jd_totals *totals, const struct jd_profile *profile);
void jd_totals_deinit(struct jd_totals *totals);

/* Of all the profile's compilations in this tier, sampled or not. */
uint64_t jd_bytes_of_tier(const struct jd_profile *profile, uint32_t tier);

#endif
