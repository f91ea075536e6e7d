#include "emitter/records.h"

#include "format/records.h"
#include "format/symbol.h"

#define SHORT_FILE 64

/* The debug entries of one record: the bulk of what a blob costs. */
struct entries {
	struct jd_buffer *out;
	uint64_t code, count;
	const char *file;
	size_t file_size;
	char short_file[SHORT_FILE]; /* copying a fixed size needs no call */
};

static void use_file(struct entries *entries, const char *file)
{
	/* A lone 0xff would mean "as before", which readers get wrong. */
	entries->file = file[0] && !(file[0] == '\xff' && !file[1]) ? file : JD_UNKNOWN_FILE;
	entries->file_size = strlen(entries->file) + 1;
	if (entries->file_size <= SHORT_FILE)
		memcpy(entries->short_file, entries->file, entries->file_size);
}

static inline void put_entry(struct entries *entries, uint32_t offset, uint32_t line,
			     uint32_t column)
{
	size_t size = sizeof(struct jd_debug_entry) + entries->file_size;
	uint8_t *room = jd_buffer_reserve(entries->out, size + SHORT_FILE);
	uint64_t address = entries->code + offset;

	if (!room)
		return;
	entries->out->size += size;
	entries->count++;
	memcpy(room + offsetof(struct jd_debug_entry, address), &address, sizeof(address));
	memcpy(room + offsetof(struct jd_debug_entry, line), &line, sizeof(line));
	memcpy(room + offsetof(struct jd_debug_entry, column), &column, sizeof(column));
	if (entries->file_size <= SHORT_FILE)
		memcpy(room + sizeof(struct jd_debug_entry), entries->short_file, SHORT_FILE);
	else
		memcpy(room + sizeof(struct jd_debug_entry), entries->file, entries->file_size);
}

/* perf needs an entry at offset 0, and lets the last one cover no bytes. */
static void put_source_entries(struct entries *entries, const struct jd_load *load)
{
	const struct jd_block *block = &load->block;
	struct jd_cursor rows = jd_block_rows(block, JD_SECTION_LINES);
	struct jd_line_row row = { 0 };
	uint32_t file = 0;

	use_file(entries, block->function.file);
	while (jd_next_line(&rows, &row)) {
		if (!entries->count && row.offset)
			put_entry(entries, 0, block->function.line, block->function.column);
		if (row.file != file) {
			file = row.file;
			use_file(entries, jd_block_file(block, file));
		}
		put_entry(entries, row.offset, row.line, row.column);
	}
	if (entries->count)
		put_entry(entries, load->size, row.line, row.column);
}

JD_COLD static void put_listing_entries(struct entries *entries, const struct jd_load *load,
					const struct jd_listed *listed)
{
	struct jd_cursor rows = jd_block_rows(&load->block, JD_SECTION_OPS);
	struct jd_op_row row = { 0 };
	uint32_t line = listed->first_line;

	use_file(entries, listed->path);
	while (jd_next_op(&rows, &row)) {
		if (!entries->count && row.offset)
			put_entry(entries, 0, line, 0);
		put_entry(entries, row.offset, ++line, 0);
	}
	put_entry(entries, load->size, line, 0);
}

JD_COLD uint32_t jd_put_listing(struct jd_buffer *out, const struct jd_load *load)
{
	struct jd_cursor rows = jd_block_rows(&load->block, JD_SECTION_OPS);
	struct jd_op_row row = { 0 };
	uint32_t lines = 1;

	jd_put_symbol(out, &load->block.function);
	jd_put_u8(out, '\n');
	for (; jd_next_op(&rows, &row); lines++)
		jd_put_listed_op(out, jd_block_string(&load->block, row.text), row.bytecode_offset);
	return lines;
}

/* Leaves room for a record's fixed part, which finish_record() fills in. */
static size_t begin_record(struct jd_buffer *out, size_t fixed_size)
{
	size_t start = out->size;

	jd_buffer_extend(out, fixed_size);
	return start;
}

/* record starts with a header, whose size counts the bytes that the caller will append later. */
static inline void finish_record(struct jd_buffer *out, size_t start, void *record,
				 size_t fixed_size)
{
	((struct jd_record_header *)record)->size += out->size - start;
	if (!out->failed)
		memcpy(out->data + start, record, fixed_size);
}

static bool is_more_than_a_name(const struct jd_block *block)
{
	for (int tag = JD_SECTION_FUNCTION + 1; tag < JD_SECTION_COUNT; tag++) {
		if (jd_block_has(block, tag))
			return true;
	}
	return block->function.tier[0] || block->function.file[0] || block->function.owner;
}

static void put_debug_record(struct jd_buffer *out, const struct jd_stamp *stamp,
			     const struct jd_load *load, const struct jd_listed *listed)
{
	struct jd_debug_record record = { { JD_RECORD_DEBUG, 0, stamp->time }, load->address, 0 };
	struct entries entries;
	size_t start = begin_record(out, sizeof(record));

	entries.out = out;
	entries.code = load->address;
	entries.count = 0;
	if (listed)
		put_listing_entries(&entries, load, listed);
	else
		put_source_entries(&entries, load);
	/* Millions of rows with long paths overflow a record. The block has them all the same. */
	if (out->size - start > JD_MAX_CODE_SIZE)
		out->size = start + sizeof(record);
	else
		record.count = entries.count;
	jd_put(out, load->block_bytes.data, load->block_bytes.size);
	finish_record(out, start, &record, sizeof(record));
}

/* perf maps the unwind data right after the code, where it would hide a neighbour. */
static void put_unwind_record(struct jd_buffer *out, const struct jd_stamp *stamp,
			      const struct jd_load *load)
{
	struct jd_cfi_program program;

	if (!load->slack || !jd_block_unwind(&load->block, &program))
		return;

	size_t start = begin_record(out, sizeof(struct jd_unwind_record));

	jd_put_eh_frame(out, &program, load->size);

	uint64_t size = out->size - start - sizeof(struct jd_unwind_record);
	struct jd_unwind_record record = {
		{ JD_RECORD_UNWIND, 0, stamp->time }, size, JD_EH_FRAME_HDR_SIZE, size
	};

	finish_record(out, start, &record, sizeof(record));
	if (!out->failed && jd_eh_frame_distance(load->size) - load->size + size > load->slack)
		out->size = start;
}

void jd_put_load_records(struct jd_buffer *out, const struct jd_stamp *stamp,
			 const struct jd_load *load, uint64_t index, const struct jd_listed *listed)
{
	struct jd_load_record record = {
		.header = { JD_RECORD_LOAD, load->size, stamp->time },
		.pid = stamp->pid,
		.tid = stamp->tid,
		.vma = load->address,
		.address = load->address,
		.size = load->size,
		.index = index,
	};

	if (load->block_bytes.size && is_more_than_a_name(&load->block))
		put_debug_record(out, stamp, load, listed);
	put_unwind_record(out, stamp, load);

	size_t start = begin_record(out, sizeof(record));

	jd_put_symbol(out, &load->block.function);
	jd_put_u8(out, 0);
	finish_record(out, start, &record, sizeof(record));
}

void jd_put_move_record(struct jd_buffer *out, const struct jd_stamp *stamp,
			const struct jd_blob *blob, uint64_t to, uint64_t size)
{
	struct jd_move_record record = {
		.header = { JD_RECORD_MOVE, sizeof(record), stamp->time },
		.pid = stamp->pid,
		.tid = stamp->tid,
		.vma = to,
		.from = blob->address,
		.to = to,
		.size = size,
		.index = blob->index,
	};

	jd_put(out, &record, sizeof(record));
}

void jd_put_note_record(struct jd_buffer *out, const struct jd_stamp *stamp, uint64_t address,
			enum jd_section tag, uint64_t number)
{
	struct jd_debug_record record = { { JD_RECORD_DEBUG, 0, stamp->time }, address, 0 };
	size_t start = begin_record(out, sizeof(record));

	jd_put_block_start(out);
	jd_put_number_section(out, tag, number);
	finish_record(out, start, &record, sizeof(record));
}

/* Version 1.0 of our reader passes over it as a removal of the byte at address 0. */
void jd_put_section_record(struct jd_buffer *out, const struct jd_stamp *stamp, enum jd_section tag,
			   struct jd_span payload)
{
	struct jd_debug_record record = { { JD_RECORD_DEBUG, 0, stamp->time }, 0, 0 };
	size_t start = out->size;

	jd_put_note_record(out, stamp, 0, JD_SECTION_REMOVAL, 1);
	jd_put_section(out, tag, payload);
	finish_record(out, start, &record, sizeof(record));
}
