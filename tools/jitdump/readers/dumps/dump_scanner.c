/*
 * A record is believed when its fields agree with its size and something like a record follows it.
 * Otherwise we search byte by byte, with a stricter test that takes constant time per candidate.
 */
#include "readers/dumps/dump_scanner.h"

#include "format/block.h"

#define LARGEST_STRUCT sizeof(struct jd_move_record)
#define MAX_SYMBOL (16 * JD_MAX_STRING)
#define MAX_PADDING 8
#define SEARCH_STEP 4096
/* About two weeks, in nanoseconds. */
#define NEAR_IN_TIME (UINT64_C(1) << 50)

static size_t struct_size(uint32_t id)
{
	static const size_t sizes[] = {
		[JD_RECORD_LOAD] = sizeof(struct jd_load_record),
		[JD_RECORD_MOVE] = sizeof(struct jd_move_record),
		[JD_RECORD_DEBUG] = sizeof(struct jd_debug_record),
		[JD_RECORD_CLOSE] = sizeof(struct jd_record_header),
		[JD_RECORD_UNWIND] = sizeof(struct jd_unwind_record),
	};

	return id < JD_COUNT(sizes) ? sizes[id] : sizeof(struct jd_record_header);
}

static bool is_known(const struct dump_record *record)
{
	return record->header.id <= JD_RECORD_UNWIND;
}

static uint64_t end_of(const struct dump_record *record)
{
	return record->offset + record->header.size;
}

static struct jd_cursor cursor_over(const struct dump_scanner *scanner, struct jd_span bytes)
{
	return (struct jd_cursor){ .data = bytes.data,
				   .size = bytes.size,
				   .swapped = scanner->swapped };
}

/* Reads the record's struct, and tells whether its fields agree with its size. */
static bool decode(struct jd_cursor in, struct dump_record *record)
{
	record->header.id = jd_get_u32(&in);
	record->header.size = jd_get_u32(&in);
	record->header.timestamp = jd_get_u64(&in);

	size_t fixed = struct_size(record->header.id);

	if (record->header.size < fixed || in.size < fixed)
		return false;

	uint64_t body = record->header.size - fixed;

	switch (record->header.id) {
	case JD_RECORD_LOAD:
		record->load.pid = jd_get_u32(&in);
		record->load.tid = jd_get_u32(&in);
		record->load.vma = jd_get_u64(&in);
		record->load.address = jd_get_u64(&in);
		record->load.size = jd_get_u64(&in);
		record->load.index = jd_get_u64(&in);
		return record->load.size < body && body - record->load.size <= MAX_SYMBOL;
	case JD_RECORD_MOVE:
		record->move.pid = jd_get_u32(&in);
		record->move.tid = jd_get_u32(&in);
		record->move.vma = jd_get_u64(&in);
		record->move.from = jd_get_u64(&in);
		record->move.to = jd_get_u64(&in);
		record->move.size = jd_get_u64(&in);
		record->move.index = jd_get_u64(&in);
		return body <= MAX_PADDING;
	case JD_RECORD_DEBUG:
		record->debug.address = jd_get_u64(&in);
		record->debug.count = jd_get_u64(&in);
		return record->debug.count <= body / (sizeof(struct jd_debug_entry) + 1);
	case JD_RECORD_UNWIND:
		record->unwind.size = jd_get_u64(&in);
		record->unwind.hdr_size = jd_get_u64(&in);
		record->unwind.mapped_size = jd_get_u64(&in);
		return record->unwind.size <= body &&
		       record->unwind.hdr_size <= record->unwind.size;
	case JD_RECORD_CLOSE:
		return body <= MAX_PADDING;
	default:
		return true;
	}
}

static bool peek_record(struct dump_scanner *scanner, uint64_t offset, struct dump_record *record)
{
	uint8_t spare[LARGEST_STRUCT];
	struct jd_span bytes = window_peek(&scanner->file, offset, sizeof(spare), spare);

	record->offset = offset;
	if (!decode(cursor_over(scanner, bytes), record) || end_of(record) > scanner->file.size)
		return false;
	/* The top of a timestamp and a small pid read as the id and size of a move. */
	return record->header.id != JD_RECORD_MOVE || record->move.vma == record->move.to ||
	       record->move.pid == scanner->header.pid || !record->move.vma;
}

static bool has_likely_time(const struct dump_scanner *scanner, const struct dump_record *record)
{
	uint64_t time = record->header.timestamp;

	return !time || !scanner->time || time - scanner->time + NEAR_IN_TIME < 2 * NEAR_IN_TIME;
}

static bool is_boundary(struct dump_scanner *scanner, uint64_t offset)
{
	struct dump_record record;

	if (offset == scanner->file.size)
		return true;
	return peek_record(scanner, offset, &record) &&
	       (is_known(&record) || has_likely_time(scanner, &record));
}

/* Whether chance could hardly have made this record, whatever follows it. */
static bool is_distinctive(struct dump_scanner *scanner, const struct dump_record *record)
{
	const struct jd_load_record *load = &record->load;
	uint8_t spare;

	if (record->header.id == JD_RECORD_MOVE)
		return record->move.to && record->move.vma == record->move.to;
	if (record->header.id != JD_RECORD_LOAD || !load->address || !load->size)
		return false;
	return (load->vma == load->address || (!load->vma && load->pid == scanner->header.pid)) &&
	       is_all_zero(window_peek(&scanner->file, end_of(record) - load->size - 1, 1, &spare));
}

static bool is_convincing(struct dump_scanner *scanner, uint64_t offset)
{
	struct dump_record record;

	if (!peek_record(scanner, offset, &record) || !has_likely_time(scanner, &record))
		return false;
	/* A close is two small numbers, which turn up in any data. */
	if (record.header.id == JD_RECORD_CLOSE && !record.header.timestamp)
		return false;
	/* Any four zeros are the id of a load. */
	if (record.header.id == JD_RECORD_LOAD && record.load.pid != scanner->header.pid &&
	    record.load.vma != record.load.address)
		return false;
	return is_distinctive(scanner, &record) || is_boundary(scanner, end_of(&record));
}

/* The first record that starts in [offset, limit), or limit. */
static uint64_t search(struct dump_scanner *scanner, uint64_t offset, uint64_t limit)
{
	for (; offset < limit; offset += SEARCH_STEP) {
		struct jd_span bytes =
			window_view(&scanner->file, offset, SEARCH_STEP + LARGEST_STRUCT);
		size_t count = jd_min(SEARCH_STEP, limit - offset);

		for (size_t i = 0; i < count && i + sizeof(struct jd_record_header) <= bytes.size;
		     i++) {
			struct jd_cursor in = cursor_over(scanner, bytes);

			in.offset = i;
			if (jd_get_u32(&in) <= JD_RECORD_UNWIND && jd_get_u32(&in) &&
			    is_convincing(scanner, offset + i))
				return offset + i;
		}
	}
	return limit;
}

static bool read_symbol(struct dump_scanner *scanner, struct dump_record *record)
{
	size_t room = record->header.size - sizeof(record->load) - record->load.size;
	struct jd_span bytes =
		window_view(&scanner->file, record->offset + sizeof(record->load), room);

	record->symbol = (const char *)bytes.data;
	record->symbol_length = strnlen(record->symbol, bytes.size);
	return record->symbol_length < bytes.size;
}

static uint64_t load_padding(const struct dump_record *record)
{
	return record->header.size - sizeof(record->load) - record->symbol_length - 1 -
	       record->load.size;
}

/* Junk may follow a whole record. But one that has another inside it was cut short. */
static bool is_whole(struct dump_scanner *scanner, const struct dump_record *record)
{
	uint64_t end = end_of(record);

	if (!is_known(record))
		return has_likely_time(scanner, record) && is_boundary(scanner, end);
	return is_boundary(scanner, end) || search(scanner, record->offset + 1, end) == end;
}

static bool is_zero_to_end(struct dump_scanner *scanner, uint64_t offset)
{
	for (; offset < scanner->file.size; offset += SEARCH_STEP) {
		if (!is_all_zero(window_view(&scanner->file, offset, SEARCH_STEP)))
			return false;
	}
	return true;
}

static enum repair classify_tail(struct dump_scanner *scanner, uint64_t offset)
{
	struct dump_record record;

	if (is_zero_to_end(scanner, offset))
		return REPAIR_ZERO_TAIL;
	peek_record(scanner, offset, &record);
	if (scanner->file.size - offset < sizeof(record.header) ||
	    (is_known(&record) && end_of(&record) > scanner->file.size))
		return REPAIR_CUT_TAIL;
	return REPAIR_JUNK;
}

static void skip_junk(struct dump_scanner *scanner)
{
	uint64_t start = scanner->offset;

	scanner->offset = search(scanner, start + 1, scanner->file.size);
	report_fault(&scanner->listener,
		     scanner->offset < scanner->file.size ? REPAIR_JUNK
							  : classify_tail(scanner, start),
		     start);
}

static void report_faults(struct dump_scanner *scanner, const struct dump_record *record)
{
	if (scanner->close_offset)
		report_fault(&scanner->listener, REPAIR_AFTER_CLOSE, scanner->close_offset);
	scanner->close_offset = record->header.id == JD_RECORD_CLOSE ? record->offset : 0;
	if (!is_known(record))
		report_fault(&scanner->listener, REPAIR_UNKNOWN_RECORD, record->offset);
	if (record->header.id == JD_RECORD_LOAD && load_padding(record))
		report_fault(&scanner->listener, REPAIR_PADDED_LOAD, record->offset);
}

bool dump_next_record(struct dump_scanner *scanner, struct dump_record *record)
{
	for (; scanner->offset < scanner->file.size; skip_junk(scanner)) {
		window_view(&scanner->file, scanner->offset, LARGEST_STRUCT);
		if (!peek_record(scanner, scanner->offset, record) || !is_whole(scanner, record))
			continue;
		if (record->header.id == JD_RECORD_LOAD && !read_symbol(scanner, record))
			continue;
		report_faults(scanner, record);
		if (record->header.id == JD_RECORD_LOAD && record->header.timestamp)
			scanner->time = record->header.timestamp;
		scanner->offset = end_of(record);
		return true;
	}
	return false;
}

bool dump_record_at(struct dump_scanner *scanner, uint64_t offset, enum jd_record_id id,
		    struct dump_record *record)
{
	window_view(&scanner->file, offset, LARGEST_STRUCT);
	return peek_record(scanner, offset, record) && record->header.id == id &&
	       (id != JD_RECORD_LOAD || read_symbol(scanner, record));
}

struct jd_cursor dump_record_body(struct dump_scanner *scanner, const struct dump_record *record)
{
	size_t fixed = struct_size(record->header.id);

	return cursor_over(scanner, window_view(&scanner->file, record->offset + fixed,
						record->header.size - fixed));
}

struct jd_span dump_load_code(struct dump_scanner *scanner, const struct dump_record *record)
{
	struct jd_cursor body = dump_record_body(scanner, record);
	size_t padding = load_padding(record), size = record->load.size;

	jd_skip(&body, record->symbol_length + 1);

	struct jd_span rest = jd_get_span(&body, size + padding);

	if (body.failed)
		return rest;

	bool is_padded_in_front = is_all_zero((struct jd_span){ rest.data, padding }) &&
				  !is_all_zero((struct jd_span){ rest.data + size, padding });

	return (struct jd_span){ rest.data + (is_padded_in_front ? padding : 0), size };
}

/* The header's size is believed only if a record starts there, or none does at the usual place. */
static uint64_t find_first_record(struct dump_scanner *scanner)
{
	uint64_t claimed = scanner->header.size, usual = sizeof(scanner->header);

	if (claimed < offsetof(struct jd_dump_header, flags) || claimed > scanner->file.size)
		return usual;
	if (claimed != usual && is_convincing(scanner, usual))
		return usual;
	return is_boundary(scanner, claimed) ? claimed : usual;
}

static const char *read_header(struct dump_scanner *scanner)
{
	struct jd_dump_header *header = &scanner->header;
	struct jd_cursor in = jd_cursor_over(window_view(&scanner->file, 0, sizeof(*header)));

	header->magic = jd_get_u32(&in);
	in.swapped = scanner->swapped = header->magic == __builtin_bswap32(JD_DUMP_MAGIC);
	if (!in.failed && !in.swapped && header->magic != JD_DUMP_MAGIC)
		return "it does not start with the magic number of a jitdump";
	header->magic = JD_DUMP_MAGIC;
	header->version = jd_get_u32(&in);
	header->size = jd_get_u32(&in);
	header->elf_machine = jd_get_u32(&in);
	header->pad = jd_get_u32(&in);
	header->pid = jd_get_u32(&in);
	header->timestamp = jd_get_u64(&in);
	header->flags = jd_get_u64(&in);
	if (in.failed)
		return scanner->file.error ? strerror(scanner->file.error)
					   : "it ends before a jitdump's header does";
	scanner->offset = find_first_record(scanner);
	if (scanner->offset < sizeof(*header))
		header->flags = 0;
	return NULL;
}

const char *dump_scanner_open(struct dump_scanner *scanner, const char *path, size_t read_size,
			      struct fault_listener listener)
{
	*scanner = (struct dump_scanner){ .listener = listener };

	const char *problem = window_open(&scanner->file, path, read_size);

	if (problem)
		return problem;
	problem = read_header(scanner);
	if (problem) {
		dump_scanner_close(scanner);
		return problem;
	}
	if (scanner->header.version != JD_DUMP_VERSION)
		report_fault(&listener, REPAIR_HEADER_VERSION,
			     offsetof(struct jd_dump_header, version));
	if (scanner->header.size != sizeof(scanner->header))
		report_fault(&listener, REPAIR_HEADER_SIZE, offsetof(struct jd_dump_header, size));
	if (scanner->header.flags & ~(uint64_t)JD_DUMP_ARCH_TIMESTAMP)
		report_fault(&listener, REPAIR_HEADER_FLAGS,
			     offsetof(struct jd_dump_header, flags));
	return NULL;
}

void dump_scanner_close(struct dump_scanner *scanner)
{
	window_close(&scanner->file);
}

bool has_dump_magic(const char *path)
{
	struct file_window file;

	if (window_open(&file, path, sizeof(uint32_t)))
		return false;

	struct jd_cursor in = jd_cursor_over(window_view(&file, 0, sizeof(uint32_t)));
	uint32_t magic = jd_get_u32(&in);

	window_close(&file);
	return magic == JD_DUMP_MAGIC || magic == __builtin_bswap32(JD_DUMP_MAGIC);
}
