#include "analysis/render/text.h"

#include "analysis/profile/call_tree.h"
#include "base/text.h"

#include <inttypes.h>

enum { GUIDE_WIDTH = 3, FEWEST_GUIDES = 2, MOST_GUIDES = 16 };

/* A call that has siblings, and so a guide beside its callees. */
struct fork {
	uint32_t end;
	bool is_last;
};

struct printer {
	const struct jd_profile *profile;
	double lowest_share;
	struct jd_call_tree tree;
	const char **short_paths;
	struct jd_table table;
	struct fork *forks; /* those around the row, outermost first */
	size_t fork_count, most_guides;
	bool has_left_out;
};

/* Siblings go by weight, so after one that is not shown none is. */
static bool is_shown(const struct printer *printer, uint32_t id, uint32_t parent)
{
	return id < printer->tree.nodes[parent].end &&
	       jd_reaches_share(printer->profile, printer->tree.nodes[id].total_weight,
				printer->lowest_share);
}

/* Whether the node's first callee is itself again, with no other to show. */
static bool only_recurs(const struct printer *printer, uint32_t id)
{
	const struct jd_call_node *node = &printer->tree.nodes[id], *callee = node + 1;

	return id + 1 < node->end && callee->function == node->function &&
	       callee->tier == node->tier && !is_shown(printer, callee->end, id);
}

/* Past most_guides, the outer ones are counted in runs, so that neighbours stay aligned. */
static void put_guides(struct printer *printer, bool opens_fork)
{
	struct jd_buffer *cell = &printer->table.cells;
	size_t count = printer->fork_count, run = printer->most_guides / 2, skipped = 0;

	if (count > printer->most_guides) {
		skipped = (count - run) / run * run;
		jd_put_format(cell, "[+%zu] ", skipped);
	}
	for (size_t i = skipped; i < count; i++) {
		bool is_last = printer->forks[i].is_last;

		if (opens_fork && i + 1 == count)
			jd_put_text(cell, is_last ? "`- " : "|- ");
		else
			jd_put_text(cell, is_last ? "   " : "|  ");
	}
}

/* Returns the node after those that the row stands for. */
static uint32_t add_row(struct printer *printer, uint32_t id, bool opens_fork)
{
	const struct jd_profile *profile = printer->profile;
	const struct jd_call_node *node = &printer->tree.nodes[id];
	struct jd_table *table = &printer->table;
	uint64_t self = node->self_weight, calls = 1;

	for (; only_recurs(printer, id); calls++)
		self += printer->tree.nodes[++id].self_weight;
	jd_table_add_share(table, node->total_weight, profile->weight);
	jd_table_add_share(table, self, profile->weight);
	put_guides(printer, opens_fork);
	jd_put_text(&table->cells, jd_call_name(profile, node));
	jd_put_text(&table->cells, node->is_inlined ? " (inlined)" : "");
	if (calls > 1)
		jd_put_format(&table->cells, " (up to %" PRIu64 " deep)", calls);
	jd_table_end_cell(table, JD_PLAIN);
	jd_table_add_text(table, jd_profile_string(profile, node->tier), JD_PLAIN);
	jd_put_definition(&table->cells, printer->short_paths,
			  &jd_profile_function(profile, node->function)->key);
	jd_table_end_cell(table, JD_FAINT);
	return id + 1;
}

static void add_rows(struct printer *printer)
{
	for (uint32_t id = 1; id < printer->tree.count;) {
		const struct jd_call_node *node = &printer->tree.nodes[id];

		if (!is_shown(printer, id, node->parent)) {
			printer->has_left_out = true;
			id = node->end;
			continue;
		}

		bool is_last = !is_shown(printer, node->end, node->parent);
		bool has_siblings = !is_last || id != node->parent + 1;

		while (printer->fork_count && printer->forks[printer->fork_count - 1].end <= id)
			printer->fork_count--;
		if (has_siblings)
			printer->forks[printer->fork_count++] = (struct fork){ node->end, is_last };
		id = add_row(printer, id, has_siblings);
	}
}

static int write_tree(struct printer *printer, const struct jd_terminal *terminal, FILE *out)
{
	struct jd_buffer note = { 0 };

	jd_table_add_column(&printer->table, "Total", JD_COLUMN_NUMBER);
	jd_table_add_column(&printer->table, "Self", JD_COLUMN_NUMBER);
	jd_table_add_column(&printer->table, "Function, above its callees", JD_COLUMN_NAME);
	jd_table_add_column(&printer->table, "Tier", JD_COLUMN_NOTE);
	jd_table_add_column(&printer->table, "Where", JD_COLUMN_PLACE);
	add_rows(printer);

	int result = jd_table_finish(&printer->table, terminal, out);

	if (result || !printer->has_left_out)
		return result;
	jd_put_text(&note, "Calls under ");
	jd_put_ratio(&note, 100 * printer->lowest_share, 1, 2);
	jd_put_text(&note, "% are left out.");
	return jd_finish_paragraph(&note, terminal, out);
}

int jd_write_call_tree(const struct jd_profile *profile, const struct jd_terminal *terminal,
		       double lowest_share, FILE *out)
{
	size_t room = terminal->width ? terminal->width / 4 / GUIDE_WIDTH : MOST_GUIDES;
	struct printer printer = { profile, lowest_share,
				   .most_guides = jd_max(room, FEWEST_GUIDES) };
	int result = jd_call_tree_init(&printer.tree, profile, JD_CALLS_BY_WEIGHT);

	if (result)
		return result;
	printer.short_paths = jd_shorten_paths(profile);
	printer.forks = calloc(printer.tree.max_depth + 1, sizeof(*printer.forks));
	result = printer.short_paths && printer.forks ? write_tree(&printer, terminal, out)
						      : -ENOMEM;
	free(printer.forks);
	free(printer.short_paths);
	jd_call_tree_deinit(&printer.tree);
	return result;
}
