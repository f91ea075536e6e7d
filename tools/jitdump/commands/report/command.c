#include "commands/commands.h"
#include "commands/report/report.h"
#include "replay/collect.h"
#include "support/messages.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_TOP 25
#define DEFAULT_TREE_SHARE 0.005

enum { OPTION_BY = OPTION_AFTER_QUERY, OPTION_TREE, OPTION_TOP, OPTION_MIN_SHARE, OPTION_JSON };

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

static const char help[] =
	"Usage: jitdump report [-i perf.data] [--by WHAT | --tree] [OPTIONS]\n\n"
	"Says where the time went. Self is the time in a row's own code, and Tiers splits it; Total\n"
	"adds its callees, given call graphs. Compiled counts a function's compilations in all\n"
	"tiers. It needs no inject first.\n\n" QUERY_HELP
	"      --by WHAT      function (the default), tier, line, or op: the IR opcode\n"
	"      --tree         the call tree, callers first\n"
	"      --top N        the most functions, lines or ops to show (default 25); 0 is all\n"
	"      --min-share P  leave out totals under P percent (default 0; 0.5 with --tree)\n"
	"      --json         every row, for programs\n\n"
	"Examples:\n"
	"  jitdump report --by tier\n"
	"  jitdump report -i server.data -p node --tree --min-share 2\n"
	"  jitdump report --json | jq '.rows[] | select(.compilations > 10) | .function'\n";

static bool parse_count(const char *text, uint64_t *count)
{
	char *end;

	*count = strtoull(text, &end, 10);
	return isdigit((unsigned char)text[0]) && !*end;
}

static bool parse_percent(const char *text, double *share)
{
	char *end;

	*share = strtod(text, &end) / 100;
	return end > text && (!*end || !strcmp(end, "%")) && *share >= 0 && *share <= 1;
}

static bool parse_grouping(const char *text, enum jd_grouping *grouping)
{
	for (*grouping = 0; *grouping < JD_COUNT(grouping_names); ++*grouping) {
		if (!strcmp(text, grouping_names[*grouping]))
			return true;
	}
	return false;
}

static int take_option(int option, char **argv, struct report_options *options)
{
	struct report_view *view = &options->view;
	const char *wanted = NULL;

	switch (option) {
	case OPTION_BY:
		if (!parse_grouping(optarg, &view->grouping))
			wanted = "--by takes function, tier, line or op";
		break;
	case OPTION_TOP:
		options->has_top = true;
		if (!parse_count(optarg, &view->top))
			wanted = "--top takes a number of rows";
		break;
	case OPTION_MIN_SHARE:
		options->has_share = true;
		if (!parse_percent(optarg, &view->lowest_share))
			wanted = "--min-share takes a percentage from 0 to 100";
		break;
	case OPTION_TREE:
		view->is_tree = true;
		break;
	case OPTION_JSON:
		options->as_json = true;
		break;
	default:
		return take_query_option(option, argv, help, &options->query);
	}
	return wanted ? usage_error("report", "%s, not \"%s\"", wanted, optarg) : -1;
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
	static const struct option known[] = {
		QUERY_LONG_OPTIONS,
		{ "by", required_argument, NULL, OPTION_BY },
		{ "tree", no_argument, NULL, OPTION_TREE },
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "min-share", required_argument, NULL, OPTION_MIN_SHARE },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ 0 },
	};
	int option, status = -1;

	while (status < 0 &&
	       (option = getopt_long(argc, argv, QUERY_SHORT_OPTIONS, known, NULL)) != -1)
		status = take_option(option, argv, options);
	if (status < 0 && optind < argc)
		status = usage_error("report", "unexpected \"%s\"; name the recording with -i",
				     argv[optind]);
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
