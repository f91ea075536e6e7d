/* --by event and --by compilation. */
#include "analysis/render/text.h"
#include "commands/report/report.h"

#include <stddef.h>

static int compare_events(const void *first, const void *second, void *profile)
{
	const struct event_row *a = first, *b = second;
	const int orders[] = { jd_compare(b->count, a->count),
			       jd_compare_strings(profile, a->kind, b->kind),
			       jd_compare_strings(profile, a->file, b->file),
			       jd_compare(a->line, b->line),
			       jd_compare_strings(profile, a->reason, b->reason) };

	for (size_t i = 0; i < JD_COUNT(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return 0;
}

struct event_row *count_events(const struct jd_profile *profile, size_t *count)
{
	const struct jd_profile_event *events =
		(const struct jd_profile_event *)profile->events.data;
	struct jd_set rows = { offsetof(struct event_row, line) + sizeof(uint32_t),
			       .item_size = sizeof(struct event_row) };

	for (size_t i = 0; i < profile->events.size / sizeof(*events); i++) {
		struct event_row key = { events[i].kind, events[i].reason, .function = JD_NONE };

		if (events[i].frame != JD_NONE) {
			const struct jd_profile_frame *frame =
				jd_profile_frame(profile, events[i].frame);

			key.function = frame->function;
			key.file = frame->file;
			key.line = frame->line;
		}
		((struct event_row *)set_get(&rows, &key))->count++;
	}

	struct event_row *sorted = xcalloc(rows.count + 1, sizeof(*sorted));

	for (*count = 0; *count < rows.count; ++*count)
		sorted[*count] = *(struct event_row *)jd_set_item(&rows, *count);
	qsort_r(sorted, *count, sizeof(*sorted), compare_events, (void *)profile);
	jd_set_deinit(&rows);
	return sorted;
}

struct ranking {
	const struct jd_profile *profile;
	uint64_t *weights; /* by function */
};

static int compare_compilations(const void *first, const void *second, void *context)
{
	const struct ranking *ranking = context;
	const struct jd_profile_compilation *a = first, *b = second;
	uint32_t f = jd_profile_frame(ranking->profile, a->frame)->function,
		 g = jd_profile_frame(ranking->profile, b->frame)->function;
	int order = jd_compare(ranking->weights[g], ranking->weights[f]);

	order = order || f == g ? order
				: strcmp(jd_function_name(ranking->profile, f),
					 jd_function_name(ranking->profile, g));
	order = order ? order : jd_compare(f, g);
	return order ? order : jd_compare(a->time, b->time);
}

struct jd_profile_compilation *order_compilations(const struct jd_profile *profile, size_t *count)
{
	struct ranking ranking = { profile,
				   xcalloc(profile->functions.count + 1, sizeof(uint64_t)) };
	struct jd_profile_compilation *sorted = xcalloc(profile->compilations.size + 1, 1);

	for (*count = 0; *count < profile->compilations.size / sizeof(*sorted); ++*count) {
		sorted[*count] =
			((const struct jd_profile_compilation *)profile->compilations.data)[*count];
		ranking.weights[jd_profile_frame(profile, sorted[*count].frame)->function] +=
			sorted[*count].self.weight;
	}
	qsort_r(sorted, *count, sizeof(*sorted), compare_compilations, &ranking);
	free(ranking.weights);
	return sorted;
}

static size_t add_events(struct jd_table *table, const struct jd_profile *profile,
			 const char **short_paths, size_t top)
{
	size_t count;
	struct event_row *rows = count_events(profile, &count);

	jd_table_add_column(table, "Count", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Kind", JD_COLUMN_NOTE);
	jd_table_add_column(table, "Function", JD_COLUMN_NAME);
	jd_table_add_column(table, "Line", JD_COLUMN_PLACE);
	jd_table_add_column(table, "Reason", JD_COLUMN_NOTE);
	for (const struct event_row *row = rows; row < rows + jd_min(count, top); row++) {
		jd_table_add_number(table, row->count);
		jd_table_add_text(table, jd_profile_string(profile, row->kind), JD_PLAIN);
		jd_table_add_text(
			table,
			row->function == JD_NONE ? "" : jd_function_name(profile, row->function),
			JD_PLAIN);
		if (row->file)
			jd_put_place(&table->cells, short_paths, row->file, row->line, 0);
		jd_table_add_text(table, "", JD_FAINT);
		jd_table_add_text(table, jd_profile_string(profile, row->reason), JD_PLAIN);
	}
	free(rows);
	return count;
}

static void put_moment(struct jd_buffer *text, const struct jd_profile *profile, uint64_t time)
{
	jd_put_format(text, "%.3f s",
		      (double)(int64_t)(time - profile->first_sample_time) / JD_NS_PER_SECOND);
}

static size_t add_compilation_rows(struct jd_table *table, const struct jd_profile *profile,
				   const char **short_paths, size_t top)
{
	size_t count;
	struct jd_profile_compilation *rows = order_compilations(profile, &count);

	jd_table_add_column(table, "Self", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Compiled at", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Took", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Bytes", JD_COLUMN_NUMBER);
	jd_table_add_column(table, "Function", JD_COLUMN_NAME);
	jd_table_add_column(table, "Where", JD_COLUMN_PLACE);
	jd_table_add_column(table, "Tier", JD_COLUMN_NOTE);
	jd_table_add_column(table, "Ended", JD_COLUMN_NOTE);
	for (const struct jd_profile_compilation *row = rows; row < rows + jd_min(count, top);
	     row++) {
		const struct jd_profile_frame *frame = jd_profile_frame(profile, row->frame);

		jd_table_add_share(table, row->self.weight, profile->weight);
		put_moment(&table->cells, profile, row->time);
		jd_table_end_cell(table, JD_PLAIN);
		if (row->compile_ns)
			jd_put_format(&table->cells, "%.3f ms", (double)row->compile_ns / 1e6);
		jd_table_end_cell(table, JD_PLAIN);
		jd_table_add_number(table, row->size);
		jd_table_add_text(table, jd_function_name(profile, frame->function), JD_PLAIN);
		jd_put_definition(&table->cells, short_paths,
				  &jd_profile_function(profile, frame->function)->key);
		jd_table_end_cell(table, JD_FAINT);
		jd_table_add_text(table, jd_profile_string(profile, frame->tier), JD_PLAIN);
		if (row->end) {
			jd_put_format(&table->cells, "%s at ",
				      jd_profile_string(profile, row->end));
			put_moment(&table->cells, profile, row->end_time);
			jd_put_format(&table->cells, "%s%s", row->reason ? ": " : "",
				      jd_profile_string(profile, row->reason));
		}
		jd_table_end_cell(table, JD_PLAIN);
	}
	free(rows);
	return count;
}

void print_history(const struct jd_profile *profile, const struct report_view *view)
{
	const char **short_paths = jd_shorten_paths(profile);
	size_t top = view->top ? view->top : SIZE_MAX;
	struct jd_table table = { 0 };

	must(short_paths);

	size_t count = (view->history == OF_EVENTS ? add_events : add_compilation_rows)(
		&table, profile, short_paths, top);

	must(!jd_table_finish(&table, &view->terminal, view->out));
	if (count > top) {
		struct jd_buffer text = { 0 };

		jd_put_count(&text, count - top, "more row");
		jd_put_text(&text, "; --top 0 shows all.");
		must(!jd_finish_paragraph(&text, &view->terminal, view->out));
	}
	if (!count)
		jd_write_wrapped(
			view->history == OF_EVENTS
				? "No events were recorded: either the program had none, or its runtime does not tell them. Under `jitdump record`, node, Java and LuaJIT do, and another JIT can with jitdump_event()."
				: "No compilations were recorded; a perf map does not have them.",
			&view->terminal, view->out);
	free(short_paths);
}
