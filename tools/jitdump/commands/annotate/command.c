#include "commands/annotate/listing.h"
#include "commands/commands.h"
#include "support/messages.h"

#define DEFAULT_LIMIT 3

static const char introduction[] =
	"Usage: jitdump annotate [-i perf.data] [OPTIONS] FUNCTION\n\n"
	"Lists a JIT function's source lines, their IR ops and their instructions, each with its\n"
	"share of the samples. FUNCTION is part of a name, or of a symbol such as \"Tier: name\".\n"
	"Source files are also looked for in the folders of --search.\n";
static const char examples[] = "  jitdump annotate parse\n"
			       "  jitdump annotate -i server.data --all 'Baseline: parse'\n";

static bool annotate(const struct query *query, const char *function,
		     const struct listing_view *view, bool as_json)
{
	struct hits hits;
	struct choice choice = { 0 };
	bool is_found = collect_hits(query, false, &hits) &&
			choose_function(&hits, query, function, &choice);

	if (is_found)
		(as_json ? print_json_listings : print_listings)(&choice, &hits, view);
	choice_deinit(&choice);
	hits_deinit(&hits);
	return is_found;
}

int annotate_command(int argc, char **argv)
{
	struct query query = { .input.path = DEFAULT_RECORDING };
	struct listing_view view = { 0 };
	bool shows_all = false, as_json = false;
	const struct option_row *rows =
		OPTIONS(QUERY_OPTIONS(&query),
			{ 'a', "all", NULL, take_flag, &shows_all,
			  "every sampled compilation (default: the 3 hottest)" },
			{ 0, "full", NULL, take_flag, &view.is_full,
			  "cold stretches too, which are else folded" },
			SKID_OPTION(&query),
			{ 0, "json", NULL, take_flag, &as_json,
			  "every compilation and row, for programs" });
	int status =
		parse_options(argc, argv, &(struct usage){ introduction, examples, rows, NULL });

	if (status < 0 && (argc - optind != 1 || !argv[optind][0]))
		status = usage_error("annotate", "name one function; `jitdump report` lists them");
	view.limit = shows_all || as_json ? SIZE_MAX : DEFAULT_LIMIT;
	view.no_inline = query.no_inline;
	if (status < 0)
		status = annotate(&query, argv[optind], &view, as_json) ? EXIT_SUCCESS
									: EXIT_FAILURE;
	query_deinit(&query);
	return status;
}
