#include "commands/check/dump.h"

#include "commands/check/check.h"
#include "readers/dumps/entries.h"

#include <zlib.h>

/* 2001 on the wall clock, and 31 years of uptime on the monotonic one. */
#define EARLIEST_WALL_CLOCK UINT64_C(1000000000000000000)
#define MAP_PATH_PREFIX "/tmp/perf-"

/* perf names a function's image after these two. */
struct image_name {
	uint64_t pid, index;
};

struct image {
	struct image_name name;
	bool is_taken;
	struct placed_code *code;
};

struct code_digest {
	uint32_t size, crc, adler;
};

struct known_code {
	struct code_digest digest;
	const char *symbol;
};

struct dump_pass {
	struct dump_check check;
	struct placed_code *placed; /* by load of the source */
	uint32_t next_load;
	struct jd_set images, known_code;
	uint64_t first_time, latest_time;
	uint64_t bodiless_offset; /* if the last record had no body */
};

static void flag_if(struct dump_pass *pass, bool is_found, enum finding finding, uint64_t offset,
		    const char *symbol)
{
	if (is_found)
		add_finding(pass->check.verdict, finding, offset, symbol);
}

/* A close and a load's padding are left to the pass, which tells their kinds apart. */
static void take_fault(void *context, enum repair repair, uint64_t offset)
{
	static const struct {
		enum repair repair;
		enum finding finding;
	} findings[] = {
		{ REPAIR_HEADER_SIZE, FINDING_HEADER_SIZE },
		{ REPAIR_HEADER_FLAGS, FINDING_HEADER_FLAGS },
		{ REPAIR_CUT_TAIL, FINDING_CUT_RECORD },
		{ REPAIR_ZERO_TAIL, FINDING_ZERO_TAIL },
		{ REPAIR_JUNK, FINDING_JUNK },
		{ REPAIR_UNKNOWN_RECORD, FINDING_UNKNOWN_RECORD },
	};

	for (size_t i = 0; i < JD_COUNT(findings); i++)
		flag_if(context, findings[i].repair == repair, findings[i].finding, offset, NULL);
}

static void check_header(struct dump_pass *pass)
{
	const struct jd_dump_header *header = &pass->check.scanner.header;
	int64_t pid = check_file_name(pass->check.verdict, "jit-", ".dump");
	char *path = realpath(pass->check.verdict->path, NULL);

	flag_if(pass, path && !strncmp(path, MAP_PATH_PREFIX, strlen(MAP_PATH_PREFIX)),
		FINDING_DUMP_FOLDER, 0, NULL);
	flag_if(pass, pid >= 0 && pid != header->pid, FINDING_FILE_PID,
		offsetof(struct jd_dump_header, pid), NULL);
	flag_if(pass, header->version > JD_DUMP_VERSION, FINDING_HEADER_VERSION,
		offsetof(struct jd_dump_header, version), NULL);
	flag_if(pass, header->flags & JD_DUMP_ARCH_TIMESTAMP, FINDING_ARCH_TIMESTAMPS,
		offsetof(struct jd_dump_header, flags), NULL);
	flag_if(pass, stop_in_header(header), FINDING_DUMP_STOPPED,
		offsetof(struct jd_dump_header, pad), NULL);
	free(path);
}

/* Of a load or a move: readers ignore the time of other records. */
static void check_stamp(struct dump_pass *pass, const struct dump_record *record, uint32_t pid,
			const char *symbol)
{
	const struct jd_dump_header *header = &pass->check.scanner.header;
	uint64_t time = record->header.timestamp, offset = record->offset;

	flag_if(pass, pid != header->pid, FINDING_FOREIGN_PID, offset, symbol);
	flag_if(pass, !time, FINDING_TIME_MISSING, offset, symbol);
	if (!time)
		return;
	flag_if(pass, time >= EARLIEST_WALL_CLOCK && !(header->flags & JD_DUMP_ARCH_TIMESTAMP),
		FINDING_WALL_CLOCK, offset, symbol);
	flag_if(pass, time < pass->latest_time, FINDING_TIME_ORDER, offset, symbol);
	flag_if(pass, !pass->latest_time && (!header->timestamp || header->timestamp > time),
		FINDING_HEADER_CLOCK, offsetof(struct jd_dump_header, timestamp), NULL);
	pass->first_time = pass->first_time ? pass->first_time : time;
	pass->latest_time = time;
}

static void check_code(struct dump_pass *pass, const struct dump_record *record, const char *symbol)
{
	struct jd_cursor body = dump_record_body(&pass->check.scanner, record);
	struct jd_span code = dump_load_code(&pass->check.scanner, record);

	if (!code.size)
		return;
	flag_if(pass, code.data + code.size != body.data + body.size, FINDING_PADDING_AFTER_CODE,
		record->offset, symbol);
	flag_if(pass, code.data != body.data + record->symbol_length + 1,
		FINDING_PADDING_BEFORE_CODE, record->offset, symbol);

	flag_if(pass, looks_unwritten(symbol, code), FINDING_ZERO_CODE, record->offset, symbol);

	struct code_digest digest = { code.size, crc32(0, code.data, code.size),
				      adler32(1, code.data, code.size) };
	struct known_code *known = set_get(&pass->known_code, &digest);

	if (!known->symbol)
		known->symbol = symbol;
	flag_if(pass, strcmp(known->symbol, symbol) != 0, FINDING_IDENTICAL_CODE, record->offset,
		symbol);
}

/* Returns NULL for a load that the source left out: an empty one, or a repeat. */
static struct placed_code *check_function(struct dump_pass *pass, const struct dump_record *record)
{
	struct dump_check *check = &pass->check;
	const struct indexed_load *loads = check->source->index->loads.items;
	const struct jd_load_record *load = &record->load;

	while (pass->next_load < check->source->load_count &&
	       loads[pass->next_load].offset < record->offset)
		pass->next_load++;

	uint32_t id = pass->next_load;

	if (id == check->source->load_count || loads[id].offset != record->offset)
		return NULL;

	struct placed_code *code = &pass->placed[id];

	*code = (struct placed_code){ .address = load->address,
				      .size = load->size,
				      .index = load->index,
				      .symbol = source_symbol(check->source, id) };
	check_line_table(check, load, id);
	code->mapped_size = check_unwind_data(check, code);
	check_code(pass, record, code->symbol);
	flag_if(pass, layout_place(&check->layout, code), FINDING_UNWIND_OVERLAP, record->offset,
		code->symbol);
	return code;
}

static void check_load(struct dump_pass *pass, const struct dump_record *record)
{
	const struct jd_load_record *load = &record->load;
	struct image *image =
		set_get(&pass->images, &(struct image_name){ load->pid, load->index });
	bool is_empty = load->address + load->size <= load->address;
	const char *symbol = record->symbol;
	uint64_t offset = record->offset;

	pass->check.verdict->functions++;
	check_stamp(pass, record, load->pid, symbol);
	check_symbol_text(pass->check.verdict, offset, symbol, record->symbol_length);
	flag_if(pass, !record->symbol_length, FINDING_NAME_MISSING, offset, NULL);
	flag_if(pass, is_empty, FINDING_EMPTY_CODE, offset, symbol);
	flag_if(pass, image->is_taken, FINDING_INDEX_REUSED, offset, symbol);
	flag_if(pass, load->index > UINT32_MAX, FINDING_INDEX_WIDE, offset, symbol);
	image->is_taken = true;
	image->code = is_empty ? NULL : check_function(pass, record);
	pass->check.table_offset = pass->check.unwind_offset = 0;
}

static void check_move(struct dump_pass *pass, const struct dump_record *record)
{
	const struct jd_move_record *move = &record->move;
	struct code_layout *layout = &pass->check.layout;
	struct image *image =
		set_get(&pass->images, &(struct image_name){ move->pid, move->index });
	struct placed_code *at_origin = layout_code_at(layout, move->from);
	struct placed_code *code = at_origin ? at_origin : image->code;
	const char *symbol = code ? code->symbol : NULL;
	bool is_empty = move->to + move->size <= move->to;

	check_stamp(pass, record, move->pid, symbol);
	add_finding(pass->check.verdict, FINDING_MOVE, record->offset, symbol);
	flag_if(pass, !at_origin, FINDING_MOVE_ORIGIN, record->offset, symbol);
	flag_if(pass, !image->is_taken || (code && code->index != move->index), FINDING_MOVE_INDEX,
		record->offset, symbol);
	flag_if(pass, is_empty, FINDING_MOVE_SIZE, record->offset, symbol);
	if (!code || is_empty)
		return;
	if (layout_code_at(layout, code->address) == code)
		layout_evict(layout, code->address, code->size);
	code->address = move->to;
	code->size = move->size;
	code->mapped_size = 0;
	flag_if(pass, layout_place(layout, code), FINDING_UNWIND_OVERLAP, record->offset, symbol);
}

/* perf keeps only the latest record of each kind for the next load. */
static void replace_waiting(struct dump_pass *pass, uint64_t *waiting, uint64_t offset,
			    enum finding finding)
{
	flag_if(pass, *waiting, finding, *waiting, NULL);
	*waiting = offset;
}

static void check_debug(struct dump_pass *pass, const struct dump_record *record)
{
	struct dump_check *check = &pass->check;
	struct found_block found = { 0 };

	replace_waiting(pass, &check->table_offset, record->debug.count ? record->offset : 0,
			FINDING_TABLE_UNUSED);
	if (!record->debug.count)
		find_block(dump_record_body(&check->scanner, record), 0, &found);
	if (!found.is_open)
		return;

	struct jd_cursor removal = jd_block_rows(&found.block, JD_SECTION_REMOVAL);

	layout_evict(&check->layout, record->debug.address, jd_get_uleb(&removal));
	flag_if(pass, jd_block_has(&found.block, JD_SECTION_STOP), FINDING_DUMP_STOPPED,
		record->offset, NULL);
}

static void check_records(struct dump_pass *pass)
{
	struct dump_check *check = &pass->check;

	for (struct dump_record record; dump_next_record(&check->scanner, &record);) {
		replace_waiting(pass, &pass->bodiless_offset,
				record.header.size == sizeof(record.header) ? record.offset : 0,
				FINDING_EARLY_END);
		if (record.header.id == JD_RECORD_LOAD)
			check_load(pass, &record);
		else if (record.header.id == JD_RECORD_MOVE)
			check_move(pass, &record);
		else if (record.header.id == JD_RECORD_DEBUG)
			check_debug(pass, &record);
		else if (record.header.id == JD_RECORD_UNWIND)
			replace_waiting(pass, &check->unwind_offset, record.offset,
					FINDING_UNWIND_UNUSED);
	}
	/* Their load is then the record that was cut. */
	if (check->verdict->tallies[FINDING_CUT_RECORD].count)
		return;
	replace_waiting(pass, &check->table_offset, 0, FINDING_TABLE_UNUSED);
	replace_waiting(pass, &check->unwind_offset, 0, FINDING_UNWIND_UNUSED);
}

const char *check_dump(struct verdict *verdict)
{
	struct dump_pass pass = { .check.verdict = verdict,
				  .images = JD_SET(struct image_name, struct image),
				  .known_code = JD_SET(struct code_digest, struct known_code) };
	struct dump_check *check = &pass.check;
	const char *problem = dump_scanner_open(&check->scanner, verdict->path, WINDOW_FOR_SCAN,
						(struct fault_listener){ take_fault, &pass });

	if (problem)
		return problem;
	check->source = source_open_dump(verdict->path);
	if (check->source) {
		pass.placed = xcalloc(check->source->load_count, sizeof(*pass.placed));
		check_header(&pass);
		check_records(&pass);
		check_clock(check, pass.first_time, pass.latest_time);
		source_close(check->source);
	} else {
		problem = "it changed while it was read; check it when its writer has ended";
	}
	if (check->scanner.file.error)
		problem = strerror(check->scanner.file.error);
	layout_deinit(&check->layout);
	jd_set_deinit(&pass.images);
	jd_set_deinit(&pass.known_code);
	free(pass.placed);
	dump_scanner_close(&check->scanner);
	return problem;
}
