#include "analysis/render/writers.h"
#include "commands/commands.h"
#include "replay/collect.h"
#include "support/messages.h"
#include "support/staging.h"
#include "commands/page/page.h"

#include <inttypes.h>
#include <unistd.h>

struct export_options {
	struct query query;
	const struct jd_format *format;
	const char *output;
	bool omits_source;
};

/* The profiler in a process has the other formats too. It has no listings, and so no page. */
static const struct jd_format page_format = { PAGE_FORMAT, .extensions = { ".html" } };

#define FORMAT_NAMES PAGE_FORMAT ", " JD_FORMAT_NAMES
#define FORMAT_EXTENSIONS ".html, " JD_FORMAT_EXTENSIONS

static const char introduction[] =
	"Usage: jitdump export [-i perf.data] [--format FORMAT] [-o FILE] [OPTIONS]\n\n"
	"Writes a recording's profile as a page, or for another viewer. It needs no inject first.\n\n"
	"  html    .html    one page for any browser: a timeline, a flame graph, functions and code\n"
	"  gecko   .json    the Firefox Profiler: a timeline, a colour per tier, compilations\n"
	"  pprof   .pb.gz   pprof, Parca and Pyroscope; each sample has the label \"tier\"\n"
	"  folded  .folded  flamegraph.pl and speedscope\n"
	"  svg     .svg     a flame graph for any browser, coloured by tier\n";
static const char examples[] =
	"  jitdump export -o profile.html\n"
	"  jitdump export -o profile.json\n"
	"  jitdump export --guest -o flame.svg\n"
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
		options->format = is_page_path(options->output)
					  ? &page_format
					  : jd_format_of_path(options->output);
	if (!options->format && is_stdout(options->output))
		usage_error("export", "give --format (" FORMAT_NAMES
				      "), or -o with a file that ends in " FORMAT_EXTENSIONS);
	else if (!options->format)
		usage_error("export",
			    "the name %s tells no format; end it in " FORMAT_EXTENSIONS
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

static const char *take_format(char *value, void *target)
{
	const struct jd_format **format = target;

	*format = strcmp(value, PAGE_FORMAT) ? jd_format_named(value) : &page_format;
	return *format ? NULL : "one of " FORMAT_NAMES;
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

static bool export_page(const struct export_options *options, struct jd_profile *profile,
			struct jd_output_file *file)
{
	struct page page;

	page_init(&page, &options->query, options->omits_source);

	bool good = page_collect(&page, options->query.input.path, 0, profile);

	if (good)
		page_add_recordings(&page);
	if (good && !options->query.guest) {
		page_begin_view(&page);
		page_end_view(&page);
	}
	if (good && page_has_guest(&page)) {
		page_keep_guest(&page);
		page_begin_view(&page);
		page_end_view(&page);
	}
	if (good)
		good = page_write(&page, file);
	else
		staged_close(file);
	page_deinit(&page);
	return good;
}

static bool export_for_viewer(const struct export_options *options, struct jd_profile *profile,
			      struct jd_output_file *file)
{
	const struct jd_format *format = options->format;
	unsigned details = (format->needs_lines ? WITH_LINES : 0) |
			   (format->needs_timeline ? WITH_TIMELINE : 0);
	bool good = collect_profile(&options->query, details, profile);

	if (good && options->query.guest)
		keep_guest(profile);
	if (good)
		must(format->write(profile, file->stream) == 0);
	good = staged_close(file) && good && staged_publish(file);
	if (good && file->temporary) {
		notice("wrote %s, with %" PRIu64 " samples", file->path, profile->samples);
		say_how_to_view(format, file->path);
	}
	return good;
}

/* The output is opened first, so that a bad path is told before the long part. */
static bool export_profile(const struct export_options *options)
{
	struct jd_output_file file;
	struct jd_profile profile;

	if (!is_stdout(options->output) && is_same_file(options->output, options->query.input.path))
		return fail("%s is the recording; give -o another name", options->output);
	if (!staged_open(&file, options->output, 0666))
		return false;

	bool good = (options->format == &page_format ? export_page
						     : export_for_viewer)(options, &profile, &file);

	if (good && profile.lost_samples)
		warning("perf lost %" PRIu64 " samples; record with a larger -m or a lower -F",
			profile.lost_samples);
	jd_profile_deinit(&profile);
	return good;
}

int export_command(int argc, char **argv)
{
	struct export_options options = { .query.input.path = DEFAULT_RECORDING, .output = "-" };
	const struct option_row *rows =
		OPTIONS(PROFILE_OPTIONS(&options.query), QUERY_OPTIONS(&options.query),
			{ 'o', "output", "FILE", take_text, &options.output,
			  "the result (default -, standard output)" },
			{ 0, "format", "NAME", take_format, &options.format,
			  "one of the above (default: by the extension of FILE)" },
			NO_SOURCE_OPTION(&options.omits_source), SKID_OPTION(&options.query));
	int status = parse_options(
		argc, argv,
		&(struct usage){ introduction, examples, rows,
				 "name the recording with -i, and the result with -o" });

	if (status < 0 && !settle_format(&options))
		status = EXIT_USAGE;

	if (status < 0)
		status = export_profile(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
	query_deinit(&options.query);
	return status;
}
