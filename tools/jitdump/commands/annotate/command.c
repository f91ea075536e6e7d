#include "commands/annotate/listing.h"
#include "commands/commands.h"
#include "commands/inject/inject.h"
#include "support/messages.h"

#define DEFAULT_LIMIT 3

static const char help[] =
	"Usage: jitdump annotate [-i perf.data] [OPTIONS] FUNCTION\n\n"
	"Lists a JIT function's source lines, their IR ops and their instructions, each with its\n"
	"share of the samples. FUNCTION is part of a name, or of a symbol such as \"Tier: name\".\n"
	"Source files are also looked for in the folders of --search.\n\n" QUERY_HELP
	"  -a, --all          every sampled compilation (default: the 3 hottest)\n\n"
	"Examples:\n"
	"  jitdump annotate parse\n"
	"  jitdump annotate -i server.data --all 'Baseline: parse'\n";

static int parse(int argc, char **argv, struct query *query, size_t *limit)
{
	static const struct option known[] = {
		QUERY_LONG_OPTIONS,
		{ "all", no_argument, NULL, 'a' },
		{ 0 },
	};
	int option, status = -1;

	while (status < 0 &&
	       (option = getopt_long(argc, argv, QUERY_SHORT_OPTIONS "a", known, NULL)) != -1) {
		if (option == 'a')
			*limit = SIZE_MAX;
		else
			status = take_query_option(option, argv, help, query);
	}
	if (status < 0 && (argc - optind != 1 || !argv[optind][0]))
		status = usage_error("annotate", "name one function; `jitdump report` lists them");
	return status;
}

static bool annotate(const struct query *query, const char *function, size_t limit)
{
	struct hits hits;
	struct choice choice = { 0 };
	bool is_found =
		collect_hits(query, &hits) && choose_function(&hits, query, function, &choice);

	if (is_found)
		print_listing(&choice, query, limit, hits.weight);
	choice_deinit(&choice);
	hits_deinit(&hits);
	return is_found;
}

int annotate_command(int argc, char **argv)
{
	struct query query = { .input.path = DEFAULT_RECORDING };
	size_t limit = DEFAULT_LIMIT;
	int status = parse(argc, argv, &query, &limit);

	if (status < 0)
		status = annotate(&query, argv[optind], limit) ? EXIT_SUCCESS : EXIT_FAILURE;
	query_deinit(&query);
	return status;
}
