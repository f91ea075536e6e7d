/* Where a profile's time went: to the guest's code, the runtime, its compiler, and so on. */
#ifndef REPLAY_ACTIVITIES_H
#define REPLAY_ACTIVITIES_H

#include "analysis/profile/profile.h"
#include "support/memory.h"

struct tier_weight {
	const char *tier;
	uint64_t weight;
};

struct activities {
	uint64_t weights[JD_ROLE_COUNT]; /* an interpreter's counts as the guest's */
	ARRAY(struct tier_weight) tiers; /* of the guest's, heaviest first */
	bool wants_guest_view; /* the guest's functions are hard to find among the others */
};

/* NULL for the roles that count as another. The first names are for JSON, the second for people. */
extern const char *const activity_keys[JD_ROLE_COUNT], *const activity_names[JD_ROLE_COUNT];

/* A role that has a name, and for the guest's code its tier too. Else the tier is NULL. */
enum jd_role activity_and_tier(const struct jd_profile *profile, struct jd_group_key group,
			       const char **tier);

/* Before keep_guest(). free() the tiers' items afterwards. */
struct activities count_activities(const struct jd_profile *profile);

/* "guest code 60.0% (Optimized 50.0%, Baseline 10.0%), runtime 40.0%" */
void put_activities(struct jd_buffer *text, const struct activities *activities);

#endif
