#include "replay/activities.h"

#include "analysis/profile/guest.h"
#include "analysis/render/table.h"

/* The runtime takes much of the time when code with no guest name of its own has this share. */
#define MUCH 0.25
/* In a line for people, less would be rounded to nothing. */
#define LEAST_SHOWN 0.0005

const char *const activity_keys[JD_ROLE_COUNT] = {
	[JD_ROLE_GUEST] = "guest",
	[JD_ROLE_RUNTIME] = "runtime",
	[JD_ROLE_COMPILER] = "compiler",
	[JD_ROLE_GC] = "gc",
	[JD_ROLE_OTHER_PROGRAM] = "other_programs",
	[JD_ROLE_KERNEL] = "kernel",
	[JD_ROLE_OFF_CPU] = "off_cpu",
};

const char *const activity_names[JD_ROLE_COUNT] = {
	[JD_ROLE_GUEST] = "guest code",
	[JD_ROLE_RUNTIME] = "runtime",
	[JD_ROLE_COMPILER] = "compiler",
	[JD_ROLE_GC] = "collector",
	[JD_ROLE_OTHER_PROGRAM] = "other programs",
	[JD_ROLE_KERNEL] = "kernel",
	[JD_ROLE_OFF_CPU] = "off CPU",
};

static void add_to_tier(struct activities *activities, const char *tier, uint64_t weight)
{
	FOR_EACH(known, activities->tiers) {
		if (!strcmp(known->tier, tier)) {
			known->weight += weight;
			return;
		}
	}
	*PUSH(activities->tiers) = (struct tier_weight){ tier, weight };
}

static int compare_tiers(const void *first, const void *second)
{
	const struct tier_weight *a = first, *b = second;

	return a->weight != b->weight ? jd_compare(b->weight, a->weight) : strcmp(a->tier, b->tier);
}

static bool has_named_guest(const struct jd_profile *profile)
{
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct jd_profile_frame *frame = jd_profile_frame(profile, id);

		if (frame->role == JD_ROLE_GUEST && frame->category != JD_CATEGORY_UNKNOWN)
			return true;
	}
	return false;
}

enum jd_role activity_and_tier(const struct jd_profile *profile, struct jd_group_key group,
			       const char **tier)
{
	enum jd_role role = jd_activity_of(profile, group);

	*tier = role == JD_ROLE_INTERPRETER ? JD_INTERPRETER_TIER
		: role == JD_ROLE_GUEST
			? jd_profile_string(profile, jd_stack_frame(profile, group.stack)->tier)
			: NULL;
	return *tier ? JD_ROLE_GUEST : role;
}

struct activities count_activities(const struct jd_profile *profile)
{
	struct activities activities = { 0 };
	uint64_t in_guest_frames = 0;

	for (uint32_t id = 0; id < profile->groups.count; id++) {
		const struct jd_sample_group *group = jd_profile_group(profile, id);
		const char *tier;
		enum jd_role role = activity_and_tier(profile, group->key, &tier);

		if (tier && jd_activity_of(profile, group->key) == JD_ROLE_GUEST)
			in_guest_frames += group->amount.weight;
		if (tier)
			add_to_tier(&activities, tier, group->amount.weight);
		activities.weights[role] += group->amount.weight;
	}
	if (activities.tiers.count)
		qsort(activities.tiers.items, activities.tiers.count, sizeof(struct tier_weight),
		      compare_tiers);

	activities.wants_guest_view =
		(double)(profile->weight - in_guest_frames) >= MUCH * (double)profile->weight &&
		has_named_guest(profile);
	return activities;
}

static void put_share(struct jd_buffer *text, const char *separator, const char *name,
		      uint64_t weight, uint64_t whole)
{
	jd_put_format(text, "%s%s ", separator, name);
	jd_put_ratio(text, 100 * (double)weight, whole, 1);
	jd_put_u8(text, '%');
}

void put_activities(struct jd_buffer *text, const struct activities *activities)
{
	uint64_t whole = 0;
	const char *separator = " (";

	for (enum jd_role role = 0; role < JD_ROLE_COUNT; role++)
		whole += activities->weights[role];

	bool has_runtime =
		activities->weights[JD_ROLE_GUEST] || activities->weights[JD_ROLE_RUNTIME];
	enum jd_role first = has_runtime || !activities->weights[JD_ROLE_OTHER_PROGRAM]
				     ? JD_ROLE_GUEST
				     : JD_ROLE_OTHER_PROGRAM;

	put_share(text, "", first == JD_ROLE_GUEST ? activity_names[first] : "native code",
		  activities->weights[first], whole);
	FOR_EACH(tier, activities->tiers) {
		if (tier > activities->tiers.items &&
		    (double)tier->weight < LEAST_SHOWN * (double)whole)
			break;
		put_share(text, separator, tier->tier, tier->weight, whole);
		separator = ", ";
	}
	jd_put_text(text, activities->tiers.count ? ")" : "");
	for (enum jd_role role = 0; role < JD_ROLE_COUNT; role++) {
		if (role != first &&
		    (double)activities->weights[role] >= LEAST_SHOWN * (double)whole)
			put_share(text, ", ", activity_names[role], activities->weights[role],
				  whole);
	}
}
