#include "readers/dumps/index.h"
#include "readers/dumps/map_scanner.h"
#include "support/messages.h"

static const char *index_map(struct source *source)
{
	struct map_scanner scanner;
	const char *problem = map_scanner_open(&scanner, source->path, repair_counter(source));
	bool has_entries = false;

	if (problem)
		return problem;
	for (struct map_entry entry; map_next_entry(&scanner, &entry); has_entries = true) {
		struct code_event event = { .address = entry.address, .size = entry.size };

		if (accept_range(source, entry.address, entry.size))
			index_add_load(source, event, entry.symbol, entry.symbol_length);
	}
	warn_if_unreadable(source, &scanner.file);
	map_scanner_close(&scanner);
	if (!has_entries && source->repairs[REPAIR_BAD_LINE])
		return "no line of it reads ADDRESS SIZE NAME";
	return NULL;
}

struct source *source_open_map(const char *path)
{
	struct source *source = source_create(path);
	const char *problem = index_map(source);

	source->is_map = true;
	if (!problem)
		return source;
	warning("%s: can't be read as a perf map, so its code stays unnamed: %s", path, problem);
	source_close(source);
	return NULL;
}
