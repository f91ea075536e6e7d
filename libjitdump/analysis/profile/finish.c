/* Turns a profile that has been collected into one that can be read. */
#include "analysis/profile/profile.h"
#include "format/symbol.h"

#include <stdlib.h>

/* A function that starts further right than this is in minified code. */
#define MINIFIED_COLUMN 120

/* Samples and markers both begin with their time. */
static void sort_by_time(struct jd_buffer *items, size_t item_size)
{
	for (size_t at = item_size; at < items->size; at += item_size) {
		if (jd_compare_first_u64(items->data + at - item_size, items->data + at) > 0) {
			qsort(items->data, items->size / item_size, item_size,
			      jd_compare_first_u64);
			return;
		}
	}
}

/* The functions that have one name on one line. */
struct namesakes {
	struct jd_function_key key; /* with no column */
	uint32_t count, last;       /* of those that have a column */
};

/* A function with a column that has this owner, so that an inlined copy can be given to it. */
struct owned {
	uint64_t owner;
	uint32_t function;
};

struct merger {
	struct jd_profile *profile;
	struct jd_set namesakes, owned;
};

static struct namesakes *namesakes_of(struct merger *merger, struct jd_function_key key)
{
	key.column = 0;

	uint32_t id = jd_set_add(&merger->namesakes, &key);

	return id == JD_NONE ? NULL : jd_set_item(&merger->namesakes, id);
}

static bool note_function(struct merger *merger, uint32_t id)
{
	const struct jd_profile_function *function = jd_profile_function(merger->profile, id);
	struct namesakes *namesakes = namesakes_of(merger, function->key);

	if (!namesakes || !function->key.column)
		return namesakes;
	namesakes->count++;
	namesakes->last = id;

	uint32_t owned = jd_set_add(&merger->owned, &function->owner);

	if (owned != JD_NONE)
		((struct owned *)jd_set_item(&merger->owned, owned))->function = id;
	return owned != JD_NONE;
}

/* The function that a frame with no column is a copy of; its own if that can't be told. */
static uint32_t original_of(struct merger *merger, const struct jd_profile_frame *frame)
{
	struct jd_profile *profile = merger->profile;
	const struct namesakes *namesakes =
		namesakes_of(merger, jd_profile_function(profile, frame->function)->key);
	uint32_t owned = frame->owner ? jd_set_find(&merger->owned, &frame->owner) : JD_NONE;

	if (owned != JD_NONE) {
		uint32_t id = ((struct owned *)jd_set_item(&merger->owned, owned))->function;

		if (namesakes_of(merger, jd_profile_function(profile, id)->key) == namesakes)
			return id;
	}
	return namesakes->count == 1 ? namesakes->last : frame->function;
}

/* A column stays only where it tells functions apart, or is needed to find one in its line. */
static bool merge_inlined_copies(struct merger *merger)
{
	struct jd_profile *profile = merger->profile;

	for (uint32_t id = 0; id < profile->functions.count; id++) {
		if (!note_function(merger, id))
			return false;
	}
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		struct jd_profile_frame *frame = jd_set_item(&profile->frames, id);

		if (!jd_profile_function(profile, frame->function)->key.column)
			frame->function = original_of(merger, frame);
	}
	for (uint32_t id = 0; id < profile->functions.count; id++) {
		struct jd_function_key *key = &jd_profile_function(profile, id)->key;

		if (namesakes_of(merger, *key)->count == 1 && key->column <= MINIFIED_COLUMN &&
		    strcmp(jd_profile_string(profile, key->name), JD_ANONYMOUS_NAME) != 0)
			key->column = 0;
	}
	return true;
}

void jd_profile_finish(struct jd_profile *profile)
{
	struct merger merger = { profile, JD_SET(struct jd_function_key, struct namesakes),
				 JD_SET(uint64_t, struct owned) };

	profile->failed = profile->failed || !merge_inlined_copies(&merger);
	jd_set_deinit(&merger.namesakes);
	jd_set_deinit(&merger.owned);
	jd_set_freeze(&profile->stacks);
	for (uint32_t id = 0; id < profile->threads.count; id++) {
		sort_by_time(&jd_profile_thread(profile, id)->samples,
			     sizeof(struct jd_profile_sample));
		sort_by_time(&jd_profile_thread(profile, id)->markers,
			     sizeof(struct jd_profile_marker));
	}
}
