#include "commands/show/show.h"

#include "readers/dumps/map_scanner.h"

#include <stdio.h>

#define QUOTED_BYTES 200
/* Any large file may have a line that reads as an entry, but not this early. */
#define FIRST_ENTRY_WITHIN 1024

struct map_show {
	struct printer *printer;
	struct map_scanner scanner;
};

static void show_fault(void *context, enum repair repair, uint64_t offset)
{
	struct map_show *show = context;

	begin_item(show->printer, offset, "oddity");
	print_text(show->printer, "what", repair_description(repair));
	if (repair == REPAIR_BAD_LINE) {
		uint8_t spare[QUOTED_BYTES];
		struct jd_span text =
			window_peek(&show->scanner.file, offset, sizeof(spare), spare);
		const uint8_t *end = memchr(text.data, '\n', text.size);

		if (end)
			text.size = end - text.data;
		print_span(show->printer, "text", text);
	}
	end_item(show->printer);
}

static void show_entry(struct printer *printer, const struct map_entry *entry)
{
	begin_item(printer, entry->offset, "entry");
	print_hex(printer, "address", entry->address);
	print_number(printer, "code_size", entry->size);
	print_span(printer, "symbol",
		   (struct jd_span){ (const uint8_t *)entry->symbol, entry->symbol_length });
	end_item(printer);
}

static const char *check_is_map(const char *path)
{
	struct map_scanner scanner;
	struct map_entry entry;
	const char *problem = map_scanner_open(&scanner, path, (struct fault_listener){ 0 });

	if (problem)
		return problem;
	if (scanner.file.size &&
	    (!map_next_entry(&scanner, &entry) || entry.offset > FIRST_ENTRY_WITHIN))
		problem = "it starts with neither a jitdump's magic number nor a perf map's "
			  "\"ADDRESS SIZE NAME\"";
	map_scanner_close(&scanner);
	return problem;
}

const char *show_map(struct printer *printer, const char *path)
{
	struct map_show show = { .printer = printer };
	struct map_entry entry;
	const char *problem = check_is_map(path);

	if (problem)
		return problem;
	begin_file(printer, path, "map");
	problem =
		map_scanner_open(&show.scanner, path, (struct fault_listener){ show_fault, &show });
	if (!problem) {
		while (!ferror(stdout) && map_next_entry(&show.scanner, &entry))
			show_entry(printer, &entry);
		if (show.scanner.file.error)
			problem = strerror(show.scanner.file.error);
		map_scanner_close(&show.scanner);
	}
	end_file(printer);
	return problem;
}
