#include "analysis/profile/regroup.h"

#include <stdlib.h>

static void regroup_timeline(struct jd_profile *profile, uint32_t thread, const uint32_t *chosen)
{
	struct jd_buffer *timeline = &jd_profile_thread(profile, thread)->samples;
	struct jd_profile_sample *samples = (struct jd_profile_sample *)timeline->data;
	size_t kept = 0;

	for (size_t i = 0; i < timeline->size / sizeof(*samples); i++) {
		struct jd_group_key key = { thread, samples[i].stack };
		uint32_t stack = chosen[jd_set_find(&profile->groups, &key)];

		samples[i].stack = stack;
		if (stack != JD_NONE)
			samples[kept++] = samples[i];
	}
	timeline->size = kept * sizeof(*samples);
}

static void count_again(struct jd_profile *profile, const uint32_t *chosen)
{
	struct jd_set old = profile->groups;

	profile->groups = JD_SET(struct jd_group_key, struct jd_sample_group);
	profile->amounts.size = 0;
	profile->samples = profile->weight = 0;
	for (uint32_t id = 0; id < profile->stacks.count; id++)
		jd_profile_stack(profile, id)->amount = 0;
	for (uint32_t id = 0; id < profile->threads.count; id++)
		jd_profile_thread(profile, id)->amount = (struct jd_amount){ 0 };
	for (uint32_t id = 0; id < old.count; id++) {
		struct jd_sample_group group = *(struct jd_sample_group *)jd_set_item(&old, id);

		group.key.stack = chosen[id];
		if (chosen[id] != JD_NONE)
			jd_profile_add_group(profile, group);
	}
	jd_set_deinit(&old);
}

void jd_profile_regroup(struct jd_profile *profile, jd_group_chooser *choose, void *context,
			struct jd_set *new_stacks)
{
	uint32_t *chosen = calloc(profile->groups.count + 1, sizeof(*chosen));

	profile->failed |= !chosen;
	for (uint32_t id = 0; id < profile->groups.count && !profile->failed; id++)
		chosen[id] = choose(context, jd_profile_group(profile, id));
	if (new_stacks) {
		jd_set_deinit(&profile->stacks);
		profile->stacks = *new_stacks;
	}
	for (uint32_t id = 0; id < profile->threads.count && !profile->failed; id++)
		regroup_timeline(profile, id, chosen);
	if (!profile->failed)
		count_again(profile, chosen);
	free(chosen);
}

static uint32_t keep_if_marked(void *is_marked, const struct jd_sample_group *group)
{
	return ((const bool *)is_marked)[group->key.stack] ? group->key.stack : JD_NONE;
}

void jd_profile_focus(struct jd_profile *profile, const bool *is_wanted)
{
	bool *has_wanted = calloc(profile->stacks.count + 1, sizeof(*has_wanted));

	profile->failed |= !has_wanted;
	for (uint32_t id = 0; has_wanted && id < profile->stacks.count; id++) {
		uint32_t caller = jd_stack_caller(profile, id);

		has_wanted[id] = is_wanted[jd_stack_frame(profile, id)->function] ||
				 (caller != JD_NONE && has_wanted[caller]);
	}
	jd_profile_regroup(profile, keep_if_marked, has_wanted, NULL);
	free(has_wanted);
}
