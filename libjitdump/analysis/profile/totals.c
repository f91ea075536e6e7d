#include "analysis/profile/totals.h"

#include "analysis/profile/branches.h"

/* A source line that has code further right than this is minified. */
#define LONGEST_PLAIN_LINE 250

struct first_thread {
	uint32_t pid, thread;
};

struct tally {
	struct jd_row row;
	uint32_t open;  /* how often it is on the path from the root to the visited stack */
	uint32_t whole; /* of a part: the row that it is a part of */
};

struct counter {
	const struct jd_profile *profile;
	struct jd_set rows, parts; /* of struct tally; a part is a row in one tier */
	struct jd_set long_lines, first_threads;
	uint32_t *part_of_frame;
	struct jd_branch *branches;
};

static uint64_t line_of(const struct jd_profile_frame *frame)
{
	return (uint64_t)frame->file << 32 | frame->line;
}

static bool find_long_lines(struct counter *counter)
{
	for (uint32_t id = 0; id < counter->profile->frames.count; id++) {
		const struct jd_profile_frame *frame = jd_profile_frame(counter->profile, id);

		if (frame->column > LONGEST_PLAIN_LINE && frame->category != JD_CATEGORY_NATIVE &&
		    jd_set_add(&counter->long_lines, &(uint64_t){ line_of(frame) }) == JD_NONE)
			return false;
	}
	return true;
}

static struct jd_row_key key_of(const struct counter *counter, const struct jd_profile_frame *frame,
				enum jd_grouping grouping)
{
	const struct jd_function_key *function =
		&jd_profile_function(counter->profile, frame->function)->key;
	bool is_minified =
		jd_set_find(&counter->long_lines, &(uint64_t){ line_of(frame) }) != JD_NONE;

	switch (grouping) {
	case JD_BY_FUNCTION:
		return (struct jd_row_key){ .function = frame->function };
	case JD_BY_TIER:
		return (struct jd_row_key){ .tier = frame->tier };
	case JD_BY_LINE:
		return (struct jd_row_key){ frame->function, frame->file, frame->line,
					    .column = is_minified ? frame->column : 0 };
	case JD_BY_MODULE:
		/* Rows in brackets, such as "[gc]", are in no file and stay as they are. */
		if (!function->module && frame->category > JD_CATEGORY_LABEL)
			return (struct jd_row_key){ .file = function->name };
		return (struct jd_row_key){ .file = function->module ? function->module
								     : function->file };
	default:
		return (struct jd_row_key){ .opcode = frame->opcode };
	}
}

/* Returns the part, or JD_NONE. */
static uint32_t add_part(struct counter *counter, struct jd_row_key key, uint32_t tier)
{
	uint32_t row = jd_set_add(&counter->rows, &key);

	key.tier = tier;

	uint32_t part = row == JD_NONE ? JD_NONE : jd_set_add(&counter->parts, &key);

	if (part != JD_NONE)
		((struct tally *)jd_set_item(&counter->parts, part))->whole = row;
	return part;
}

static bool group_frames(struct counter *counter, enum jd_grouping grouping)
{
	for (uint32_t id = 0; id < counter->profile->frames.count; id++) {
		const struct jd_profile_frame *frame = jd_profile_frame(counter->profile, id);

		counter->part_of_frame[id] =
			add_part(counter, key_of(counter, frame, grouping), frame->tier);
		if (counter->part_of_frame[id] == JD_NONE)
			return false;
	}
	return true;
}

static uint32_t first_thread_of(struct counter *counter, uint32_t thread)
{
	uint32_t known = counter->first_threads.count;
	uint32_t id = jd_set_add(&counter->first_threads,
				 &jd_profile_thread(counter->profile, thread)->key.pid);

	if (id == JD_NONE)
		return JD_NONE;

	struct first_thread *first = jd_set_item(&counter->first_threads, id);

	if (id == known)
		first->thread = thread;
	return first->thread;
}

/* A thread calls no other, so its total is its self. */
static bool count_threads(struct counter *counter, enum jd_grouping grouping)
{
	for (uint32_t id = 0; id < counter->profile->groups.count; id++) {
		const struct jd_sample_group *group = jd_profile_group(counter->profile, id);
		struct jd_row_key key = { .thread = grouping == JD_BY_PROCESS
							    ? first_thread_of(counter,
									      group->key.thread)
							    : group->key.thread };
		uint32_t part_id = add_part(
			counter, key, jd_stack_frame(counter->profile, group->key.stack)->tier);

		if (part_id == JD_NONE || key.thread == JD_NONE)
			return false;

		struct tally *part = jd_set_item(&counter->parts, part_id),
			     *whole = jd_set_item(&counter->rows, part->whole);

		jd_add_amount(&part->row.self, group->amount);
		jd_add_amount(&whole->row.self, group->amount);
		part->row.total = part->row.self;
		whole->row.total = whole->row.self;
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
		jd_compare(a->key.column, b->key.column),
		jd_compare(a->key.thread, b->key.thread),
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

static bool count_frames(struct counter *counter, enum jd_grouping grouping)
{
	counter->part_of_frame = calloc(counter->profile->frames.count, sizeof(uint32_t));
	counter->branches = jd_link_branches(counter->profile);
	if (!counter->part_of_frame || !counter->branches || !find_long_lines(counter) ||
	    !group_frames(counter, grouping))
		return false;
	visit_stacks(counter);
	return true;
}

static bool count(struct counter *counter, enum jd_grouping grouping, struct jd_totals *totals)
{
	if (!(grouping >= JD_BY_THREAD ? count_threads : count_frames)(counter, grouping))
		return false;
	totals->rows = calloc(counter->rows.count, sizeof(*totals->rows));
	totals->parts = calloc(counter->parts.count, sizeof(*totals->parts));
	if (!totals->rows || !totals->parts)
		return false;
	gather(counter, totals);
	return true;
}

int jd_totals_init(struct jd_totals *totals, const struct jd_profile *profile,
		   enum jd_grouping grouping)
{
	*totals = (struct jd_totals){ 0 };
	if (!profile->groups.count)
		return 0;

	struct counter counter = {
		.profile = profile,
		.rows = JD_SET(struct jd_row_key, struct tally),
		.parts = JD_SET(struct jd_row_key, struct tally),
		.long_lines = JD_SET(uint64_t, uint64_t),
		.first_threads = JD_SET(uint32_t, struct first_thread),
	};
	bool good = count(&counter, grouping, totals);

	jd_set_deinit(&counter.rows);
	jd_set_deinit(&counter.parts);
	jd_set_deinit(&counter.long_lines);
	jd_set_deinit(&counter.first_threads);
	free(counter.part_of_frame);
	free(counter.branches);
	if (!good)
		jd_totals_deinit(totals);
	return good ? 0 : -ENOMEM;
}

static int compare_totals(const void *first, const void *second, void *profile)
{
	int order = jd_compare(((const struct jd_row *)second)->total.weight,
			       ((const struct jd_row *)first)->total.weight);

	return order ? order : compare_rows(first, second, profile);
}

void jd_totals_sort_by_total(struct jd_totals *totals, const struct jd_profile *profile)
{
	if (totals->count)
		qsort_r(totals->rows, totals->count, sizeof(*totals->rows), compare_totals,
			(void *)profile);
}

void jd_totals_deinit(struct jd_totals *totals)
{
	free(totals->rows);
	free(totals->parts);
	*totals = (struct jd_totals){ 0 };
}

uint64_t jd_bytes_of_tier(const struct jd_profile *profile, uint32_t tier)
{
	const struct jd_profile_compilation *all = (const void *)profile->compilations.data;
	uint64_t bytes = 0;

	for (size_t i = 0; i < profile->compilations.size / sizeof(*all); i++)
		bytes += jd_profile_frame(profile, all[i].frame)->tier == tier ? all[i].size : 0;
	return bytes;
}
