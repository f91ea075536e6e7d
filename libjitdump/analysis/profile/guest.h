/* The guest program's part of a profile, by the roles of its frames and threads. */
#ifndef JD_ANALYSIS_PROFILE_GUEST_H
#define JD_ANALYSIS_PROFILE_GUEST_H

#include "analysis/profile/profile.h"

#define JD_INTERPRETED_NAME "[interpreted code]"
#define JD_INTERPRETER_TIER "Interpreter"

static inline bool jd_is_guest(const struct jd_profile_frame *frame)
{
	return frame->role == JD_ROLE_GUEST || frame->role == JD_ROLE_UNNAMED_GUEST;
}

/* What a thread was doing in these samples. An interpreter of either kind is JD_ROLE_INTERPRETER.
 */
enum jd_role jd_activity_of(const struct jd_profile *profile, struct jd_group_key group);

/*
 * Leaves only the guest's frames, and "[off CPU]". Other code counts as its nearest guest caller's.
 * Samples that have none get a frame such as "[gc]", whose role says what they were.
 */
void jd_profile_keep_guest(struct jd_profile *profile);

#endif
