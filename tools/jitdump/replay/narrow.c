/* --focus and --guest. */
#include "analysis/profile/guest.h"
#include "analysis/profile/regroup.h"
#include "replay/collect.h"
#include "support/messages.h"

#include <regex.h>

bool keep_focus(struct jd_profile *profile, const char *text)
{
	bool *is_wanted = xcalloc(profile->functions.count + 1, sizeof(bool));
	uint64_t whole = profile->weight;
	regex_t regex;

	must(!regcomp(&regex, text, REG_EXTENDED | REG_NOSUB));
	for (uint32_t id = 0; id < profile->functions.count; id++)
		is_wanted[id] = !regexec(&regex, jd_function_name(profile, id), 0, NULL, 0);
	regfree(&regex);
	jd_profile_focus(profile, is_wanted);
	must(!profile->failed);
	free(is_wanted);
	if (!profile->samples)
		return fail(
			"no sample has a function whose name matches \"%s\"; `jitdump report --sort total` lists the names",
			text);
	notice("--focus keeps %.1f%% of the profile; shares are of that part",
	       100.0 * profile->weight / whole);
	return true;
}

void keep_guest(struct jd_profile *profile)
{
	bool has_guest = false, has_callers = false;

	for (uint32_t id = 0; id < profile->stacks.count; id++) {
		const struct jd_profile_frame *frame = jd_stack_frame(profile, id);

		has_guest |= jd_is_guest(frame);
		has_callers |= jd_stack_caller(profile, id) != JD_NONE && !frame->inline_depth;
	}
	if (!has_guest)
		warning("no sample has a function of a guest program; `jitdump record` sets what a runtime needs to name them");
	else if (!has_callers)
		warning("no sample has a caller, so time in the runtime can't go to the function that called it; record with -g");
	jd_profile_keep_guest(profile);
	must(!profile->failed);
}
