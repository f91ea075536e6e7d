/* Turns the lines of a perf map into loads. */
#include "readers/dumps/index.h"
#include "readers/dumps/map_scanner.h"
#include "support/messages.h"

#include <zlib.h>

/* The lines that matter for one address: the last, and an earlier one with another name. */
struct owners {
	uint64_t last, rival; /* 1 + their offsets, or 0 */
	uint32_t last_name;   /* a checksum */
};

struct wanted_addresses {
	const uint64_t *items;
	size_t count;
};

static void add_line(struct source *source, const struct map_entry *entry)
{
	struct code_event event = { .address = entry->address, .size = entry->size };

	if (accept_range(source, entry->address, entry->size))
		index_add_load(source, event, entry->symbol, entry->symbol_length);
}

static void note_owner(struct owners *owners, const struct wanted_addresses *wanted,
		       const struct map_entry *entry)
{
	size_t i = entry->address ? jd_count_up_to(wanted->items, wanted->count, sizeof(uint64_t),
						   entry->address - 1)
				  : 0;

	if (i == wanted->count || wanted->items[i] - entry->address >= entry->size)
		return;

	uint32_t name = crc32(0, (const Bytef *)entry->symbol, entry->symbol_length);

	for (; i < wanted->count && wanted->items[i] - entry->address < entry->size; i++)
		owners[i] = (struct owners){ entry->offset + 1,
					     owners[i].last_name == name ? owners[i].rival
									 : owners[i].last,
					     name };
}

static void add_owners(struct source *source, struct map_scanner *scanner,
		       const struct owners *owners, size_t count)
{
	uint64_t *offsets = xcalloc(2 * count + 1, sizeof(*offsets));
	struct map_entry entry;

	for (size_t i = 0; i < count; i++) {
		offsets[2 * i] = owners[i].last;
		offsets[2 * i + 1] = owners[i].rival;
	}
	qsort(offsets, 2 * count + 1, sizeof(*offsets), jd_compare_first_u64);
	scanner->listener = (struct fault_listener){ 0 };
	for (size_t i = 1; i <= 2 * count; i++) {
		scanner->offset = offsets[i] - 1;
		if (offsets[i] != offsets[i - 1] && map_next_entry(scanner, &entry))
			add_line(source, &entry);
	}
	free(offsets);
}

static const char *index_map(struct source *source, const struct wanted_addresses *wanted)
{
	struct map_scanner scanner;
	const char *problem = map_scanner_open(&scanner, source->path, repair_counter(source));
	bool has_entries = false;

	if (problem)
		return problem;

	struct owners *owners = wanted ? xcalloc(wanted->count, sizeof(*owners)) : NULL;

	for (struct map_entry entry; map_next_entry(&scanner, &entry); has_entries = true) {
		if (wanted)
			note_owner(owners, wanted, &entry);
		else
			add_line(source, &entry);
	}
	if (wanted)
		add_owners(source, &scanner, owners, wanted->count);
	free(owners);
	warn_if_unreadable(source, &scanner.file);
	map_scanner_close(&scanner);
	if (!has_entries && source->repairs[REPAIR_BAD_LINE])
		return "no line of it reads ADDRESS SIZE NAME";
	return NULL;
}

static struct source *open_map(const char *path, const struct wanted_addresses *wanted)
{
	struct source *source = source_create(path);
	const char *problem = index_map(source, wanted);

	source->is_map = true;
	if (!problem)
		return source;
	warning("%s: can't be read as a perf map, so its code stays unnamed: %s", path, problem);
	source_close(source);
	return NULL;
}

struct source *source_open_map(const char *path)
{
	return open_map(path, NULL);
}

struct source *source_open_map_at(const char *path, const uint64_t *addresses, size_t count)
{
	return open_map(path, &(struct wanted_addresses){ addresses, count });
}
