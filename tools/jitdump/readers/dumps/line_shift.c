/*
 * One table can't show that it is shifted: a function may well have no line for its first 0x40
 * bytes. A dump can, since then no table starts lower and some run past the end of their code.
 */
#include "readers/dumps/index.h"
#include "runtimes/runtimes.h"

#define SAMPLED_TABLES 128
#define TABLES_FOR_A_PATTERN 4
#define TABLES_PER_OUTLIER 16

/* Counts of tables. */
struct evidence {
	uint32_t all;
	uint32_t start_below, start_at; /* LINE_SHIFT */
	uint32_t end_at, end_just_past; /* the code's end */
	bool is_known_to_shift;         /* the runtime that wrote the dump */
};

static void weigh(struct evidence *evidence, const struct jd_load_record *load,
		  const struct debug_entries *entries)
{
	int64_t lowest = INT64_MAX, highest = INT64_MIN, size = load->size;

	FOR_EACH(entry, entries->all) {
		int64_t offset = entry->address - load->address;

		lowest = offset < lowest ? offset : lowest;
		highest = offset > highest ? offset : highest;
	}
	evidence->all++;
	evidence->start_below += lowest < LINE_SHIFT;
	evidence->start_at += lowest == LINE_SHIFT;
	evidence->end_at += highest == size;
	evidence->end_just_past += highest > size && highest <= size + LINE_SHIFT;
}

static void weigh_load(struct evidence *evidence, const struct source *source,
		       struct dump_scanner *scanner, uint32_t id)
{
	const struct indexed_load *indexed = &source->index->loads.items[id];
	struct debug_entries entries = { 0 };
	struct jd_buffer storage = { 0 };
	struct dump_record load, debug;
	struct jd_function function;

	source_function(source, id, &function, &storage);
	if (dump_record_at(scanner, indexed->debug_offset, JD_RECORD_DEBUG, &debug) &&
	    debug.debug.count && dump_record_at(scanner, indexed->offset, JD_RECORD_LOAD, &load) &&
	    read_entries(dump_record_body(scanner, &debug), debug.debug.count, &load.load,
			 function.file, &entries)) {
		const struct runtime *writer = runtime_that_wrote(&scanner->header, &load.load);

		weigh(evidence, &load.load, &entries);
		evidence->is_known_to_shift |= writer && writer->shifts_lines;
	}
	free(entries.all.items);
	jd_buffer_deinit(&storage);
}

static bool shows_shift(const struct evidence *tables)
{
	bool is_pattern = tables->all >= TABLES_FOR_A_PATTERN;

	if (tables->start_below * TABLES_PER_OUTLIER >= tables->all)
		return false;
	if (tables->end_just_past > tables->end_at)
		return true;
	if (2 * tables->end_at > tables->all)
		return false;
	if (tables->is_known_to_shift)
		return tables->start_at || is_pattern;
	return is_pattern && 2 * tables->start_at > tables->all;
}

static bool has_foreign_table(const struct indexed_load *load)
{
	return load->debug_offset && !load->has_function;
}

static bool examine_dump(const struct source *source, struct dump_scanner *scanner)
{
	struct evidence evidence = { 0 };
	const struct indexed_load *loads = source->index->loads.items;
	uint32_t count = 0, seen = 0;

	for (uint32_t i = 0; i < source->load_count; i++)
		count += has_foreign_table(&loads[i]);
	for (uint32_t i = 0; i < source->load_count; i++) {
		if (has_foreign_table(&loads[i]) && seen++ % (count / SAMPLED_TABLES + 1) == 0)
			weigh_load(&evidence, source, scanner, i);
	}
	return shows_shift(&evidence);
}

bool has_line_shift(struct source *source, struct dump_scanner *scanner)
{
	enum line_shift *shift = &source->index->line_shift;

	if (*shift == SHIFT_UNDECIDED)
		*shift = examine_dump(source, scanner) ? SHIFT_PRESENT : SHIFT_ABSENT;
	return *shift == SHIFT_PRESENT;
}
