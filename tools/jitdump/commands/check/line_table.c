#include "commands/check/dump.h"

#include "readers/dumps/index.h"

/* Each finding counts once per table. */
struct table_check {
	struct verdict *verdict;
	uint64_t offset;
	const char *symbol;
	struct debug_entries entries;
};

static void flag_if(const struct table_check *table, bool is_found, enum finding finding)
{
	if (is_found)
		add_finding(table->verdict, finding, table->offset, table->symbol);
}

static void check_addresses(const struct table_check *table, uint64_t base, int64_t size)
{
	int64_t lowest = INT64_MAX, highest = INT64_MIN;
	bool is_unsorted = false, has_line_zero = false;

	FOR_EACH(entry, table->entries.all) {
		int64_t offset = entry->address - base;

		is_unsorted |= offset < highest;
		has_line_zero |= !entry->line && offset >= 0 && offset < size;
		lowest = offset < lowest ? offset : lowest;
		highest = offset > highest ? offset : highest;
	}
	if (highest < 0 || lowest >= size) {
		flag_if(table, true, FINDING_LINES_ELSEWHERE);
		return;
	}
	flag_if(table, is_unsorted, FINDING_LINES_UNSORTED);
	flag_if(table, lowest < 0 || highest > size, FINDING_LINES_OUTSIDE);
	flag_if(table, lowest > 0, FINDING_LINES_START_LATE);
	flag_if(table, highest < size, FINDING_LINES_UNCLOSED);
	flag_if(table, has_line_zero, FINDING_LINE_ZERO);
}

/* An entry with 0xff for a name points at the name of the one before it, or else at body. */
static void check_files(const struct table_check *table, const uint8_t *body, bool is_ours)
{
	bool has_repeat = false, has_junk = table->entries.has_overwritten_files;
	const uint8_t *previous = body;

	FOR_EACH(entry, table->entries.all) {
		has_repeat |= entry->file.data == previous;
		has_junk = has_junk || (!is_ours && !is_intact_file_name(entry->file));
		previous = entry->file.data;
	}
	flag_if(table, has_repeat && !table->entries.has_overwritten_files, FINDING_SOURCE_MARKER);
	flag_if(table, has_junk, FINDING_SOURCE_JUNK);
}

static bool is_damaged_block(const struct found_block *found, uint32_t code_size)
{
	struct jd_code *code =
		found->is_open ? jd_code_decode(&found->block, found->bytes, code_size) : NULL;
	bool is_damaged = code ? code->is_damaged : found->bytes.size != 0;

	free(code);
	return is_damaged;
}

static void check_entries(struct dump_check *check, struct table_check *table,
			  const struct dump_record *debug, const struct jd_load_record *load,
			  uint32_t id)
{
	bool is_ours = check->source->index->loads.items[id].has_function;
	bool is_shifted = !is_ours && has_line_shift(check->source, &check->scanner);
	struct jd_cursor body = dump_record_body(&check->scanner, debug);
	struct jd_buffer storage = { 0 };
	struct jd_function function = { .file = "" };

	if (!is_ours)
		source_function(check->source, id, &function, &storage);
	if (read_entries(body, debug->debug.count, load, function.file, &table->entries)) {
		flag_if(table, is_shifted, FINDING_LINE_SHIFT);
		check_addresses(table, load->address + (is_shifted ? LINE_SHIFT : 0), load->size);
		check_files(table, body.data, is_ours);
	} else {
		flag_if(table, true, FINDING_TABLE_DAMAGED);
	}
	free(table->entries.all.items);
	jd_buffer_deinit(&storage);
}

void check_line_table(struct dump_check *check, const struct jd_load_record *load, uint32_t id)
{
	uint64_t meant = check->source->index->loads.items[id].debug_offset;
	struct table_check table = { .verdict = check->verdict,
				     .offset = meant ? meant : check->table_offset,
				     .symbol = source_symbol(check->source, id) };
	struct dump_record debug;
	bool has_record = meant && dump_record_at(&check->scanner, meant, JD_RECORD_DEBUG, &debug);
	bool has_entries = has_record && debug.debug.count;

	flag_if(&table, check->table_offset != (has_entries ? meant : 0), FINDING_TABLE_MISPLACED);
	if (!has_record)
		return;

	struct found_block found;

	find_block(dump_record_body(&check->scanner, &debug), debug.debug.count, &found);
	flag_if(&table, is_damaged_block(&found, load->size), FINDING_BLOCK_DAMAGED);
	if (has_entries)
		check_entries(check, &table, &debug, load, id);
}
