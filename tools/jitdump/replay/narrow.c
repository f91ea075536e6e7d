/* --focus and --guest. */
#include "analysis/profile/guest.h"
#include "analysis/profile/regroup.h"
#include "replay/collect.h"
#include "support/messages.h"

#include <regex.h>
#include <stddef.h>

/* Keeps the events or compilations whose frame, at this offset in each, is marked. */
static void keep_history(struct jd_buffer *items, size_t size, size_t frame_offset,
			 const bool *is_kept)
{
	size_t kept = 0;

	for (size_t at = 0; at < items->size; at += size) {
		uint32_t frame;

		memcpy(&frame, items->data + at + frame_offset, sizeof(frame));
		if (frame != JD_NONE && is_kept[frame]) {
			memmove(items->data + kept, items->data + at, size);
			kept += size;
		}
	}
	items->size = kept;
}

/* With no list of functions, the guest's. */
static void narrow_history(struct jd_profile *profile, const bool *is_wanted)
{
	bool *is_kept = xcalloc(profile->frames.count + 1, sizeof(bool));

	for (uint32_t id = 0; id < profile->frames.count; id++)
		is_kept[id] = is_wanted ? is_wanted[jd_profile_frame(profile, id)->function]
					: jd_is_guest(jd_profile_frame(profile, id));
	keep_history(&profile->events, sizeof(struct jd_profile_event),
		     offsetof(struct jd_profile_event, frame), is_kept);
	keep_history(&profile->compilations, sizeof(struct jd_profile_compilation),
		     offsetof(struct jd_profile_compilation, frame), is_kept);
	free(is_kept);
}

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
	narrow_history(profile, is_wanted);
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
	narrow_history(profile, NULL);
	jd_profile_keep_guest(profile);
	must(!profile->failed);
}
