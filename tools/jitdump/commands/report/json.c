#include "commands/report/report.h"

#include "analysis/profile/call_tree.h"
#include "analysis/render/writers.h"
#include "support/memory.h"

#include <inttypes.h>

/* Each field is followed by a comma. What is unknown is null. */
static void print_string(const struct jd_profile *profile, const char *key, uint32_t string)
{
	printf("\"%s\":", key);
	if (string == JD_EMPTY_STRING)
		fputs("null", stdout);
	else
		jd_write_json_string(stdout, jd_profile_string(profile, string));
	putchar(',');
}

static void print_number(const char *key, uint64_t number)
{
	printf("\"%s\":%" PRIu64 ",", key, number);
}

static void print_if_known(const char *key, uint64_t number)
{
	if (number)
		print_number(key, number);
	else
		printf("\"%s\":null,", key);
}

/* These end an object. */
static void print_amounts(struct jd_amount self, struct jd_amount total)
{
	print_number("self_samples", self.samples);
	print_number("self_weight", self.weight);
	print_number("total_samples", total.samples);
	printf("\"total_weight\":%" PRIu64 "}", total.weight);
}

static void print_function(const struct jd_profile *profile, struct jd_function_key key)
{
	print_string(profile, "function", key.name);
	print_string(profile, "module", key.module);
	print_string(profile, "file", key.file);
	print_if_known("line", key.line);
}

static void print_subject(const struct jd_profile *profile, enum jd_grouping grouping,
			  const struct jd_row_key *key)
{
	const struct jd_profile_function *function = jd_profile_function(profile, key->function);

	if (grouping == JD_BY_FUNCTION) {
		print_function(profile, function->key);
		print_if_known("column", function->key.column);
		print_number("compilations", function->compilations);
	} else if (grouping == JD_BY_LINE) {
		print_function(profile,
			       (struct jd_function_key){ function->key.name, key->file, key->line,
							 0, function->key.module });
	} else if (grouping == JD_BY_OPCODE) {
		print_string(profile, "op", key->opcode);
	} else {
		print_string(profile, "tier", key->tier);
	}
}

static void print_split(const struct jd_profile *profile, const struct jd_row *row)
{
	fputs("\"tiers\":[", stdout);
	for (uint32_t i = 0; i < row->tier_count; i++) {
		fputs(i ? ",{" : "{", stdout);
		print_string(profile, "tier", row->tiers[i].key.tier);
		print_amounts(row->tiers[i].self, row->tiers[i].total);
	}
	fputs("],", stdout);
}

static void print_rows(const struct jd_profile *profile, enum jd_grouping grouping)
{
	struct jd_totals totals;

	must(!jd_totals_init(&totals, profile, grouping));
	for (uint32_t i = 0; i < totals.count; i++) {
		const struct jd_row *row = &totals.rows[i];

		fputs(i ? ",\n{" : "\n{", stdout);
		print_subject(profile, grouping, &row->key);
		if (grouping != JD_BY_TIER)
			print_split(profile, row);
		print_amounts(row->self, row->total);
	}
	jd_totals_deinit(&totals);
}

/* Flat, since JSON parsers refuse nesting as deep as a stack may be. */
static void print_calls(const struct jd_profile *profile)
{
	struct jd_call_tree tree;

	must(!jd_call_tree_init(&tree, profile, JD_CALLS_BY_WEIGHT));
	for (uint32_t id = 1; id < tree.count; id++) {
		const struct jd_call_node *node = &tree.nodes[id];
		const struct jd_function_key *key =
			&jd_profile_function(profile, node->function)->key;

		fputs(id > 1 ? ",\n{" : "\n{", stdout);
		print_number("id", id);
		print_if_known("parent", node->parent);
		print_number("depth", node->depth);
		print_function(profile, *key);
		print_if_known("column", key->column);
		print_string(profile, "tier", node->tier);
		printf("\"inlined\":%s,", node->is_inlined ? "true" : "false");
		print_amounts((struct jd_amount){ node->self_samples, node->self_weight },
			      (struct jd_amount){ node->total_samples, node->total_weight });
	}
	jd_call_tree_deinit(&tree);
}

void print_json_report(const struct jd_profile *profile, const struct report_view *view)
{
	printf("{\"by\":\"%s\",", view->is_tree ? "call" : grouping_names[view->grouping]);
	print_string(profile, "title", profile->title);
	print_string(profile, "event", profile->event);
	printf("\"unit\":\"%s\",", profile->weight_is_time ? "nanoseconds" : "events");
	print_number("samples", profile->samples);
	print_number("weight", profile->weight);
	print_number("lost_samples", profile->lost_samples);
	print_number("duration_ns", profile->end_time - profile->start_time);
	print_number("threads", profile->threads.count);
	fputs("\"rows\":[", stdout);
	if (view->is_tree)
		print_calls(profile);
	else
		print_rows(profile, view->grouping);
	fputs("\n]}\n", stdout);
}
