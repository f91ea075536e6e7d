#include "commands/commands.h"
#include "commands/show/show.h"
#include "readers/dumps/dump_scanner.h"
#include "support/messages.h"
#include "support/options.h"

static const char introduction[] =
	"Usage: jitdump show [OPTIONS] FILE\n\n"
	"Prints each record of a jitdump, or each line of a perf map, as it is in the file, after\n"
	"its offset. Nothing is repaired; `jitdump check` says what is wrong.\n";
static const char examples[] =
	"  jitdump show /tmp/jitdump-1234.*/jit-1234.dump | less\n"
	"  jitdump show --json /tmp/perf-1234.map | jq -r '.records[].symbol'\n";

void begin_file(struct printer *printer, const char *path, const char *format)
{
	if (printer->is_json) {
		begin_row(printer);
		print_text(printer, "file", path);
		print_text(printer, "format", format);
	} else {
		fputs("  offset  record", stdout);
	}
	begin_list(printer, "records");
}

void end_file(struct printer *printer)
{
	end_list(printer);
	end_item(printer);
	putchar('\n');
}

int show_command(int argc, char **argv)
{
	struct printer printer = { .out = stdout };
	bool with_code = false;
	const struct option_row *rows =
		OPTIONS({ 0, "json", NULL, take_flag, &printer.is_json,
			  "one JSON document, with a record per line" },
			{ 0, "code", NULL, take_flag, &with_code,
			  "add the bytes of code, unwind data and unknown records, in hex" });
	int status =
		parse_options(argc, argv, &(struct usage){ introduction, examples, rows, NULL });

	if (status >= 0)
		return status;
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
