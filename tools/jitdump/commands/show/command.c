#include "commands/commands.h"
#include "commands/show/show.h"
#include "format/records.h"
#include "readers/dumps/window.h"
#include "support/messages.h"
#include "support/options.h"

enum { OPTION_JSON = OPTION_OWN, OPTION_CODE };

static const char help[] =
	"Usage: jitdump show [OPTIONS] FILE\n\n"
	"Prints each record of a jitdump, or each line of a perf map, as it is in the file, after\n"
	"its offset. Nothing is repaired; `jitdump check` says what is wrong.\n\n"
	"      --json         one JSON document, with a record per line\n"
	"      --code         add the bytes of code, unwind data and unknown records, in hex\n\n"
	"Examples:\n"
	"  jitdump show /tmp/jitdump-1234.*/jit-1234.dump | less\n"
	"  jitdump show --json /tmp/perf-1234.map | jq -r '.records[].symbol'\n";

static bool has_dump_magic(const char *path)
{
	struct file_window file;

	if (window_open(&file, path, WINDOW_FOR_LOOKUP))
		return false;

	struct jd_cursor in = jd_cursor_over(window_view(&file, 0, sizeof(uint32_t)));
	uint32_t magic = jd_get_u32(&in);

	window_close(&file);
	return magic == JD_DUMP_MAGIC || magic == __builtin_bswap32(JD_DUMP_MAGIC);
}

int show_command(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "code", no_argument, NULL, OPTION_CODE },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct printer printer = { 0 };
	bool with_code = false;

	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == OPTION_JSON)
			printer.is_json = true;
		else if (option == OPTION_CODE)
			with_code = true;
		else
			return take_input_option(option, argv, help, &(struct input_options){ 0 });
	}
	if (argc - optind != 1)
		return usage_error("show", "name one jitdump or perf map");

	const char *path = argv[optind];
	const char *problem = has_dump_magic(path) ? show_dump(&printer, path, with_code)
						   : show_map(&printer, path);

	if (!problem)
		return EXIT_SUCCESS;
	fail("can't show %s: %s; give a jit-PID.dump or a perf-PID.map", path, problem);
	return EXIT_FAILURE;
}
