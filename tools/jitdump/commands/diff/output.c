/* A comparison as text and as JSON. */
#include "analysis/render/text.h"
#include "commands/diff/diff.h"
#include "replay/find_function.h"
#include "support/printer.h"

/* Code size and compilations are worth a word when one side has this many times the other's. */
#define NOTABLE_RATIO 1.25
/* With fewer samples, which tier has most of them is chance. */
#define SAMPLES_TO_TELL_TIER 10

const char *const verdicts[] = {
	[WITHIN_NOISE] = "", [MOVED] = "moved", [FASTER] = "faster", [SLOWER] = "slower"
};

static const char *main_tier(const struct entry *entry)
{
	return entry && entry->tiers.count ? entry->tiers.items[0].tier : NULL;
}

static bool differ_notably(uint32_t before, uint32_t after)
{
	return before && after && jd_max(before, after) >= NOTABLE_RATIO * jd_min(before, after);
}

void put_jit_changes(struct jd_buffer *text, const struct change *change)
{
	const struct entry *before = change->sides[BEFORE], *after = change->sides[AFTER];
	size_t start = text->size;

	if (!before || !after) {
		jd_put_text(text, before ? "no samples after" : "no samples before");
		return;
	}
	if (main_tier(before) != main_tier(after) &&
	    jd_min(before->self.samples, after->self.samples) >= SAMPLES_TO_TELL_TIER)
		jd_put_format(text, "%s -> %s", main_tier(before), main_tier(after));
	if (differ_notably(before->compilations, after->compilations))
		jd_put_format(text, "%s%u -> %u compilations", text->size > start ? ", " : "",
			      before->compilations, after->compilations);
	if (differ_notably(before->code_size, after->code_size))
		jd_put_format(text, "%s%u -> %u bytes", text->size > start ? ", " : "",
			      before->code_size, after->code_size);
}

static void add_amount_columns(struct jd_table *table)
{
	jd_table_add_column(table, "Before", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "After", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Change", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "", JD_COLUMN_NUMBER);
}

static void add_ratio(struct jd_table *table, uint64_t before, uint64_t after)
{
	if (before)
		jd_put_format(&table->cells, "%+.0f%%",
			      100 * ((double)after - (double)before) / (double)before);
	jd_table_end_cell(table, JD_FAINT);
}

static void add_amounts(struct jd_table *table, const struct jd_profile *profile, uint64_t before,
			uint64_t after)
{
	jd_put_weight(&table->cells, profile, before);
	jd_table_end_cell(table, JD_PLAIN);
	jd_put_weight(&table->cells, profile, after);
	jd_table_end_cell(table, JD_PLAIN);
	jd_put_u8(&table->cells, after >= before ? '+' : '-');
	jd_put_weight(&table->cells, profile, after >= before ? after - before : before - after);
	jd_table_end_cell(table, JD_PLAIN);
	add_ratio(table, before, after);
}

static void add_change(struct jd_table *table, const struct comparison *comparison,
		       const char **const *short_paths, const struct change *change)
{
	enum side side = latest_side(change);
	const struct entry *entry = change->sides[side];

	add_amounts(table, comparison->profiles[side], self_of(change, BEFORE),
		    self_of(change, AFTER));
	jd_table_add_text(table, verdicts[change->verdict],
			  change->verdict == SLOWER ? JD_HOT : JD_HEADING);
	jd_table_add_text(table, entry->name, JD_PLAIN);
	jd_put_definition(&table->cells, short_paths[side],
			  &jd_profile_function(comparison->profiles[side], entry->function)->key);
	jd_table_end_cell(table, JD_FAINT);
	put_jit_changes(&table->cells, change);
	jd_table_end_cell(table, JD_PLAIN);
}

static void print_conclusion(const size_t *counts, const struct jd_terminal *terminal, FILE *out)
{
	struct jd_buffer text = { 0 };

	if (counts[SLOWER] || counts[FASTER])
		jd_put_format(&text,
			      "%zu slower and %zu faster; the other changes are within noise.",
			      counts[SLOWER], counts[FASTER]);
	else
		jd_put_text(&text, "No function is slower or faster by more than noise.");
	if (counts[MOVED])
		jd_put_text(
			&text,
			" Time that moved went between a function and its callers, as when it is inlined in only one run.");
	must(!jd_finish_paragraph(&text, terminal, out));
}

void print_changes(const struct comparison *comparison, uint64_t top,
		   const struct jd_terminal *terminal, FILE *out)
{
	const char **short_paths[] = { jd_shorten_paths(comparison->profiles[BEFORE]),
				       jd_shorten_paths(comparison->profiles[AFTER]) };
	struct jd_table table = { 0 };
	size_t counts[JD_COUNT(verdicts)] = { 0 };

	must(short_paths[BEFORE] && short_paths[AFTER]);
	add_amount_columns(&table);
	jd_table_add_column(&table, "Verdict", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Function", JD_COLUMN_NAME);
	jd_table_add_column(&table, "Where", JD_COLUMN_PLACE);
	jd_table_add_column(&table, "What else changed", JD_COLUMN_NOTE);
	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		counts[change->verdict]++;
		if ((!top || i < top) && (self_of(change, BEFORE) || self_of(change, AFTER)))
			add_change(&table, comparison, short_paths, change);
	}
	must(!jd_table_finish(&table, terminal, out));
	print_conclusion(counts, terminal, out);
	free(short_paths[BEFORE]);
	free(short_paths[AFTER]);
}

static uint64_t weight_in_tier(const struct entry *entry, const char *name)
{
	for (size_t i = 0; entry && i < entry->tiers.count; i++) {
		if (entry->tiers.items[i].tier == name)
			return entry->tiers.items[i].weight;
	}
	return 0;
}

static void add_counts(struct jd_table *table, const char *label, uint32_t before, uint32_t after)
{
	if (!before && !after)
		return;
	jd_table_add_text(table, label, JD_PLAIN);
	jd_table_add_number(table, before);
	jd_table_add_number(table, after);
	jd_put_format(&table->cells, "%+lld", (long long)after - before);
	jd_table_end_cell(table, JD_PLAIN);
	add_ratio(table, before, after);
}

void print_one_change(const struct comparison *comparison, const struct change *only,
		      const struct jd_terminal *terminal)
{
	static const struct entry absent;
	const struct jd_profile *profile = comparison->profiles[latest_side(only)];
	const struct entry *before = only->sides[BEFORE] ? only->sides[BEFORE] : &absent,
			   *after = only->sides[AFTER] ? only->sides[AFTER] : &absent;
	char *label = label_of_function(profile, (after != &absent ? after : before)->function);
	struct jd_table table = { 0 };

	printf("%s: %s\n", label, only->verdict ? verdicts[only->verdict] : "within noise");
	jd_table_add_column(&table, "", JD_COLUMN_NAME);
	add_amount_columns(&table);
	jd_table_add_text(&table, "Total", JD_PLAIN);
	add_amounts(&table, profile, before->total.weight, after->total.weight);
	jd_table_add_text(&table, "Self", JD_PLAIN);
	add_amounts(&table, profile, before->self.weight, after->self.weight);
	for (size_t i = 0; i < before->tiers.count + after->tiers.count; i++) {
		bool is_new = i >= before->tiers.count;
		const char *tier = is_new ? after->tiers.items[i - before->tiers.count].tier
					  : before->tiers.items[i].tier;

		if (is_new && weight_in_tier(before, tier))
			continue;
		jd_put_format(&table.cells, "  in %s", tier);
		jd_table_end_cell(&table, JD_PLAIN);
		add_amounts(&table, profile, weight_in_tier(before, tier),
			    weight_in_tier(after, tier));
	}
	add_counts(&table, "Compilations", before->compilations, after->compilations);
	add_counts(&table, "Bytes of code", before->code_size, after->code_size);
	must(!jd_table_finish(&table, terminal, stdout));
	free(label);
}

static void print_side(struct printer *printer, const char *side, const struct entry *entry)
{
	const struct entry known = entry ? *entry : (struct entry){ 0 };
	const struct {
		const char *key;
		uint64_t value;
	} fields[] = { { "weight", known.self.weight },
		       { "samples", known.self.samples },
		       { "total_weight", known.total.weight },
		       { "compilations", known.compilations },
		       { "bytes", known.code_size } };
	char key[32];

	for (size_t i = 0; i < JD_COUNT(fields); i++) {
		snprintf(key, sizeof(key), "%s_%s", side, fields[i].key);
		print_number(printer, key, fields[i].value);
	}
	snprintf(key, sizeof(key), "%s_tier", side);
	print_text(printer, key, main_tier(entry));
}

static void print_json_change(struct printer *printer, const struct comparison *comparison,
			      const struct change *change)
{
	const struct jd_profile *profile = comparison->profiles[latest_side(change)];
	const struct jd_function_key *key =
		&jd_profile_function(profile, change->sides[latest_side(change)]->function)->key;

	begin_row(printer);
	print_text(printer, "function", jd_profile_string(profile, key->name));
	print_text(printer, "module", key->module ? jd_profile_string(profile, key->module) : NULL);
	print_text(printer, "file", key->file ? jd_profile_string(profile, key->file) : NULL);
	if (key->line)
		print_number(printer, "line", key->line);
	else
		print_text(printer, "line", NULL);
	print_side(printer, "before", change->sides[BEFORE]);
	print_side(printer, "after", change->sides[AFTER]);
	print_boolean(printer, "significant", change->verdict >= FASTER);
	print_boolean(printer, "moved", change->verdict == MOVED);
	end_item(printer);
}

void print_json_changes(const struct comparison *comparison, const struct change *only)
{
	struct printer printer = { stdout, .is_json = true };

	begin_row(&printer);
	print_text(&printer, "unit",
		   comparison->profiles[AFTER]->weight_is_time ? "nanoseconds" : "events");
	print_number(&printer, "before_weight", comparison->profiles[BEFORE]->weight);
	print_number(&printer, "after_weight", comparison->profiles[AFTER]->weight);
	begin_list(&printer, "rows");
	for (size_t i = 0; i < comparison->count; i++) {
		if (!only || only == &comparison->changes[i])
			print_json_change(&printer, comparison, &comparison->changes[i]);
	}
	end_list(&printer);
	end_item(&printer);
	putchar('\n');
}
