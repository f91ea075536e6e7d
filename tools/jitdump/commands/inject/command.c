#include "commands/commands.h"
#include "commands/inject/inject.h"
#include "support/messages.h"

static const char introduction[] =
	"Usage: jitdump inject [-i perf.data] [-o perf.jit.data] [OPTIONS]\n\n"
	"Names the JIT code in a recording from its dumps and maps. Stock perf report, perf script\n"
	"and perf annotate read the result, which has its images in OUTPUT.jit/.\n";
static const char examples[] =
	"  jitdump inject && perf report -i perf.jit.data\n"
	"  jitdump inject --lines ir && perf annotate -i perf.jit.data\n"
	"  jitdump inject -i server.data --search ./dumps -o - | perf script -i -\n";

static const char *take_lines(char *value, void *from_ops)
{
	*(bool *)from_ops = !strcmp(value, "ir");
	return !strcmp(value, "ir") || !strcmp(value, "src") ? NULL : "src or ir";
}

int inject_command(int argc, char **argv)
{
	struct inject_options options = { .input.path = DEFAULT_RECORDING,
					  .output = DEFAULT_INJECTED };
	const struct option_row *rows = OPTIONS(
		INPUT_OPTIONS(&options.input),
		{ 'o', "output", "FILE", take_text, &options.output,
		  "the result (default perf.jit.data); - is standard output" },
		{ 0, "lines", "WHAT", take_lines, &options.lines_from_ops,
		  "src, the default, or ir: show the op table in place of source lines" },
		{ 0, "no-inline", NULL, take_flag, &options.no_inline,
		  "add no inline frames to the callchains" },
		{ 0, "keep-stacks", NULL, take_flag, &options.keep_stacks,
		  "leave the samples as they are: no unwinding, no inline frames" },
		{ 'j', "jit", NULL, take_flag, &(bool){ false }, "accepted, as by perf inject" });
	int status = parse_options(
		argc, argv,
		&(struct usage){ introduction, examples, rows, "name the recording with -i" });

	if (status < 0)
		status = inject(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	free(options.input.search.items);
	return status;
}
