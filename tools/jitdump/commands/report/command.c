#include "commands/commands.h"
#include "commands/report/report.h"
#include "replay/collect.h"
#include "support/messages.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_TOP 25
#define DEFAULT_TREE_SHARE 0.005

struct report_options {
	struct query query;
	struct report_view view;
	bool as_json, has_top, has_share;
};

const char *const grouping_names[] = {
	[JD_BY_FUNCTION] = "function",
	[JD_BY_TIER] = "tier",
	[JD_BY_LINE] = "line",
	[JD_BY_OPCODE] = "op",
};

static const char introduction[] =
	"Usage: jitdump report [-i perf.data] [--by WHAT | --tree] [OPTIONS]\n\n"
	"Says where the time went. Self is the time in a row's own code, and Tiers splits it; Total\n"
	"adds its callees, given call graphs. Compiled counts a function's compilations in all\n"
	"tiers. It needs no inject first.\n";
static const char examples[] =
	"  jitdump report --by tier\n"
	"  jitdump report -i server.data -p node --tree --min-share 2\n"
	"  jitdump report --json | jq '.rows[] | select(.compilations > 10) | .function'\n";

static bool parse_count(const char *text, uint64_t *count)
{
	char *end;

	*count = strtoull(text, &end, 10);
	return isdigit((unsigned char)text[0]) && !*end;
}

static const char *take_top(char *value, void *target)
{
	struct report_options *options = target;

	options->has_top = true;
	return parse_count(value, &options->view.top) ? NULL : "a number of rows";
}

static const char *take_share(char *value, void *target)
{
	struct report_options *options = target;
	char *end;
	double share = options->view.lowest_share = strtod(value, &end) / 100;

	options->has_share = true;
	return end > value && (!*end || !strcmp(end, "%")) && share >= 0 && share <= 1
		       ? NULL
		       : "a percentage from 0 to 100";
}

static const char *take_grouping(char *value, void *target)
{
	enum jd_grouping *grouping = target;

	for (*grouping = 0; *grouping < JD_COUNT(grouping_names); ++*grouping) {
		if (!strcmp(value, grouping_names[*grouping]))
			return NULL;
	}
	return "function, tier, line or op";
}

static const char *conflict(const struct report_options *options)
{
	const struct report_view *view = &options->view;
	bool limits_rows = options->has_top && view->top;

	if (view->is_tree && view->grouping != JD_BY_FUNCTION)
		return "--tree is a tree of functions; give it or --by, not both";
	if (options->as_json && (limits_rows || view->lowest_share > 0))
		return "--json has every row; leave out --top and --min-share";
	if (limits_rows && (view->is_tree || view->grouping == JD_BY_TIER))
		return "--top limits functions, lines and ops; shorten this report with --min-share";
	return NULL;
}

static int parse(int argc, char **argv, struct report_options *options)
{
	const struct option_row *rows = OPTIONS(
		QUERY_OPTIONS(&options->query),
		{ 0, "by", "WHAT", take_grouping, &options->view.grouping,
		  "function (the default), tier, line, or op: the IR opcode" },
		{ 0, "tree", NULL, take_flag, &options->view.is_tree,
		  "the call tree, callers first" },
		{ 0, "top", "N", take_top, options,
		  "the most functions, lines or ops to show (default 25); 0 is all" },
		{ 0, "min-share", "P", take_share, options,
		  "leave out totals under P percent (default 0; 0.5 with --tree)" },
		{ 0, "json", NULL, take_flag, &options->as_json, "every row, for programs" });
	int status = parse_options(
		argc, argv,
		&(struct usage){ introduction, examples, rows, "name the recording with -i" });

	if (status < 0 && conflict(options))
		status = usage_error("report", "%s", conflict(options));
	if (options->view.is_tree && !options->has_share &&
	    !(options->has_top && !options->view.top))
		options->view.lowest_share = DEFAULT_TREE_SHARE;
	return status;
}

/* Shells do not export COLUMNS, so where it is set it is meant, on a pipe too. */
static size_t output_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	uint64_t width;

	if (columns && parse_count(columns, &width))
		return jd_min(width, UINT16_MAX);
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/* False if the report would have nothing to say. */
static bool explain_gaps(const struct jd_profile *profile, const struct report_view *view)
{
	bool has_ops = false, has_callers = false;

	for (uint32_t id = 0; id < profile->stacks.count; id++) {
		struct jd_stack_key stack = jd_profile_stack(profile, id)->key;
		const struct jd_profile_frame *frame = jd_profile_frame(profile, stack.frame);

		has_ops |= frame->opcode != JD_EMPTY_STRING;
		has_callers |= stack.prefix != JD_NONE && !frame->inline_depth;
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

static bool report(const struct report_options *options)
{
	static const unsigned details[] = {
		[JD_BY_LINE] = WITH_LINES, [JD_BY_OPCODE] = WITH_OPS | LEAVES_ONLY
	};
	const struct report_view *view = &options->view;
	struct jd_profile profile;
	bool good = collect_profile(&options->query, details[view->grouping], &profile) &&
		    explain_gaps(&profile, view);

	if (good && options->as_json)
		print_json_report(&profile, view);
	else if (good)
		print_report(&profile, view);
	jd_profile_deinit(&profile);
	return good;
}

int report_command(int argc, char **argv)
{
	struct report_options options = {
		.query.input.path = DEFAULT_RECORDING,
		.view = { .top = DEFAULT_TOP,
			  .terminal = { output_width(), wants_colour(stdout) } },
	};
	int status = parse(argc, argv, &options);

	if (status < 0)
		status = report(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	query_deinit(&options.query);
	return status;
}
