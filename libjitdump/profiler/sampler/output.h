/* Writes what the sampler has. The caller holds the profiler's lock. */
#ifndef JD_SAMPLER_OUTPUT_H
#define JD_SAMPLER_OUTPUT_H

#include "analysis/profile/profile.h"

struct jd_output {
	const char *path;   /* with its %p; empty for a report on stderr */
	unsigned number;    /* unless 0, it goes before the extension */
	const char *title;  /* may be NULL */
	const bool *scopes; /* by scope, whether its samples are wanted; NULL for all */
	bool is_of_scope;   /* it takes a name that no other process of this run has, and says which
			     */
};

/* A nested scope with no samples is not written, and gives -ENODATA. */
int jd_write_output(const struct jd_output *output);

/* One line on stderr. */
JD_PRINTF(1) void jd_say(const char *format, ...);

/* Says what the profile misses, if anything. */
void jd_say_limits(void);

extern bool jd_is_forked_child;
extern _Atomic bool jd_has_seen_code;

/* scopes is as in jd_output. Check profile->failed. */
void jd_snapshot(struct jd_profile *profile, const bool *scopes, bool with_timeline);

/* Whether a process of this run has written the file: see docs/profiler.md. */
bool jd_is_from_this_run(const char *path);

#endif
