#include "commands/report/report.h"

#include "analysis/profile/call_tree.h"
#include "support/memory.h"
#include "support/printer.h"

struct json {
	struct printer printer;
	const struct jd_profile *profile;
	uint32_t call_count, first_depth;
	ARRAY(uint32_t) callers; /* the ids of those above the call in hand */
};

/* What is unknown is null. */
static void print_string(struct json *json, const char *key, uint32_t string)
{
	print_text(&json->printer, key, string ? jd_profile_string(json->profile, string) : NULL);
}

static void print_if_known(struct json *json, const char *key, uint64_t number)
{
	if (number)
		print_number(&json->printer, key, number);
	else
		print_text(&json->printer, key, NULL);
}

static void end_with_amounts(struct json *json, struct jd_amount self, struct jd_amount total)
{
	print_number(&json->printer, "self_samples", self.samples);
	print_number(&json->printer, "self_weight", self.weight);
	print_number(&json->printer, "total_samples", total.samples);
	print_number(&json->printer, "total_weight", total.weight);
	end_item(&json->printer);
}

static void print_function(struct json *json, struct jd_function_key key)
{
	print_string(json, "function", key.name);
	print_string(json, "module", key.module);
	print_string(json, "file", key.file);
	print_if_known(json, "line", key.line);
}

static void print_subject(struct json *json, enum jd_grouping grouping,
			  const struct jd_row_key *key)
{
	const struct jd_profile_function *function =
		jd_profile_function(json->profile, key->function);

	if (grouping == JD_BY_FUNCTION) {
		print_function(json, function->key);
		print_if_known(json, "column", function->key.column);
		print_number(&json->printer, "compilations", function->compilations);
	} else if (grouping == JD_BY_LINE) {
		print_function(json,
			       (struct jd_function_key){ function->key.name, key->file, key->line,
							 0, function->key.module });
		print_if_known(json, "column", key->column);
	} else if (grouping == JD_BY_MODULE) {
		print_text(&json->printer, "name", name_of_row(json->profile, grouping, key));
		print_string(json, "module", key->file);
	} else if (grouping >= JD_BY_THREAD) {
		struct jd_thread_key thread = jd_profile_thread(json->profile, key->thread)->key;

		if (grouping == JD_BY_THREAD)
			print_number(&json->printer, "tid", thread.tid);
		print_number(&json->printer, "pid", thread.pid);
		print_text(&json->printer, "name", name_of_row(json->profile, grouping, key));
	} else if (grouping == JD_BY_OPCODE) {
		print_string(json, "op", key->opcode);
	} else {
		print_string(json, "tier", key->tier);
		print_if_known(json, "bytes", jd_bytes_of_tier(json->profile, key->tier));
	}
}

static void print_split(struct json *json, const struct jd_row *row)
{
	begin_list(&json->printer, "tiers");
	for (uint32_t i = 0; i < row->tier_count; i++) {
		begin_row(&json->printer);
		print_string(json, "tier", row->tiers[i].key.tier);
		end_with_amounts(json, row->tiers[i].self, row->tiers[i].total);
	}
	end_list(&json->printer);
}

static void print_json_rows(struct json *json, const struct report_view *view)
{
	enum jd_grouping grouping = view->grouping;
	struct jd_totals totals;

	must(!jd_totals_init(&totals, json->profile, grouping));
	if (view->sorts_by_total)
		jd_totals_sort_by_total(&totals, json->profile);
	for (const struct jd_row *row = totals.rows; row && row < totals.rows + totals.count;
	     row++) {
		begin_row(&json->printer);
		print_subject(json, grouping, &row->key);
		if (grouping != JD_BY_TIER)
			print_split(json, row);
		end_with_amounts(json, row->self, row->total);
	}
	jd_totals_deinit(&totals);
}

/* Flat, since JSON parsers refuse nesting as deep as a stack may be. */
static bool print_call(void *context, const struct jd_call *call)
{
	struct json *json = context;
	struct jd_function_key key = jd_profile_function(json->profile, call->function)->key;

	begin_row(&json->printer);
	print_number(&json->printer, "id", ++json->call_count);
	print_if_known(json, "parent", call->depth > 1 ? json->callers.items[call->depth - 2] : 0);
	print_number(&json->printer, "depth", call->depth - 1 + json->first_depth);
	print_function(json, key);
	print_if_known(json, "column", key.column);
	print_string(json, "tier", call->tier);
	print_boolean(&json->printer, "inlined", call->is_inlined);
	end_with_amounts(json, call->self, call->total);
	json->callers.count = call->depth - 1;
	*PUSH(json->callers) = json->call_count;
	return !ferror(stdout);
}

static void print_events(struct json *json)
{
	size_t count;
	struct event_row *rows = count_events(json->profile, &count);

	for (const struct event_row *row = rows; row < rows + count; row++) {
		begin_row(&json->printer);
		print_string(json, "kind", row->kind);
		print_string(json, "reason", row->reason);
		print_string(json, "function",
			     row->function == JD_NONE
				     ? 0
				     : jd_profile_function(json->profile, row->function)->key.name);
		print_string(json, "file", row->file);
		print_if_known(json, "line", row->line);
		print_number(&json->printer, "count", row->count);
		end_item(&json->printer);
	}
	free(rows);
}

static void print_compilations(struct json *json)
{
	const struct jd_profile *profile = json->profile;
	size_t count;
	struct jd_profile_compilation *rows = order_compilations(profile, &count);

	for (const struct jd_profile_compilation *row = rows; row < rows + count; row++) {
		const struct jd_profile_frame *frame = jd_profile_frame(profile, row->frame);

		begin_row(&json->printer);
		print_function(json, jd_profile_function(profile, frame->function)->key);
		print_string(json, "tier", frame->tier);
		print_signed(&json->printer, "time_ns",
			     (int64_t)(row->time - profile->first_sample_time));
		print_number(&json->printer, "bytes", row->size);
		print_if_known(json, "compile_ns", row->compile_ns);
		print_string(json, "ended", row->end);
		print_string(json, "reason", row->reason);
		if (row->end)
			print_signed(&json->printer, "ended_ns",
				     (int64_t)(row->end_time - profile->first_sample_time));
		else
			print_text(&json->printer, "ended_ns", NULL);
		print_number(&json->printer, "self_samples", row->self.samples);
		print_number(&json->printer, "self_weight", row->self.weight);
		end_item(&json->printer);
	}
	free(rows);
}

static const char *name_of_view(const struct report_view *view)
{
	if (view->history)
		return view->history == OF_EVENTS ? "event" : "compilation";
	if (view->is_tree)
		return view->callee == JD_NONE ? "call" : "caller";
	return grouping_names[view->grouping];
}

static void print_activity(struct printer *printer, enum jd_role role, const char *tier,
			   uint64_t weight)
{
	begin_row(printer);
	print_text(printer, "kind", activity_keys[role]);
	print_text(printer, "tier", tier);
	print_number(printer, "weight", weight);
	end_item(printer);
}

static void print_activities(struct printer *printer, const struct activities *activities)
{
	begin_list(printer, "activities");
	FOR_EACH(tier, activities->tiers)
		print_activity(printer, JD_ROLE_GUEST, tier->tier, tier->weight);
	for (enum jd_role role = 0; role < JD_ROLE_COUNT; role++) {
		if (role != JD_ROLE_GUEST && activities->weights[role])
			print_activity(printer, role, NULL, activities->weights[role]);
	}
	end_list(printer);
}

void print_json_report(const struct jd_profile *profile, const struct activities *activities,
		       const struct report_view *view)
{
	struct json json = { { stdout, .is_json = true },
			     .profile = profile,
			     .first_depth = view->callee == JD_NONE };
	struct printer *printer = &json.printer;

	begin_row(printer);
	print_text(printer, "by", name_of_view(view));
	print_string(&json, "title", profile->title);
	print_string(&json, "event", profile->event);
	print_text(printer, "unit", profile->weight_is_time ? "nanoseconds" : "events");
	print_number(printer, "samples", profile->samples);
	print_number(printer, "weight", profile->weight);
	print_number(printer, "lost_samples", profile->lost_samples);
	print_number(printer, "duration_ns",
		     profile->lacks_times ? 0 : profile->end_time - profile->start_time);
	print_number(printer, "threads", jd_count_threads(profile));
	print_boolean(printer, "wall", profile->is_wall_time);
	if (view->grouping == JD_BY_OPCODE && !view->history)
		print_boolean(printer, "skid_corrected", profile->is_skid_corrected);
	print_activities(printer, activities);
	begin_list(printer, "rows");
	if (view->history)
		(view->history == OF_EVENTS ? print_events : print_compilations)(&json);
	else if (view->callee != JD_NONE)
		must(!jd_visit_callers(profile, view->callee, print_call, &json));
	else if (view->is_tree)
		must(!jd_visit_calls(profile, JD_CALLS_BY_WEIGHT, print_call, &json));
	else
		print_json_rows(&json, view);
	end_list(printer);
	end_item(printer);
	putchar('\n');
	free(json.callers.items);
}
