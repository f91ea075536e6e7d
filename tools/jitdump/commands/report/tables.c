#include "commands/report/report.h"

#include "analysis/profile/guest.h"
#include "analysis/render/text.h"
#include "support/memory.h"

#define NO_OP "[no op]"
#define NO_FILE "[JIT code with no file]"
#define WIDE_TERMINAL 140

struct page {
	const struct jd_profile *profile;
	enum jd_grouping grouping;
	bool is_narrow; /* each of a row's tiers gets a line */
	const char **short_paths;
	struct jd_table table;
};

/* Those whose share of its self weight is not rounded to 0%, which come first; for a row with none,
 * those of its total. */
static uint32_t tiers_to_show(const struct jd_row *row)
{
	uint32_t count = 0;

	while (count < row->tier_count &&
	       200 * (double)row->tiers[count].self.weight >= (double)row->self.weight)
		count++;
	return count;
}

static void put_tier(struct jd_buffer *text, const struct jd_profile *profile,
		     const struct jd_row *row, uint32_t index, unsigned decimals)
{
	const struct jd_row *part = &row->tiers[index];

	jd_put_text(text, jd_profile_string(profile, part->key.tier));
	if (part->self.weight == row->self.weight)
		return;
	jd_put_u8(text, ' ');
	jd_put_ratio(text, 100 * (double)part->self.weight, row->self.weight, decimals);
	jd_put_u8(text, '%');
}

static bool has_totals(enum jd_grouping grouping)
{
	return grouping != JD_BY_OPCODE && grouping < JD_BY_THREAD;
}

const char *name_of_row(const struct jd_profile *profile, enum jd_grouping grouping,
			const struct jd_row_key *key)
{
	if (grouping == JD_BY_MODULE)
		return key->file ? jd_profile_string(profile, key->file) : NO_FILE;

	const struct jd_profile_thread *thread = jd_profile_thread(profile, key->thread);

	return jd_profile_string(profile, grouping == JD_BY_THREAD && thread->name
						  ? thread->name
						  : thread->process_name);
}

static void add_thread_columns(struct jd_table *table, const struct jd_profile *profile,
			       enum jd_grouping grouping)
{
	jd_table_add_column(table, profile->weight_is_time ? "Time" : "Events", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Pid", JD_COLUMN_NUMBER);
	if (grouping == JD_BY_THREAD)
		jd_table_add_column(table, "Tid", JD_COLUMN_NUMBER);
	jd_table_add_column(table, grouping == JD_BY_THREAD ? "Thread" : "Process", JD_COLUMN_NAME);
}

static void add_columns(struct jd_table *table, const struct jd_profile *profile,
			enum jd_grouping grouping)
{
	jd_table_add_column(table, "Self", JD_COLUMN_NUMBER);
	if (has_totals(grouping))
		jd_table_add_column(table, "Total", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Samples", JD_COLUMN_NUMBER);
	if (grouping == JD_BY_FUNCTION) {
		jd_table_add_column(table, "Compiled", JD_COLUMN_NUMBER);
		jd_table_add_column(table, "Function", JD_COLUMN_NAME);
		jd_table_add_column(table, "Where", JD_COLUMN_PLACE);
	} else if (grouping == JD_BY_LINE) {
		jd_table_add_column(table, "Line", JD_COLUMN_PLACE);
		jd_table_add_column(table, "Function", JD_COLUMN_NAME);
	} else if (grouping == JD_BY_MODULE) {
		jd_table_add_column(table, "Module", JD_COLUMN_PLACE);
	} else if (grouping >= JD_BY_THREAD) {
		add_thread_columns(table, profile, grouping);
	} else {
		jd_table_add_column(table, "Op", JD_COLUMN_NAME);
	}
	jd_table_add_column(table, "Tiers", JD_COLUMN_NOTE);
}

static void add_subject(struct page *page, const struct jd_row_key *key)
{
	const struct jd_profile *profile = page->profile;
	const struct jd_profile_function *function = jd_profile_function(profile, key->function);
	const char *name = jd_profile_string(profile, function->key.name);
	struct jd_table *table = &page->table;

	if (page->grouping == JD_BY_FUNCTION) {
		if (function->compilations)
			jd_put_decimal(&table->cells, function->compilations);
		jd_table_end_cell(table, JD_PLAIN);
		jd_table_add_text(table, name, JD_PLAIN);
		jd_put_definition(&table->cells, page->short_paths, &function->key);
		jd_table_end_cell(table, JD_FAINT);
	} else if (page->grouping == JD_BY_LINE) {
		jd_put_place(&table->cells, page->short_paths, key->file, key->line,
			     function->key.module);
		if (key->column)
			jd_put_format(&table->cells, ":%u", key->column);
		jd_table_add_text(table, key->line ? "" : ":?", JD_PLAIN);
		jd_table_add_text(table, name, JD_PLAIN);
	} else if (page->grouping == JD_BY_MODULE) {
		const char *path = key->file ? page->short_paths[key->file] : NULL;

		jd_table_add_text(table, path ? path : name_of_row(profile, JD_BY_MODULE, key),
				  JD_PLAIN);
	} else {
		jd_table_add_text(table,
				  key->opcode ? jd_profile_string(profile, key->opcode) : NO_OP,
				  JD_PLAIN);
	}
}

static void add_thread(struct page *page, const struct jd_row *row)
{
	struct jd_thread_key key = jd_profile_thread(page->profile, row->key.thread)->key;
	struct jd_table *table = &page->table;

	jd_put_weight(&table->cells, page->profile, row->self.weight);
	jd_table_end_cell(table, JD_PLAIN);
	jd_table_add_number(table, key.pid);
	if (page->grouping == JD_BY_THREAD)
		jd_table_add_number(table, key.tid);
	jd_table_add_text(table, name_of_row(page->profile, page->grouping, &row->key), JD_PLAIN);
}

static void add_split(struct page *page, const struct jd_row *row)
{
	struct jd_table *table = &page->table;

	for (uint32_t i = 0, count = tiers_to_show(row); i < count; i++) {
		if (i && page->is_narrow) {
			for (size_t cell = 0; cell < table->column_count; cell++)
				jd_table_end_cell(table, JD_PLAIN);
		} else if (i) {
			jd_put_text(&table->cells, ", ");
		}
		put_tier(&table->cells, page->profile, row, i, 0);
	}
	jd_table_end_cell(table, JD_PLAIN);
}

static void add_row(struct page *page, const struct jd_row *row)
{
	struct jd_table *table = &page->table;

	jd_table_add_share(table, row->self.weight, page->profile->weight);
	if (has_totals(page->grouping))
		jd_table_add_share(table, row->total.weight, page->profile->weight);
	jd_table_add_number(table, row->self.samples);
	if (page->grouping >= JD_BY_THREAD)
		add_thread(page, row);
	else
		add_subject(page, &row->key);
	add_split(page, row);
}

static void print_remainder(const struct jd_profile *profile, const struct report_view *view,
			    uint64_t rows, uint64_t weight)
{
	struct jd_buffer text = { 0 };

	jd_put_count(&text, rows, "more row");
	jd_put_text(&text, ", with ");
	jd_put_ratio(&text, 100 * (double)weight, profile->weight, 2);
	jd_put_format(&text, "%%; %s shows all.", view->hint);
	must(!jd_finish_paragraph(&text, &view->terminal, view->out));
}

/* For each function. */
static bool *find_guest_functions(const struct jd_profile *profile)
{
	bool *is_guest = xcalloc(profile->functions.count + 1, sizeof(bool));

	for (uint32_t id = 0; id < profile->frames.count; id++)
		is_guest[jd_profile_frame(profile, id)->function] |=
			jd_is_guest(jd_profile_frame(profile, id));
	return is_guest;
}

/* The row with no op, less the tiers that are no JIT's. Its tiers are then in parts. */
static struct jd_row jit_part_of(const struct jd_profile *profile, const struct jd_row *row,
				 struct jd_row *parts)
{
	struct jd_row kept = { row->key, .tiers = parts };

	for (uint32_t i = 0; i < row->tier_count; i++) {
		bool is_jit = false;

		for (uint32_t id = 0; id < profile->frames.count && !is_jit; id++)
			is_jit = jd_profile_frame(profile, id)->category == JD_CATEGORY_JIT &&
				 jd_profile_frame(profile, id)->tier == row->tiers[i].key.tier;
		if (!is_jit)
			continue;
		parts[kept.tier_count++] = row->tiers[i];
		jd_add_amount(&kept.self, row->tiers[i].self);
	}
	kept.total = kept.self;
	return kept;
}

/* Returns the weight that it leaves out, and the rows' new tiers for the caller to free. */
static uint64_t keep_jit_code(const struct jd_profile *profile, struct jd_totals *totals,
			      struct jd_row **parts)
{
	struct jd_row *row = totals->rows, *end = row + totals->count;

	while (row < end && row->key.opcode)
		row++;
	if (row == end)
		return 0;

	struct jd_row kept =
		jit_part_of(profile, row, *parts = xcalloc(row->tier_count, sizeof(**parts)));
	uint64_t outside = row->self.weight - kept.self.weight;

	for (; row + 1 < end && row[1].self.weight >= kept.self.weight; row++)
		row[0] = row[1];
	*row = kept;
	totals->count -= !kept.self.samples;
	return outside;
}

void print_rows(const struct jd_profile *profile, const struct report_view *view)
{
	struct page page = { profile, view->grouping,
			     view->terminal.width && view->terminal.width < WIDE_TERMINAL,
			     .short_paths = jd_shorten_paths(profile) };
	bool *is_guest = find_guest_functions(profile);
	uint64_t shown = 0, others = 0, other_weight = 0;
	struct jd_totals totals;

	must(page.short_paths);
	must(!jd_totals_init(&totals, profile, view->grouping));
	if (view->sorts_by_total)
		jd_totals_sort_by_total(&totals, profile);

	struct jd_row *parts = NULL;
	uint64_t outside =
		view->grouping == JD_BY_OPCODE ? keep_jit_code(profile, &totals, &parts) : 0;

	add_columns(&page.table, profile, view->grouping);
	for (const struct jd_row *row = totals.rows; row && row < totals.rows + totals.count;
	     row++) {
		if (view->has_only_guest_rows && !is_guest[row->key.function])
			continue;
		if ((!view->top || shown < view->top) &&
		    jd_reaches_share(profile, row->total.weight, view->lowest_share)) {
			add_row(&page, row);
			shown++;
		} else {
			others++;
			other_weight += row->self.weight;
		}
	}
	must(!jd_table_finish(&page.table, &view->terminal, view->out));
	if (others && view->hint)
		print_remainder(profile, view, others, other_weight);
	if (outside) {
		struct jd_buffer text = { 0 };

		jd_put_format(&text, "The other %.2f%% is outside JIT code.",
			      100 * (double)outside / (double)profile->weight);
		must(!jd_finish_paragraph(&text, &view->terminal, view->out));
	}
	free(parts);
	jd_totals_deinit(&totals);
	free(page.short_paths);
	free(is_guest);
}
