#include "analysis/render/writers.h"
#include "commands/commands.h"
#include "replay/collect.h"
#include "support/messages.h"
#include "support/staging.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTION_FORMAT = OPTION_AFTER_QUERY };

struct export_options {
	struct query query;
	const struct jd_format *format;
	const char *output;
};

static const char help[] =
	"Usage: jitdump export [-i perf.data] [--format FORMAT] [-o FILE] [OPTIONS]\n\n"
	"Writes a recording's profile for another viewer. It needs no inject first.\n\n"
	"  gecko   .json    the Firefox Profiler: a timeline, a colour per tier, compilations\n"
	"  pprof   .pb.gz   pprof, Parca and Pyroscope; each sample has the label \"tier\"\n"
	"  folded  .folded  flamegraph.pl and speedscope\n"
	"  svg     .svg     a flame graph for any browser, coloured by tier\n\n" QUERY_HELP
	"  -o, --output FILE  the result (default -, standard output)\n"
	"      --format NAME  one of the above (default: by the extension of FILE)\n\n"
	"Examples:\n"
	"  jitdump export -o profile.json\n"
	"  jitdump export -o cpu.pb.gz && pprof -top -tagfocus tier=Baseline cpu.pb.gz\n"
	"  jitdump export -p node --format folded | flamegraph.pl >node.svg\n";

static bool is_stdout(const char *path)
{
	return !strcmp(path, "-");
}

/* False after wrong usage. */
static bool settle_format(struct export_options *options)
{
	if (!options->format)
		options->format = jd_format_of_path(options->output);
	if (!options->format && is_stdout(options->output))
		usage_error("export", "give --format (" JD_FORMAT_NAMES
				      "), or -o with a file that ends in " JD_FORMAT_EXTENSIONS);
	else if (!options->format)
		usage_error("export",
			    "the name %s tells no format; end it in " JD_FORMAT_EXTENSIONS
			    ", or give --format",
			    options->output);
	else if (options->format->is_binary && is_stdout(options->output) && isatty(STDOUT_FILENO))
		usage_error("export",
			    "%s is binary, and the output is a terminal; add -o profile%s",
			    options->format->name, options->format->extensions[0]);
	else
		return true;
	return false;
}

static int parse(int argc, char **argv, struct export_options *options)
{
	static const struct option known[] = {
		QUERY_LONG_OPTIONS,
		{ "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ 0 },
	};
	int option, status = -1;

	while (status < 0 &&
	       (option = getopt_long(argc, argv, QUERY_SHORT_OPTIONS "o:", known, NULL)) != -1) {
		if (option == 'o')
			options->output = optarg;
		else if (option == OPTION_FORMAT && jd_format_named(optarg))
			options->format = jd_format_named(optarg);
		else if (option == OPTION_FORMAT)
			status = usage_error(
				"export", "--format takes one of " JD_FORMAT_NAMES ", not \"%s\"",
				optarg);
		else
			status = take_query_option(option, argv, help, &options->query);
	}
	if (status < 0 && optind < argc)
		status = usage_error(
			"export",
			"unexpected \"%s\"; name the recording with -i, and the result with -o",
			argv[optind]);
	return status < 0 && !settle_format(options) ? EXIT_USAGE : status;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !is_stdout(a) && stat(a, &first) == 0 && stat(b, &second) == 0 &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void say_how_to_view(const struct jd_format *format, const char *path)
{
	if (format->write == jd_write_gecko)
		notice("to view it, load it at https://profiler.firefox.com, which uploads nothing");
	else if (format->write == jd_write_pprof)
		notice("to view it: pprof -http=: %s", path);
	else if (format->write == jd_write_folded)
		notice("to view it, load it in speedscope, or: flamegraph.pl %s >flame.svg", path);
	else
		notice("to view it, open it in a browser");
}

/* The output is opened first, so that a bad path is told before the long part. */
static bool export_profile(const struct export_options *options)
{
	const struct jd_format *format = options->format;
	unsigned details = (format->needs_lines ? WITH_LINES : 0) |
			   (format->needs_timeline ? WITH_TIMELINE : 0);
	struct staged_file file;
	struct jd_profile profile;

	if (is_same_file(options->output, options->query.input.path))
		return fail("%s is the recording; give -o another name", options->output);
	if (!staged_open(&file, options->output, 0666))
		return false;

	bool good = collect_profile(&options->query, details, &profile);

	if (good)
		must(format->write(&profile, file.stream) == 0);
	good = staged_close(&file) && good && staged_publish(&file);
	if (good && profile.lost_samples)
		warning("perf lost %" PRIu64 " samples; record with a larger -m or a lower -F",
			profile.lost_samples);
	if (good && file.temporary) {
		notice("wrote %s, with %" PRIu64 " samples", file.path, profile.samples);
		say_how_to_view(format, file.path);
	}
	jd_profile_deinit(&profile);
	return good;
}

int export_command(int argc, char **argv)
{
	struct export_options options = { .query.input.path = DEFAULT_RECORDING, .output = "-" };
	int status = parse(argc, argv, &options);

	if (status < 0)
		status = export_profile(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	query_deinit(&options.query);
	return status;
}
