/* From the ring to the profile model. The caller holds the profiler's lock. */
#ifndef JD_SAMPLER_SNAPSHOT_H
#define JD_SAMPLER_SNAPSHOT_H

#include "analysis/profile/profile.h"

#define JD_ALL_SCOPES UINT64_MAX

/* scopes has a bit for each scope whose samples are wanted. Check profile->failed. */
void jd_snapshot(struct jd_profile *profile, uint64_t scopes, bool with_timeline);

#endif
