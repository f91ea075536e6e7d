/* Writes what the sampler has. The caller holds the profiler's lock. */
#ifndef JD_SAMPLER_OUTPUT_H
#define JD_SAMPLER_OUTPUT_H

#include "analysis/profile/profile.h"

struct jd_output {
	const char *path;  /* with its %p; empty for a report on stderr */
	unsigned number;   /* unless 0, it goes before the extension */
	const char *title; /* may be NULL */
	uint64_t scopes;
	bool is_announced; /* say on stderr where it went */
};

/* A nested scope with no samples is not written, and gives -ENODATA. */
int jd_write_output(const struct jd_output *output);

/* One line on stderr. */
JD_PRINTF(1) void jd_say(const char *format, ...);

/* Says what the profile misses, if anything. */
void jd_say_limits(void);

#define JD_ALL_SCOPES UINT64_MAX

/* scopes has a bit for each scope whose samples are wanted. Check profile->failed. */
void jd_snapshot(struct jd_profile *profile, uint64_t scopes, bool with_timeline);

#endif
