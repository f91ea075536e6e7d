/*
 * Finds each function of BEFORE in AFTER, though files have moved and lines have shifted. Only
 * sampled functions are known, so either side may lack any. A name that each side has once in a
 * file is a sure pair. Those pairs tell how far the lines around them have shifted, and that tells
 * namesakes such as anonymous functions apart.
 */
#include "commands/diff/diff.h"

#include "format/symbol.h"

/* More namesakes than this are left over by chance, as each run samples other rare ones. */
#define FEW 2

/* The entries that have one name in one file. With no file, those that have the name anywhere. */
struct namesakes {
	const char *name, *file;
	ARRAY(struct entry *) sides[SIDES];
};

struct file {
	const char *path;
	bool is_in[SIDES];
	const char *new_path; /* in AFTER, of a file that only BEFORE has */
	uint64_t best_likeness;
	ARRAY(const struct change *) sure_pairs;
};

struct matcher {
	struct comparison *comparison;
	struct jd_set files;
};

static struct file *file_at(struct matcher *matcher, const char *path)
{
	return set_get(&matcher->files, &path);
}

static const char *path_in_after(struct matcher *matcher, const char *path)
{
	const char *new_path = file_at(matcher, path)->new_path;

	return new_path ? new_path : path;
}

static struct jd_set group_namesakes(struct matcher *matcher, bool by_file)
{
	struct jd_set groups = JD_SET(const char *[2], struct namesakes);

	for (enum side side = 0; side < SIDES; side++) {
		for (uint32_t id = 0; id < matcher->comparison->entries[side].count; id++) {
			struct entry *entry = entry_at(matcher->comparison, side, id);
			const char *key[] = { entry->name,
					      by_file ? path_in_after(matcher, entry->file)
						      : NULL };
			struct namesakes *group = set_get(&groups, key);

			*PUSH(group->sides[side]) = entry;
		}
	}
	return groups;
}

static void free_groups(struct jd_set *groups)
{
	for (uint32_t id = 0; id < groups->count; id++) {
		free(((struct namesakes *)jd_set_item(groups, id))->sides[BEFORE].items);
		free(((struct namesakes *)jd_set_item(groups, id))->sides[AFTER].items);
	}
	jd_set_deinit(groups);
}

static bool is_single_pair(const struct namesakes *group)
{
	return group->sides[BEFORE].count == 1 && group->sides[AFTER].count == 1;
}

static bool has_name(const struct namesakes *group)
{
	return strcmp(group->name, JD_ANONYMOUS_NAME) != 0;
}

static uint64_t common_end(const char *a, const char *b)
{
	size_t left = strlen(a), right = strlen(b), length = 0;

	while (length < jd_min(left, right) && a[left - length - 1] == b[right - length - 1])
		length++;
	return length;
}

/* A file that is gone has become the new one with most of its functions, or with the likest path.
 */
static void follow_files(struct matcher *matcher, const struct jd_set *by_name)
{
	struct votes {
		const char *from, *to;
		uint64_t count;
	};
	const size_t most_namesakes = 8;
	struct jd_set votes = JD_SET(const char *[2], struct votes);

	for (uint32_t id = 0; id < by_name->count; id++) {
		const struct namesakes *group = jd_set_item(by_name, id);
		size_t olds = group->sides[BEFORE].count, news = group->sides[AFTER].count;

		for (size_t i = 0; i < olds * news; i++) {
			const char *key[] = { group->sides[BEFORE].items[i % olds]->file,
					      group->sides[AFTER].items[i / olds]->file };
			struct file *old = file_at(matcher, key[0]);
			bool has_same_name = !strcmp(lbasename(key[0]), lbasename(key[1]));

			if (old->is_in[AFTER] || file_at(matcher, key[1])->is_in[BEFORE] ||
			    (!has_same_name && (!has_name(group) || olds + news > most_namesakes)))
				continue;

			uint64_t count = ++((struct votes *)set_get(&votes, key))->count;
			uint64_t likeness =
				(has_same_name ? common_end(key[0], key[1]) << 32 : 0) + count;

			old->new_path = likeness > old->best_likeness ? key[1] : old->new_path;
			old->best_likeness = jd_max(old->best_likeness, likeness);
		}
	}
	jd_set_deinit(&votes);
}

static const struct change *pair(struct matcher *matcher, struct entry *before, struct entry *after)
{
	struct change *change = &matcher->comparison->changes[matcher->comparison->count++];

	*change = (struct change){ .sides = { before, after } };
	if (before)
		before->change = change;
	if (after)
		after->change = change;
	return change;
}

/* Minified code has all on one line, so that its columns shift instead. */
static int64_t position_of(const struct entry *entry)
{
	return (int64_t)entry->line << 24 | jd_min(entry->column, (1u << 24) - 1);
}

static int64_t shift_of(const struct change *sure)
{
	if (!sure)
		return 0;
	if (!sure->sides[BEFORE]->column || !sure->sides[AFTER]->column)
		return ((int64_t)sure->sides[AFTER]->line - sure->sides[BEFORE]->line) * (1 << 24);
	return position_of(sure->sides[AFTER]) - position_of(sure->sides[BEFORE]);
}

/* The shifts of the sure pairs just above and just below it, the lesser first. Its own is between.
 */
static void expected_shifts(const struct file *file, const struct entry *entry, int64_t *shifts)
{
	const struct change *above = NULL, *below = NULL;

	FOR_EACH(sure, file->sure_pairs) {
		int64_t at = position_of((*sure)->sides[BEFORE]);

		if (at <= position_of(entry) && (!above || at > position_of(above->sides[BEFORE])))
			above = *sure;
		if (at > position_of(entry) && (!below || at < position_of(below->sides[BEFORE])))
			below = *sure;
	}
	shifts[0] = jd_min(shift_of(above), shift_of(below ? below : above));
	shifts[1] = jd_max(shift_of(above), shift_of(below ? below : above));
}

enum tolerance { SAME_SHIFT, SAME_LINE_SHIFT, SHIFT_BETWEEN, TOLERANCES };

static bool is_expected(int64_t shift, const int64_t *shifts, enum tolerance tolerance)
{
	const int64_t slack = tolerance == SAME_SHIFT ? 0 : 1 << 6;

	if (tolerance == SHIFT_BETWEEN)
		return shift >= shifts[0] - slack && shift <= shifts[1] + slack;
	return llabs(shift - shifts[0]) <= slack || llabs(shift - shifts[1]) <= slack;
}

static void pair_by_shift(struct matcher *matcher, const struct namesakes *group,
			  enum tolerance tolerance)
{
	FOR_EACH(before, group->sides[BEFORE]) {
		int64_t shifts[2];

		if ((*before)->change)
			continue;
		expected_shifts(file_at(matcher, group->file), *before, shifts);
		FOR_EACH(after, group->sides[AFTER]) {
			if (!(*before)->change && !(*after)->change &&
			    is_expected(position_of(*after) - position_of(*before), shifts,
					tolerance))
				pair(matcher, *before, *after);
		}
	}
}

static int compare_positions(const void *first, const void *second)
{
	return jd_compare(position_of(*(struct entry *const *)first),
			  position_of(*(struct entry *const *)second));
}

/* With as many left on each side, they are in the same order. */
static void pair_the_rest_in_order(struct matcher *matcher, struct namesakes *group)
{
	size_t all = group->sides[BEFORE].count;

	for (enum side side = 0; side < SIDES; side++) {
		size_t kept = 0;

		FOR_EACH(entry, group->sides[side]) {
			if (!(*entry)->change)
				group->sides[side].items[kept++] = *entry;
		}
		group->sides[side].count = kept;
		if (kept)
			qsort(group->sides[side].items, kept, sizeof(struct entry *),
			      compare_positions);
	}

	size_t left = group->sides[BEFORE].count;

	for (size_t i = 0;
	     left == group->sides[AFTER].count && (left <= FEW || left == all) && i < left; i++)
		pair(matcher, group->sides[BEFORE].items[i], group->sides[AFTER].items[i]);
}

static void pair_within_files(struct matcher *matcher)
{
	struct jd_set groups = group_namesakes(matcher, true);

	for (uint32_t id = 0; id < groups.count; id++) {
		const struct namesakes *group = jd_set_item(&groups, id);
		struct file *file = file_at(matcher, group->file);

		if (is_single_pair(group) && has_name(group))
			*PUSH(file->sure_pairs) = pair(matcher, group->sides[BEFORE].items[0],
						       group->sides[AFTER].items[0]);
	}
	for (uint32_t id = 0; id < groups.count; id++) {
		for (enum tolerance tolerance = 0; tolerance < TOLERANCES; tolerance++)
			pair_by_shift(matcher, jd_set_item(&groups, id), tolerance);
		pair_the_rest_in_order(matcher, jd_set_item(&groups, id));
	}
	free_groups(&groups);
}

void match_entries(struct comparison *comparison)
{
	struct matcher matcher = { comparison, JD_SET(const char *, struct file) };

	comparison->changes =
		xcalloc(comparison->entries[BEFORE].count + comparison->entries[AFTER].count + 1,
			sizeof(struct change));
	for (enum side side = 0; side < SIDES; side++) {
		for (uint32_t id = 0; id < comparison->entries[side].count; id++)
			file_at(&matcher, entry_at(comparison, side, id)->file)->is_in[side] = true;
	}

	struct jd_set by_name = group_namesakes(&matcher, false);

	follow_files(&matcher, &by_name);
	pair_within_files(&matcher);
	for (uint32_t id = 0; id < by_name.count; id++) {
		const struct namesakes *group = jd_set_item(&by_name, id);

		/* It has moved to another file. */
		if (is_single_pair(group) && has_name(group) &&
		    !group->sides[BEFORE].items[0]->change)
			pair(&matcher, group->sides[BEFORE].items[0], group->sides[AFTER].items[0]);
		for (enum side side = 0; side < SIDES; side++) {
			FOR_EACH(entry, group->sides[side]) {
				if (!(*entry)->change)
					pair(&matcher, side == BEFORE ? *entry : NULL,
					     side == AFTER ? *entry : NULL);
			}
		}
	}
	free_groups(&by_name);
	for (uint32_t id = 0; id < matcher.files.count; id++)
		free(((struct file *)jd_set_item(&matcher.files, id))->sure_pairs.items);
	jd_set_deinit(&matcher.files);
}
