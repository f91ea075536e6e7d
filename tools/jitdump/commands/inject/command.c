#include "commands/commands.h"
#include "commands/inject/inject.h"
#include "support/messages.h"

enum { OPTION_LINES = OPTION_OWN, OPTION_KEEP_STACKS, OPTION_NO_INLINE };

static const char help[] =
	"Usage: jitdump inject [-i perf.data] [-o perf.jit.data] [OPTIONS]\n\n"
	"Names the JIT code in a recording from its dumps and maps. Stock perf report, perf script\n"
	"and perf annotate read the result, which has its images in OUTPUT.jit/.\n\n" INPUT_HELP
	"  -o, --output FILE  the result (default perf.jit.data); - is standard output\n"
	"      --lines WHAT   src, the default, or ir: show the op table in place of source lines\n"
	"      --no-inline    add no inline frames to the callchains\n"
	"      --keep-stacks  leave the samples as they are: no unwinding, no inline frames\n"
	"  -j, --jit          accepted, as by perf inject\n\n"
	"Examples:\n"
	"  jitdump inject && perf report -i perf.jit.data\n"
	"  jitdump inject --lines ir && perf annotate -i perf.jit.data\n"
	"  jitdump inject -i server.data --search ./dumps -o - | perf script -i -\n";

static int parse(int argc, char **argv, struct inject_options *options)
{
	static const struct option known[] = {
		INPUT_LONG_OPTIONS,
		{ "output", required_argument, NULL, 'o' },
		{ "lines", required_argument, NULL, OPTION_LINES },
		{ "keep-stacks", no_argument, NULL, OPTION_KEEP_STACKS },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "jit", no_argument, NULL, 'j' },
		{ 0 },
	};
	int option, status = -1;

	while (status < 0 &&
	       (option = getopt_long(argc, argv, INPUT_SHORT_OPTIONS "o:j", known, NULL)) != -1) {
		if (option == 'o')
			options->output = optarg;
		else if (option == OPTION_LINES &&
			 (!strcmp(optarg, "ir") || !strcmp(optarg, "src")))
			options->lines_from_ops = !strcmp(optarg, "ir");
		else if (option == OPTION_LINES)
			status = usage_error("inject", "--lines takes src or ir, not \"%s\"",
					     optarg);
		else if (option == OPTION_KEEP_STACKS)
			options->keep_stacks = true;
		else if (option == OPTION_NO_INLINE)
			options->no_inline = true;
		else if (option != 'j')
			status = take_input_option(option, argv, help, &options->input);
	}
	if (status < 0 && optind < argc)
		status = usage_error("inject", "unexpected \"%s\"; name the recording with -i",
				     argv[optind]);
	return status;
}

int inject_command(int argc, char **argv)
{
	struct inject_options options = { .input.path = DEFAULT_RECORDING,
					  .output = DEFAULT_INJECTED };
	int status = parse(argc, argv, &options);

	if (status < 0)
		status = inject(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	free(options.input.search.items);
	return status;
}
