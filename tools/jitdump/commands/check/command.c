#include "commands/check/check.h"
#include "commands/check/output.h"
#include "commands/commands.h"
#include "support/messages.h"
#include "support/options.h"

enum { OPTION_JSON = OPTION_OWN, OPTION_LIST };

static const char help[] =
	"Usage: jitdump check [OPTIONS] FILE...\n\n"
	"Finds the faults in any runtime's dumps and perf maps, and tells what perf or samply will\n"
	"do with each and how to fix it. The exit status is 1 if a file can't be read, or has an\n"
	"error: something that stock perf would lose or misattribute.\n\n"
	"  -v, --verbose  also show notes: what is harmless, or inherent in correct use\n"
	"      --json     print an array with one object per file\n"
	"      --list     print every finding that there is, with tabs between the columns\n\n"
	"Examples:\n"
	"  jitdump check jit-1234.dump /tmp/perf-1234.map\n"
	"  jitdump check --json jit-*.dump | jq -r '.[].findings[].name'\n";

static int parse(int argc, char **argv, bool *as_json)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "list", no_argument, NULL, OPTION_LIST },
		{ "verbose", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct input_options unused = { 0 };
	int option, status = -1;

	while (status < 0 && (option = getopt_long(argc, argv, ":vh", known, NULL)) != -1) {
		if (option == OPTION_LIST) {
			print_rules();
			status = EXIT_SUCCESS;
		} else if (option == OPTION_JSON) {
			*as_json = true;
		} else {
			status = take_input_option(option, argv, help, &unused);
		}
	}
	if (status < 0 && optind == argc)
		status = usage_error("check", "name a dump or a perf map");
	return status;
}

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
	bool as_json = false, all_pass = true;
	int status = parse(argc, argv, &as_json);

	if (status >= 0)
		return status;
	for (int i = optind; i < argc; i++) {
		if (as_json)
			fputs(i == optind ? "[" : ",\n ", stdout);
		all_pass &= check_and_print(argv[i], as_json);
	}
	if (as_json)
		puts("]");
	return all_pass ? EXIT_SUCCESS : EXIT_FAILURE;
}
