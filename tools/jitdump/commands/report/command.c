#include "commands/commands.h"
#include "commands/report/report.h"
#include "replay/collect.h"
#include "replay/find_function.h"
#include "support/messages.h"

#define DEFAULT_TOP 25
#define DEFAULT_TOP_OF_OVERVIEW 15
#define DEFAULT_TREE_SHARE 0.005
#define CALLER_SHARE 0.05

struct report_options {
	struct query query;
	struct report_view view;
	const char *callee;
	int64_t top;         /* negative unless it was given */
	double lowest_share; /* likewise */
	bool has_grouping, as_json;
};

const char *const grouping_names[] = {
	[JD_BY_FUNCTION] = "function", [JD_BY_TIER] = "tier",     [JD_BY_LINE] = "line",
	[JD_BY_OPCODE] = "op",         [JD_BY_MODULE] = "module", [JD_BY_THREAD] = "thread",
	[JD_BY_PROCESS] = "process",
};

static const char introduction[] =
	"Usage: jitdump report [-i perf.data] [--by WHAT | --tree | --callers FUNCTION] [OPTIONS]\n\n"
	"Says where the time went. Self is the time in a row's own code, and Tiers splits it; Total\n"
	"adds its callees, given call graphs. Compiled counts a function's compilations in all\n"
	"tiers. When a runtime takes much of the time, the program's own functions come first.\n";
static const char examples[] =
	"  jitdump report --guest --sort total\n"
	"  jitdump report --guest --callers parse\n"
	"  jitdump report --from 50% --focus handleRequest --by line\n"
	"  jitdump report -i server.data -p node --tree --min-share 2\n"
	"  jitdump report --json | jq '.rows[] | select(.compilations > 10) | .function'\n";

static const char *take_grouping(char *value, void *target)
{
	struct report_options *options = target;
	enum jd_grouping *grouping = &options->view.grouping;

	options->has_grouping = true;
	options->view.history = !strcmp(value, "event")         ? OF_EVENTS
				: !strcmp(value, "compilation") ? OF_COMPILATIONS
								: NO_HISTORY;
	for (*grouping = 0; *grouping < JD_COUNT(grouping_names); ++*grouping) {
		if (options->view.history || !strcmp(value, grouping_names[*grouping]))
			return NULL;
	}
	return "function, tier, line, op, module, event, compilation, thread or process";
}

static const char *take_order(char *value, void *sorts_by_total)
{
	*(bool *)sorts_by_total = !strcmp(value, "total");
	return !strcmp(value, "total") || !strcmp(value, "self") ? NULL : "self or total";
}

static const char *conflict(const struct report_options *options)
{
	const struct report_view *view = &options->view;

	if (view->is_tree && options->callee)
		return "--callers is a tree of its own; give it or --tree, not both";
	if (view->is_tree && (view->history || view->grouping != JD_BY_FUNCTION))
		return "--tree is a tree of functions; give it or --by, not both";
	if (options->callee && (view->history || view->grouping != JD_BY_FUNCTION))
		return "--callers is a tree of functions; to split one function's samples, give --focus with --by";
	if (options->as_json && (options->top > 0 || options->lowest_share > 0))
		return "--json has every row; leave out --top and --min-share";
	if (options->top > 0 && (view->is_tree || options->callee || view->grouping == JD_BY_TIER))
		return "--top limits functions, lines and ops; shorten this report with --min-share";
	return NULL;
}

static int parse(int argc, char **argv, struct report_options *options)
{
	struct report_view *view = &options->view;
	const struct option_row *rows = OPTIONS(
		PROFILE_OPTIONS(&options->query),
		{ 0, "by", "WHAT", take_grouping, options,
		  "function, tier, line, op, module, thread, process, event or compilation" },
		{ 0, "tree", NULL, take_flag, &view->is_tree, "the call tree, callers first" },
		{ 0, "callers", "FUNCTION", take_text, &options->callee,
		  "the tree of this function's callers" },
		{ 0, "sort", "ORDER", take_order, &view->sorts_by_total,
		  "by self (the default) or by total" },
		{ 0, "top", "N", take_count, &options->top,
		  "the most rows to show (default 25); 0 is all" },
		{ 0, "min-share", "P", take_share, &options->lowest_share,
		  "leave out totals under P percent (default 0; 0.5 in a tree)" },
		SKID_OPTION(&options->query),
		{ 0, "json", NULL, take_flag, &options->as_json, "every row, for programs" },
		QUERY_OPTIONS(&options->query));
	int status = parse_options(
		argc, argv,
		&(struct usage){ introduction, examples, rows, "name the recording with -i" });

	if (status < 0 && conflict(options))
		status = usage_error("report", "%s", conflict(options));
	view->gives_hints = !options->has_grouping && !view->is_tree && !options->callee &&
			    !options->query.guest;
	view->is_tree |= options->callee != NULL;
	view->top = options->top < 0 ? DEFAULT_TOP : options->top;
	view->lowest_share = options->lowest_share >= 0      ? options->lowest_share
			     : view->is_tree && options->top ? DEFAULT_TREE_SHARE
							     : 0;
	view->hint = view->lowest_share > 0 ? "--top 0 --min-share 0" : "--top 0";
	return status;
}

/* False if the report would have nothing to say. */
static bool explain_gaps(const struct jd_profile *profile, const struct report_view *view)
{
	bool has_ops = false, has_callers = false;

	for (uint32_t id = 0; id < profile->stacks.count; id++) {
		const struct jd_profile_frame *frame = jd_stack_frame(profile, id);

		has_ops |= frame->opcode != JD_EMPTY_STRING;
		has_callers |= jd_stack_caller(profile, id) != JD_NONE && !frame->inline_depth;
	}
	if (view->grouping == JD_BY_OPCODE && !has_ops)
		return fail(
			"no sampled code has IR ops: a JIT gives them to libjitdump with jitdump_op(), and JITDUMP=func leaves them out; try --by line");
	if (view->is_tree && !has_callers)
		notice("no sample has a caller; record with -g or --call-graph dwarf");
	if (profile->lost_samples)
		warning("perf lost samples; record with a larger -m or a lower -F");
	return true;
}

/* By default, a tree of callers leaves out what is small beside the function itself. */
static bool choose_callee(const struct report_options *options, const struct jd_profile *profile,
			  struct report_view *view)
{
	struct jd_totals totals;

	view->callee = find_function(profile, options->callee);
	must(!jd_totals_init(&totals, profile, JD_BY_FUNCTION));
	for (uint32_t i = 0; i < totals.count && options->lowest_share < 0 && options->top; i++) {
		if (totals.rows[i].key.function == view->callee)
			view->lowest_share = CALLER_SHARE * (double)totals.rows[i].total.weight /
					     (double)profile->weight;
	}
	jd_totals_deinit(&totals);
	return view->callee != JD_NONE;
}

static bool print_view(const struct report_options *options, struct jd_profile *profile,
		       const struct activities *activities)
{
	struct report_view view = options->view;

	if (options->query.guest)
		keep_guest(profile);
	if (options->callee && !choose_callee(options, profile, &view))
		return false;
	if (options->as_json) {
		print_json_report(profile, activities, &view);
	} else if (activities->wants_guest_view && !options->query.guest &&
		   !options->has_grouping && !view.is_tree) {
		view.top = options->top < 0 ? DEFAULT_TOP_OF_OVERVIEW : view.top;
		print_overview(profile, activities, &view);
	} else {
		print_report(profile, activities, &view);
	}
	return true;
}

static bool report(const struct report_options *options)
{
	const struct query *query = &options->query;
	enum jd_grouping grouping = options->view.grouping;
	unsigned details = grouping == JD_BY_LINE     ? WITH_LINES
			   : grouping == JD_BY_OPCODE ? WITH_OPS
						      : 0;
	struct jd_profile profile;

	details |= options->view.history == OF_COMPILATIONS || grouping == JD_BY_TIER
			   ? WITH_COMPILATIONS
			   : 0;

	bool good =
		collect_profile(query, details, &profile) && explain_gaps(&profile, &options->view);

	if (good) {
		struct activities activities = count_activities(&profile);

		good = print_view(options, &profile, &activities);
		free(activities.tiers.items);
	}
	jd_profile_deinit(&profile);
	return good;
}

int report_command(int argc, char **argv)
{
	struct report_options options = {
		.query.input.path = DEFAULT_RECORDING,
		.view = { .callee = JD_NONE, .terminal = terminal_of(stdout), .out = stdout },
		.top = -1,
		.lowest_share = -1,
	};
	int status = parse(argc, argv, &options);

	if (status < 0)
		status = report(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	query_deinit(&options.query);
	return status;
}
