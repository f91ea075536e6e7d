#include "commands/check/check.h"
#include "commands/commands.h"
#include "support/messages.h"
#include "support/options.h"

static const char introduction[] =
	"Usage: jitdump check [OPTIONS] FILE...\n\n"
	"Finds the faults in any runtime's dumps and perf maps, and tells what perf or samply will\n"
	"do with each and how to fix it. The exit status is 1 if a file can't be read, or has an\n"
	"error: something that stock perf would lose or misattribute.\n";
static const char examples[] = "  jitdump check jit-1234.dump /tmp/perf-1234.map\n"
			       "  jitdump check --json jit-*.dump | jq -r '.[].findings[].name'\n";

/* Returns whether the file passes. */
static bool check_and_print(const char *path, bool as_json)
{
	struct verdict verdict;

	check_file(path, &verdict);
	if (verdict.failure)
		fail("%s: can't be checked: %s", path, verdict.failure);
	if (as_json)
		print_verdict_as_json(&verdict);
	else if (!verdict.failure)
		print_verdict(&verdict);

	bool passes = !verdict.failure && !count_findings(&verdict, SEVERITY_ERROR);

	verdict_deinit(&verdict);
	return passes;
}

int check_command(int argc, char **argv)
{
	bool as_json = false, lists_rules = false, all_pass = true;
	const struct option_row *rows = OPTIONS(
		{ 'v', "verbose", NULL, take_flag, &be_verbose,
		  "also show notes: what is harmless, or inherent in correct use" },
		{ 0, "json", NULL, take_flag, &as_json, "print an array with one object per file" },
		{ 0, "list", NULL, take_flag, &lists_rules,
		  "print every finding that there is, with tabs between the columns" });
	int status =
		parse_options(argc, argv, &(struct usage){ introduction, examples, rows, NULL });

	if (status >= 0)
		return status;
	if (lists_rules) {
		print_rules();
		return EXIT_SUCCESS;
	}
	if (optind == argc)
		return usage_error("check", "name a dump or a perf map");
	for (int i = optind; i < argc; i++) {
		if (as_json)
			fputs(i == optind ? "[" : ",\n ", stdout);
		all_pass &= check_and_print(argv[i], as_json);
	}
	if (as_json)
		puts("]");
	return all_pass ? EXIT_SUCCESS : EXIT_FAILURE;
}
