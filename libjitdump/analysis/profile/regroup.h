/* Changes a finished profile into a narrower view of it. Running out of memory sets `failed`. */
#ifndef JD_ANALYSIS_PROFILE_REGROUP_H
#define JD_ANALYSIS_PROFILE_REGROUP_H

#include "analysis/profile/profile.h"

/* Returns the group's new stack, or JD_NONE to leave its samples out. */
typedef uint32_t jd_group_chooser(void *context, const struct jd_sample_group *group);

/*
 * The chooser sees the profile as it was. With new_stacks, the stacks that it returns are in that
 * set, which then takes the place of the profile's own.
 */
void jd_profile_regroup(struct jd_profile *profile, jd_group_chooser *choose, void *context,
			struct jd_set *new_stacks);

/* Keeps the samples that have a frame of a wanted function. is_wanted has an entry for each. */
void jd_profile_focus(struct jd_profile *profile, const bool *is_wanted);

#endif
