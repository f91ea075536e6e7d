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

/*
 * The calls that are shown, and their callees, in the order of the rows. Node 0 is the root. A
 * node's end is past its last descendant: its next sibling, unless its parent ends there.
 */
struct node {
	struct jd_call call;
	uint32_t parent, end;
};

struct printer {
	const struct jd_profile *profile;
	double lowest_share;
	uint32_t callee; /* whose callers these are; JD_NONE for the tree of all calls */
	struct jd_buffer storage;
	struct node *nodes;
	uint32_t node_count, max_depth;
	const char **short_paths;
	struct jd_table table;
	struct fork *forks; /* those around the row, outermost first */
	size_t fork_count, most_guides;
	bool has_left_out;
};

static bool is_same_call(const struct jd_call *a, const struct jd_call *b)
{
	return a->function == b->function && a->tier == b->tier;
}

static bool add_node(void *context, const struct jd_call *call)
{
	struct printer *printer = context;
	uint32_t id = printer->node_count, parent = id - 1;

	if (!jd_buffer_extend(&printer->storage, sizeof(struct node)))
		return false;
	printer->nodes = (struct node *)printer->storage.data;
	for (; id && printer->nodes[parent].call.depth >= call->depth;
	     parent = printer->nodes[parent].parent)
		printer->nodes[parent].end = id;
	printer->nodes[printer->node_count++] = (struct node){ *call, parent, JD_NONE };
	printer->max_depth = jd_max(printer->max_depth, call->depth);
	return jd_reaches_share(printer->profile, call->total.weight, printer->lowest_share) ||
	       (parent && id && is_same_call(&printer->nodes[parent].call, call));
}

static int collect_nodes(struct printer *printer)
{
	add_node(printer, &(struct jd_call){ 0 });

	int result =
		printer->callee == JD_NONE
			? jd_visit_calls(printer->profile, JD_CALLS_BY_WEIGHT, add_node, printer)
			: jd_visit_callers(printer->profile, printer->callee, add_node, printer);

	for (uint32_t id = 0; id < printer->node_count; id++)
		printer->nodes[id].end = jd_min(printer->nodes[id].end, printer->node_count);
	return printer->storage.failed ? -ENOMEM : result;
}

/* Siblings go by weight, so after one that is not shown none is. */
static bool is_shown(const struct printer *printer, uint32_t id, uint32_t parent)
{
	return id < printer->nodes[parent].end &&
	       jd_reaches_share(printer->profile, printer->nodes[id].call.total.weight,
				printer->lowest_share);
}

/* Whether the node's first callee is itself again, with no other to show. */
static bool only_recurs(const struct printer *printer, uint32_t id)
{
	const struct node *node = &printer->nodes[id], *callee = node + 1;

	return id + 1 < node->end && is_same_call(&callee->call, &node->call) &&
	       !is_shown(printer, callee->end, id);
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
	const struct jd_call *node = &printer->nodes[id].call;
	struct jd_table *table = &printer->table;
	uint64_t self = node->self.weight, calls = 1;

	/* Among callers, each level only repeats the self time of the first. */
	for (; only_recurs(printer, id); calls++, id++)
		self += printer->callee == JD_NONE ? printer->nodes[id + 1].call.self.weight : 0;
	jd_table_add_share(table, node->total.weight, profile->weight);
	jd_table_add_share(table, self, profile->weight);
	put_guides(printer, opens_fork);
	jd_put_u8(&table->cells, JD_END_OF_INDENT);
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
	for (uint32_t id = 1; id < printer->node_count;) {
		const struct node *node = &printer->nodes[id];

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
	jd_table_add_column(&printer->table,
			    printer->callee == JD_NONE ? "Function, above its callees"
						       : "Function, above its callers",
			    JD_COLUMN_NAME);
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

int jd_write_caller_tree(const struct jd_profile *profile, uint32_t function,
			 const struct jd_terminal *terminal, double lowest_share, FILE *out)
{
	size_t room = terminal->width ? terminal->width / 4 / GUIDE_WIDTH : MOST_GUIDES;
	struct printer printer = { profile, lowest_share, function,
				   .most_guides = jd_max(room, FEWEST_GUIDES) };
	int result = collect_nodes(&printer);

	printer.short_paths = jd_shorten_paths(profile);
	printer.forks = calloc(printer.max_depth + 1, sizeof(*printer.forks));
	if (!result)
		result = printer.short_paths && printer.forks ? write_tree(&printer, terminal, out)
							      : -ENOMEM;
	free(printer.forks);
	free(printer.short_paths);
	jd_buffer_deinit(&printer.storage);
	return result;
}

int jd_write_call_tree(const struct jd_profile *profile, const struct jd_terminal *terminal,
		       double lowest_share, FILE *out)
{
	return jd_write_caller_tree(profile, JD_NONE, terminal, lowest_share, out);
}
