#include "commands/report/report.h"

#include "analysis/render/text.h"
#include "support/memory.h"

#define NO_OP "[no op]"
#define WIDE_TERMINAL 140

struct page {
	const struct jd_profile *profile;
	enum jd_grouping grouping;
	bool is_narrow; /* each of a row's tiers gets a line */
	const char **short_paths;
	struct jd_table table;
};

/* Those with self weight, which come first; for a row with none, those of its total. */
static uint32_t tiers_to_show(const struct jd_row *row)
{
	uint32_t count = 0;

	while (count < row->tier_count && (row->tiers[count].self.weight || !row->self.weight))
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

static void print_tier_line(const struct jd_profile *profile, const struct jd_terminal *terminal)
{
	struct jd_buffer text = { 0 };
	struct jd_totals tiers;

	must(!jd_totals_init(&tiers, profile, JD_BY_TIER));

	struct jd_row all = { .self.weight = profile->weight,
			      .tiers = tiers.rows,
			      .tier_count = tiers.count };

	for (uint32_t i = 0, count = tiers_to_show(&all); i < count; i++) {
		jd_put_text(&text, i ? ", " : "Tiers: ");
		put_tier(&text, profile, &all, i, 1);
	}
	must(!jd_finish_paragraph(&text, terminal, stdout));
	jd_totals_deinit(&tiers);
}

static void add_columns(struct jd_table *table, enum jd_grouping grouping)
{
	jd_table_add_column(table, "Self", JD_COLUMN_NUMBER);
	if (grouping != JD_BY_OPCODE)
		jd_table_add_column(table, "Total", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Samples", JD_COLUMN_NUMBER);
	if (grouping == JD_BY_FUNCTION) {
		jd_table_add_column(table, "Compiled", JD_COLUMN_NUMBER);
		jd_table_add_column(table, "Function", JD_COLUMN_NAME);
		jd_table_add_column(table, "Where", JD_COLUMN_PLACE);
	} else if (grouping == JD_BY_LINE) {
		jd_table_add_column(table, "Line", JD_COLUMN_PLACE);
		jd_table_add_column(table, "Function", JD_COLUMN_NAME);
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
		jd_table_add_text(table, key->line ? "" : ":?", JD_PLAIN);
		jd_table_add_text(table, name, JD_PLAIN);
	} else {
		jd_table_add_text(table,
				  key->opcode ? jd_profile_string(profile, key->opcode) : NO_OP,
				  JD_PLAIN);
	}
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
	if (page->grouping != JD_BY_OPCODE)
		jd_table_add_share(table, row->total.weight, page->profile->weight);
	jd_table_add_number(table, row->self.samples);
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
	jd_put_text(&text, view->lowest_share > 0 ? "%; --top 0 --min-share 0 shows all."
						  : "%; --top 0 shows all.");
	must(!jd_finish_paragraph(&text, &view->terminal, stdout));
}

static void print_rows(const struct jd_profile *profile, const struct report_view *view)
{
	struct page page = { profile, view->grouping,
			     view->terminal.width && view->terminal.width < WIDE_TERMINAL,
			     .short_paths = jd_shorten_paths(profile) };
	uint64_t shown = 0, other_weight = profile->weight;
	struct jd_totals totals;

	must(page.short_paths);
	must(!jd_totals_init(&totals, profile, view->grouping));
	add_columns(&page.table, view->grouping);
	for (uint32_t i = 0; i < totals.count && (!view->top || shown < view->top); i++) {
		const struct jd_row *row = &totals.rows[i];

		if (!jd_reaches_share(profile, row->total.weight, view->lowest_share))
			continue;
		add_row(&page, row);
		other_weight -= row->self.weight;
		shown++;
	}
	must(!jd_table_finish(&page.table, &view->terminal, stdout));
	if (shown < totals.count)
		print_remainder(profile, view, totals.count - shown, other_weight);
	jd_totals_deinit(&totals);
	free(page.short_paths);
}

void print_report(const struct jd_profile *profile, const struct report_view *view)
{
	must(!jd_write_summary(profile, &view->terminal, stdout));
	if (view->grouping != JD_BY_TIER)
		print_tier_line(profile, &view->terminal);
	putchar('\n');
	if (view->is_tree)
		must(!jd_write_call_tree(profile, &view->terminal, view->lowest_share, stdout));
	else if (view->grouping == JD_BY_TIER)
		must(!jd_write_tier_table(profile, &view->terminal, view->lowest_share, stdout));
	else
		print_rows(profile, view);
}
