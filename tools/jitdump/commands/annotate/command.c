#include "commands/annotate/choice.h"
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

static bool annotate(const struct query *query, const char *function, size_t limit)
{
	struct hits hits;
	struct choice choice = { 0 };
	bool is_found =
		collect_hits(query, &hits) && choose_function(&hits, query, function, &choice);

	if (is_found)
		print_listing(&choice, &hits.machine.sources, query->no_inline, limit, hits.weight);
	choice_deinit(&choice);
	hits_deinit(&hits);
	return is_found;
}

int annotate_command(int argc, char **argv)
{
	struct query query = { .input.path = DEFAULT_RECORDING };
	bool shows_all = false;
	const struct option_row *rows = OPTIONS(
		QUERY_OPTIONS(&query), { 'a', "all", NULL, take_flag, &shows_all,
					 "every sampled compilation (default: the 3 hottest)" });
	int status =
		parse_options(argc, argv, &(struct usage){ introduction, examples, rows, NULL });

	if (status < 0 && (argc - optind != 1 || !argv[optind][0]))
		status = usage_error("annotate", "name one function; `jitdump report` lists them");
	if (status < 0)
		status = annotate(&query, argv[optind], shows_all ? SIZE_MAX : DEFAULT_LIMIT)
				 ? EXIT_SUCCESS
				 : EXIT_FAILURE;
	query_deinit(&query);
	return status;
}
