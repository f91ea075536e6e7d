#include "commands/check/check.h"

#include "base/range_map.h"
#include "readers/dumps/map_scanner.h"
#include "support/memory.h"

#define SHORTEST_NAME 3
/* Room for both numbers, however padded, and the start of the name. */
#define LINE_START 128

static void take_fault(void *verdict, enum repair repair, uint64_t offset)
{
	static const enum finding findings[REPAIR_COUNT] = {
		[REPAIR_BYTE_ORDER_MARK] = FINDING_MAP_BYTE_ORDER_MARK,
		[REPAIR_LINE_END] = FINDING_MAP_LINE_END,
		[REPAIR_BLANK_LINE] = FINDING_MAP_BLANK_LINE,
		[REPAIR_NO_LAST_NEWLINE] = FINDING_MAP_LAST_NEWLINE,
		[REPAIR_BROKEN_NAME] = FINDING_MAP_BROKEN_NAME,
		[REPAIR_BAD_LINE] = FINDING_MAP_BAD_LINE,
	};

	add_finding(verdict, findings[repair], offset, NULL);
}

/* Skips a number and the one blank after it, and tells whether they are as %lx and a space. */
static bool skip_number(const char **text)
{
	const char *start = *text, *end = start + strspn(start, " \t");

	end += strcspn(end, " \t\r\n");
	*text = end + (*end == ' ' || *end == '\t');
	return *end == ' ' && start + strspn(start, "0123456789abcdef") == end &&
	       (start[0] != '0' || end == start + 1);
}

/* The scanner forgives spelling and trims names, so this reads the line as perf does. */
static void check_spelling(struct verdict *verdict, struct file_window *file,
			   const struct map_entry *entry)
{
	struct jd_span bytes = window_view(file, entry->offset, LINE_START);
	char line[LINE_START + 1] = "";
	const char *rest = line;

	if (bytes.size)
		memcpy(line, bytes.data, bytes.size);

	bool is_address_bare = skip_number(&rest), is_size_bare = skip_number(&rest);

	if (!is_address_bare || !is_size_bare)
		add_finding(verdict, FINDING_MAP_SPELLING, entry->offset, entry->symbol);
	if (entry->symbol_length < SHORTEST_NAME && strcspn(rest, "\n") < SHORTEST_NAME)
		add_finding(verdict, FINDING_MAP_SHORT_NAME, entry->offset, entry->symbol);
}

static void check_range(struct verdict *verdict, struct jd_range_map *named,
			const struct map_entry *entry)
{
	const struct jd_range *next = jd_range_map_next(named, entry->address);
	uint64_t end = entry->address + entry->size;

	if (end <= entry->address) {
		add_finding(verdict, FINDING_EMPTY_CODE, entry->offset, entry->symbol);
		return;
	}
	if (next && next->start < end)
		add_finding(verdict, FINDING_MAP_OVERLAP, entry->offset, entry->symbol);
	must(jd_range_map_set(named, entry->address, end, verdict) == 0);
}

const char *check_map(struct verdict *verdict)
{
	struct jd_range_map named = { 0 };
	struct map_scanner scanner;
	const char *problem = map_scanner_open(&scanner, verdict->path,
					       (struct fault_listener){ take_fault, verdict });

	if (problem)
		return problem;
	check_file_name(verdict, "perf-", ".map");
	for (struct map_entry entry; map_next_entry(&scanner, &entry); verdict->functions++) {
		check_spelling(verdict, &scanner.file, &entry);
		check_symbol_text(verdict, entry.offset, entry.symbol, entry.symbol_length);
		check_range(verdict, &named, &entry);
	}
	if (scanner.file.error)
		problem = strerror(scanner.file.error);
	else if (!verdict->functions && verdict->tallies[FINDING_MAP_BAD_LINE].count)
		problem = "it has neither a jitdump's magic number nor a line that reads "
			  "ADDRESS SIZE NAME; name a jit-PID.dump or a perf-PID.map";
	jd_range_map_clear(&named);
	map_scanner_close(&scanner);
	return problem;
}
