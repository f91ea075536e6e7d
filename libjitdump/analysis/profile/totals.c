#include "analysis/profile/totals.h"

#include "analysis/profile/branches.h"

struct tally {
	struct jd_row row;
	uint32_t open;  /* how often it is on the path from the root to the visited stack */
	uint32_t whole; /* of a part: the row that it is a part of */
};

struct counter {
	const struct jd_profile *profile;
	struct jd_set rows, parts; /* of struct tally; a part is a row in one tier */
	uint32_t *part_of_frame;
	struct jd_branch *branches;
};

static struct jd_row_key key_of(const struct jd_profile_frame *frame, enum jd_grouping grouping)
{
	switch (grouping) {
	case JD_BY_FUNCTION:
		return (struct jd_row_key){ .function = frame->function };
	case JD_BY_TIER:
		return (struct jd_row_key){ .tier = frame->tier };
	case JD_BY_LINE:
		return (struct jd_row_key){ frame->function, frame->file, frame->line, 0, 0 };
	default:
		return (struct jd_row_key){ .opcode = frame->opcode };
	}
}

static bool group_frames(struct counter *counter, enum jd_grouping grouping)
{
	for (uint32_t id = 0; id < counter->profile->frames.count; id++) {
		const struct jd_profile_frame *frame = jd_profile_frame(counter->profile, id);
		struct jd_row_key key = key_of(frame, grouping);
		uint32_t row = jd_set_add(&counter->rows, &key);

		key.tier = frame->tier;

		uint32_t part = jd_set_add(&counter->parts, &key);

		if (row == JD_NONE || part == JD_NONE)
			return false;
		((struct tally *)jd_set_item(&counter->parts, part))->whole = row;
		counter->part_of_frame[id] = part;
	}
	return true;
}

/* Only a row's outermost appearance adds to its total. */
static void cross(struct counter *counter, uint32_t id, bool entering)
{
	const struct jd_profile_stack *stack = jd_profile_stack(counter->profile, id);
	struct tally *part = jd_set_item(&counter->parts, counter->part_of_frame[stack->key.frame]);
	struct tally *tallies[] = { part, jd_set_item(&counter->rows, part->whole) };

	for (size_t i = 0; i < JD_COUNT(tallies); i++) {
		if (!entering) {
			tallies[i]->open--;
			continue;
		}
		jd_add_amount(&tallies[i]->row.self, jd_stack_amount(counter->profile, id));
		if (!tallies[i]->open++)
			jd_add_amount(&tallies[i]->row.total,
				      jd_branch_total(&counter->branches[id]));
	}
}

static void visit_stacks(struct counter *counter)
{
	for (uint32_t id = counter->branches[counter->profile->stacks.count].first_callee;
	     id != JD_NONE;) {
		cross(counter, id, true);

		uint32_t next = counter->branches[id].first_callee;

		while (next == JD_NONE && id != JD_NONE) {
			cross(counter, id, false);
			next = counter->branches[id].next_sibling;
			id = jd_profile_stack(counter->profile, id)->key.prefix;
		}
		id = next;
	}
}

static int compare_rows(const void *first, const void *second, void *profile)
{
	const struct jd_row *a = first, *b = second;

	if (a->self.weight != b->self.weight)
		return jd_compare(b->self.weight, a->self.weight);
	if (a->total.weight != b->total.weight)
		return jd_compare(b->total.weight, a->total.weight);

	const struct jd_function_key *f = &jd_profile_function(profile, a->key.function)->key;
	const struct jd_function_key *g = &jd_profile_function(profile, b->key.function)->key;
	const int orders[] = {
		jd_compare_strings(profile, f->name, g->name),
		jd_compare_strings(profile, f->file, g->file),
		jd_compare_strings(profile, f->module, g->module),
		jd_compare(f->line, g->line),
		jd_compare(f->column, g->column),
		jd_compare_strings(profile, a->key.file, b->key.file),
		jd_compare(a->key.line, b->key.line),
		jd_compare_strings(profile, a->key.opcode, b->key.opcode),
		jd_compare_strings(profile, a->key.tier, b->key.tier),
	};

	for (size_t i = 0; i < JD_COUNT(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return 0;
}

static int compare_parts(const void *first, const void *second, void *profile)
{
	const struct tally *a = first, *b = second;

	return a->whole != b->whole ? jd_compare(a->whole, b->whole)
				    : compare_rows(&a->row, &b->row, profile);
}

/* Sorting spoils the set of parts for lookups. */
static void gather(struct counter *counter, struct jd_totals *totals)
{
	void *profile = (void *)counter->profile;
	struct tally *parts = jd_set_item(&counter->parts, 0);
	uint32_t previous = JD_NONE;

	qsort_r(parts, counter->parts.count, sizeof(*parts), compare_parts, profile);
	for (uint32_t i = 0; i < counter->parts.count; i++) {
		if (!parts[i].row.total.samples)
			continue;
		if (!totals->count || parts[i].whole != previous) {
			previous = parts[i].whole;
			totals->rows[totals->count] =
				((struct tally *)jd_set_item(&counter->rows, previous))->row;
			totals->rows[totals->count++].tiers = &totals->parts[i];
		}

		struct jd_row *row = &totals->rows[totals->count - 1];

		totals->parts[row->tiers - totals->parts + row->tier_count++] = parts[i].row;
	}
	qsort_r(totals->rows, totals->count, sizeof(*totals->rows), compare_rows, profile);
}

static bool count(struct counter *counter, enum jd_grouping grouping, struct jd_totals *totals)
{
	if (!counter->part_of_frame || !counter->branches || !group_frames(counter, grouping))
		return false;
	totals->rows = calloc(counter->rows.count, sizeof(*totals->rows));
	totals->parts = calloc(counter->parts.count, sizeof(*totals->parts));
	if (!totals->rows || !totals->parts)
		return false;
	visit_stacks(counter);
	gather(counter, totals);
	return true;
}

int jd_totals_init(struct jd_totals *totals, const struct jd_profile *profile,
		   enum jd_grouping grouping)
{
	*totals = (struct jd_totals){ 0 };
	if (!profile->stacks.count)
		return 0;

	struct counter counter = {
		.profile = profile,
		.rows = JD_SET(struct jd_row_key, struct tally),
		.parts = JD_SET(struct jd_row_key, struct tally),
		.part_of_frame = calloc(profile->frames.count, sizeof(uint32_t)),
		.branches = jd_link_branches(profile),
	};
	bool good = count(&counter, grouping, totals);

	jd_set_deinit(&counter.rows);
	jd_set_deinit(&counter.parts);
	free(counter.part_of_frame);
	free(counter.branches);
	if (!good)
		jd_totals_deinit(totals);
	return good ? 0 : -ENOMEM;
}

void jd_totals_deinit(struct jd_totals *totals)
{
	free(totals->rows);
	free(totals->parts);
	*totals = (struct jd_totals){ 0 };
}
