/* Reads one load's code and tables, when a sample first asks for them. */
#include "format/symbol.h"
#include "readers/dumps/index.h"
#include "runtimes/naming.h"
#include "support/messages.h"

#define EH_FRAME_HDR_VERSION 1

static struct jd_span copy_of(struct jd_span bytes)
{
	return (struct jd_span){ bytes.size ? xmemdup(bytes.data, bytes.size, bytes.size) : NULL,
				 bytes.size };
}

static const struct indexed_load *indexed_load_of(const struct blob *blob)
{
	return &blob->source->index->loads.items[blob->load];
}

static void read_tables(struct blob *blob, struct dump_scanner *scanner,
			const struct jd_load_record *load)
{
	const struct indexed_load *indexed = indexed_load_of(blob);
	uint64_t *damaged = &blob->source->repairs[REPAIR_DAMAGED_TABLE];
	struct dump_record debug;
	struct found_block found;

	if (!indexed->debug_offset ||
	    !dump_record_at(scanner, indexed->debug_offset, JD_RECORD_DEBUG, &debug))
		return;
	find_block(dump_record_body(scanner, &debug), debug.debug.count, &found);
	if (indexed->has_function && found.is_open) {
		blob->code = jd_code_decode(&found.block, found.bytes, indexed->size);
		must(blob->code);
		*damaged += blob->code->is_damaged;
	} else {
		*damaged += found.bytes.size != 0;
		blob->code = read_line_table(blob->source, blob->load, scanner, load, &debug);
	}
}

/* An .eh_frame starts with a CIE: a length that fits, then an id of 0. */
static bool starts_with_cie(struct jd_cursor in)
{
	uint32_t length = jd_get_u32(&in);

	return length > sizeof(uint32_t) && length <= jd_cursor_left(&in) && !jd_get_u32(&in);
}

static void read_eh_frame(struct blob *blob, struct dump_scanner *scanner)
{
	uint64_t offset = indexed_load_of(blob)->unwind_offset;
	struct dump_record record;

	if (!offset || !dump_record_at(scanner, offset, JD_RECORD_UNWIND, &record))
		return;

	uint64_t size = record.unwind.size - record.unwind.hdr_size;
	struct jd_cursor body = dump_record_body(scanner, &record), after_header = body;
	struct jd_cursor frames = jd_get_cursor(&body, size);

	if (!starts_with_cie(frames)) {
		struct jd_span header = jd_get_span(&after_header, record.unwind.hdr_size);

		frames = jd_get_cursor(&after_header, size);
		if (!header.size || header.data[0] != EH_FRAME_HDR_VERSION ||
		    !starts_with_cie(frames))
			return;
		blob->source->repairs[REPAIR_UNWIND_ORDER]++;
	}
	blob->eh_frame = copy_of(jd_get_rest(&frames));
}

static bool read_records(struct blob *blob, struct dump_scanner *scanner)
{
	const struct source_index *index = blob->source->index;
	const struct indexed_load *indexed = indexed_load_of(blob);
	struct dump_record record;

	if (scanner->file.device != index->device || scanner->file.inode != index->inode ||
	    scanner->header.timestamp != blob->source->header_time ||
	    !dump_record_at(scanner, indexed->offset, JD_RECORD_LOAD, &record) ||
	    record.load.size != indexed->size ||
	    !index_has_symbol(blob->source, blob->load, record.symbol, record.symbol_length))
		return false;
	blob->address = record.load.address;
	blob->bytes = copy_of(dump_load_code(scanner, &record));
	if (!blob->bytes.size)
		return false;
	read_tables(blob, scanner, &record.load);
	read_eh_frame(blob, scanner);
	add_lines_from_object(blob, scanner);
	return true;
}

/* A recording may have more dumps than we may have descriptors, so only one stays open. */
static const struct source *last_read;
static struct dump_scanner reader;

void close_blob_reader(const struct source *source)
{
	if (!source || source != last_read)
		return;
	dump_scanner_close(&reader);
	last_read = NULL;
}

static void read_from_dump(struct blob *blob)
{
	struct source *source = blob->source;
	const char *problem = NULL;

	if (last_read != source) {
		close_blob_reader(last_read);
		problem = dump_scanner_open(&reader, source->path, WINDOW_FOR_LOOKUP,
					    (struct fault_listener){ 0 });
		last_read = problem ? NULL : source;
	}
	if (!problem && !read_records(blob, &reader))
		problem = "it has changed";
	if (!problem || source->index->has_changed)
		return;
	source->index->has_changed = true;
	warning("%s: offset %llu: can't be read again (%s), so some functions have no code or lines; "
		"keep the dump as it is until jitdump ends",
		source->path, (unsigned long long)indexed_load_of(blob)->offset, problem);
}

static void demangle_in_place(struct source *source, const char **name)
{
	char *plain = demangle_name(*name);

	if (plain)
		*name = intern(&source->index->strings, plain);
	free(plain);
}

/* perf demangles a symbol too, but only if the name is all of it. */
static void finish_blob(struct blob *blob)
{
	struct jd_code *code = blob->code;
	const char *written = code->function.name;
	struct jd_buffer symbol = { 0 };

	blob->is_all_zeros = looks_unwritten(blob->symbol, blob->bytes);
	demangle_in_place(blob->source, &code->function.name);
	for (uint32_t i = 0; i < code->inlinee_count; i++)
		demangle_in_place(blob->source, &code->inlinees[i].name);
	/* A function that a source map has moved is no longer in its symbol either. */
	if (code->function.name != written ||
	    (code->function.column && !strstr(blob->symbol, code->function.file))) {
		jd_put_symbol(&symbol, &code->function);
		blob->symbol = intern(&blob->source->index->strings, string_of(&symbol));
	}
	jd_buffer_deinit(&symbol);
}

struct blob *source_blob(struct source *source, uint32_t load)
{
	struct cached_blob *cached = set_get(&source->index->blobs, &load);

	if (cached->blob)
		return cached->blob;

	struct blob *blob = xmalloc(sizeof(*blob));

	*blob = (struct blob){
		.symbol = source_symbol(source, load), .source = source, .load = load, .id = JD_NONE
	};
	cached->blob = blob;
	if (!source->is_map && !source->index->is_stored)
		read_from_dump(blob);
	if (!blob->code) {
		struct jd_function function = lasting_function(source, load);

		blob->code = jd_code_allocate(&function, indexed_load_of(blob)->size,
					      (struct jd_row_counts){ 0 });
		must(blob->code);
	}
	add_v8_inline_frames(blob);
	map_tables(source, load, blob->code);
	finish_blob(blob);
	return blob;
}

bool restore_blob(struct source *source, uint32_t load, struct jd_span block, struct jd_span bytes,
		  struct jd_span eh_frame)
{
	struct blob *blob = source_blob(source, load);
	uint32_t size = indexed_load_of(blob)->size;
	bool fits =
		!blob->bytes.data && !blob->eh_frame.data && (!bytes.size || bytes.size == size);
	struct jd_code *code = fits ? jd_code_create(block, size) : NULL;

	if (!code)
		return false;
	free(blob->code);
	blob->code = code;
	blob->bytes = copy_of(bytes);
	blob->eh_frame = copy_of(eh_frame);
	finish_blob(blob);
	return true;
}
