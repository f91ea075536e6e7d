#include "commands/show/show.h"

#include "readers/dumps/entries.h"
#include "runtimes/naming.h"

#include <stdio.h>

struct dump_show {
	struct printer *printer;
	const char *path;
	bool with_code, has_begun;
	struct dump_scanner scanner;
	struct debug_entries entries;
	/* Only the load that follows tells how long node 20's overwritten file names are. */
	struct dump_scanner ahead;
	struct dump_record next_load;
	struct jd_function next_function;
	struct jd_buffer storage;
};

/* The scanner tells of the header's oddities before it has finished opening. */
static void begin_once(struct dump_show *show)
{
	const struct jd_dump_header *header = &show->scanner.header;
	struct printer *printer = show->printer;

	if (show->has_begun)
		return;
	show->has_begun = true;
	begin_file(printer, show->path, "dump");
	begin_item(printer, 0, "header");
	print_number(printer, "size", header->size);
	print_number(printer, "time", header->timestamp);
	print_number(printer, "version", header->version);
	print_number(printer, "elf_machine", header->elf_machine);
	print_hex(printer, "pad", header->pad);
	print_number(printer, "pid", header->pid);
	print_hex(printer, "flags", header->flags);
	print_flag(printer, "other_byte_order", show->scanner.swapped);
	end_item(printer);
}

static void show_fault(void *context, enum repair repair, uint64_t offset)
{
	struct dump_show *show = context;

	begin_once(show);
	begin_item(show->printer, offset, "oddity");
	print_text(show->printer, "what", repair_description(repair));
	if (repair == REPAIR_JUNK || repair == REPAIR_CUT_TAIL || repair == REPAIR_ZERO_TAIL)
		print_number(show->printer, "size", show->scanner.offset - offset);
	end_item(show->printer);
}

static void show_load(struct dump_show *show, const struct dump_record *record)
{
	struct printer *printer = show->printer;

	print_number(printer, "pid", record->load.pid);
	print_number(printer, "tid", record->load.tid);
	print_hex(printer, "vma", record->load.vma);
	print_hex(printer, "address", record->load.address);
	print_number(printer, "code_size", record->load.size);
	print_number(printer, "index", record->load.index);
	print_span(printer, "symbol",
		   (struct jd_span){ (const uint8_t *)record->symbol, record->symbol_length });
	if (show->with_code)
		print_bytes(printer, "code", dump_load_code(&show->scanner, record));
}

static void show_move(struct dump_show *show, const struct dump_record *record)
{
	struct printer *printer = show->printer;

	print_number(printer, "pid", record->move.pid);
	print_number(printer, "tid", record->move.tid);
	print_hex(printer, "vma", record->move.vma);
	print_hex(printer, "from", record->move.from);
	print_hex(printer, "to", record->move.to);
	print_number(printer, "code_size", record->move.size);
	print_number(printer, "index", record->move.index);
}

/* The file that the symbol of a debug record's load names, or "". */
static const char *find_script(struct dump_show *show, const struct dump_record *debug)
{
	struct dump_record *load = &show->next_load;

	while (load->offset < debug->offset || load->header.id != JD_RECORD_LOAD) {
		if (!dump_next_record(&show->ahead, load)) {
			*load = (struct dump_record){ .offset = UINT64_MAX };
			show->next_function.file = "";
		} else if (load->header.id == JD_RECORD_LOAD && load->offset > debug->offset) {
			split_symbol(load->symbol, &show->next_function, &show->storage);
		}
	}
	return load->load.address == debug->debug.address ? show->next_function.file : "";
}

static void show_entries(struct printer *printer, const struct debug_entries *entries)
{
	begin_list(printer, "entries");
	FOR_EACH(entry, entries->all) {
		begin_row(printer);
		print_hex(printer, "address", entry->address);
		print_number(printer, "line", entry->line);
		print_number(printer, "column", entry->column);
		print_span(printer, "file", entry->file);
		print_flag(printer, "same_file_marker",
			   entry != entries->all.items && entry->file.data == entry[-1].file.data);
		end_item(printer);
	}
	end_list(printer);
}

static void show_debug(struct dump_show *show, const struct dump_record *record)
{
	struct printer *printer = show->printer;
	struct jd_cursor body = dump_record_body(&show->scanner, record);
	struct found_block found;

	find_block(body, record->debug.count, &found);

	struct jd_span block = found.bytes;
	const char *script = block.size ? "" : find_script(show, record);
	bool is_whole = read_entries(body, record->debug.count, &show->next_load.load, script,
				     &show->entries);

	if (!is_whole && show->entries.all.count)
		show->entries.all.count--;
	print_hex(printer, "address", record->debug.address);
	print_number(printer, "count", record->debug.count);
	print_flag(printer, "damaged", !is_whole);
	print_flag(printer, "overwritten_files", show->entries.has_overwritten_files);
	show_entries(printer, &show->entries);
	if (block.size)
		show_block(printer, block,
			   record->offset + sizeof(record->debug) + (block.data - body.data));
}

static void show_body(struct dump_show *show, const struct dump_record *record)
{
	if (!show->with_code)
		return;

	struct jd_cursor body = dump_record_body(&show->scanner, record);

	print_bytes(show->printer, "bytes", jd_get_rest(&body));
}

static void show_unwind(struct dump_show *show, const struct dump_record *record)
{
	print_number(show->printer, "unwind_size", record->unwind.size);
	print_number(show->printer, "hdr_size", record->unwind.hdr_size);
	print_number(show->printer, "mapped_size", record->unwind.mapped_size);
	show_body(show, record);
}

static void show_record(struct dump_show *show, const struct dump_record *record)
{
	static const struct {
		const char *name;
		void (*show)(struct dump_show *show, const struct dump_record *record);
	} types[] = {
		[JD_RECORD_LOAD] = { "load", show_load },
		[JD_RECORD_MOVE] = { "move", show_move },
		[JD_RECORD_DEBUG] = { "debug", show_debug },
		[JD_RECORD_CLOSE] = { "close", show_body },
		[JD_RECORD_UNWIND] = { "unwind", show_unwind },
	};
	uint32_t id = record->header.id;

	begin_item(show->printer, record->offset,
		   id < JD_COUNT(types) ? types[id].name : "unknown");
	print_number(show->printer, "size", record->header.size);
	print_number(show->printer, "time", record->header.timestamp);
	if (id < JD_COUNT(types)) {
		types[id].show(show, record);
	} else {
		print_number(show->printer, "id", id);
		show_body(show, record);
	}
	end_item(show->printer);
}

static const char *show_records(struct dump_show *show)
{
	const char *problem = dump_scanner_open(&show->scanner, show->path, WINDOW_FOR_SCAN,
						(struct fault_listener){ show_fault, show });
	struct dump_record record;

	if (problem)
		return problem;
	begin_once(show);
	while (!ferror(stdout) && dump_next_record(&show->scanner, &record))
		show_record(show, &record);
	end_file(show->printer);
	dump_scanner_close(&show->scanner);
	return show->scanner.file.error ? strerror(show->scanner.file.error) : NULL;
}

const char *show_dump(struct printer *printer, const char *path, bool with_code)
{
	struct dump_show show = { printer, path, .with_code = with_code };
	const char *problem =
		dump_scanner_open(&show.ahead, path, WINDOW_FOR_SCAN, (struct fault_listener){ 0 });

	if (problem)
		return problem;
	problem = show_records(&show);
	dump_scanner_close(&show.ahead);
	jd_buffer_deinit(&show.storage);
	free(show.entries.all.items);
	return problem;
}
