/*
 * An image's DWARF 4. Each entry has a unit of its own, so that a reader decodes only the lines
 * that it is asked about.
 */
#include "commands/inject/image.h"

#include "support/memory.h"

#include <dwarf.h>

/* What addr2line prints, and perf expects, where there is no file. */
#define UNKNOWN_FILE "??"

enum { DWARF_VERSION = 4, ARANGES_VERSION = 2, ADDRESS_SIZE = 8 };
enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };
enum { ABBREV_UNIT = 1, ABBREV_FUNCTION };

/* clang-format off */
static const uint8_t abbreviations[] = {
	ABBREV_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_name, DW_FORM_string,
		DW_AT_language, DW_FORM_data1,
		DW_AT_stmt_list, DW_FORM_sec_offset,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data4,
		0, 0,
	ABBREV_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string,
		DW_AT_external, DW_FORM_flag_present,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data4,
		0, 0,
	0,
};
/* clang-format on */

/* A file's place in the table of the last unit that used it. */
struct file_use {
	const struct image_entry *entry;
	uint32_t number;
};

/* A line table's header lists the files that its program uses, so the two grow apart. */
struct line_writer {
	struct jd_strings names;
	ARRAY(struct file_use) uses; /* by id in names */
	struct jd_buffer files, program;
	const struct image_entry *entry;
	uint32_t file_count;
	struct image_line row;
};

static void put_u16(struct jd_buffer *out, uint16_t value)
{
	jd_put(out, &value, sizeof(value));
}

/* perf reads addr2line's answers line by line. */
static void put_name(struct jd_buffer *out, const char *name)
{
	for (const char *end; (end = strchr(name, '\n')); name = end + 1) {
		jd_put(out, name, end - name);
		jd_put_u8(out, ' ');
	}
	jd_put_string(out, name);
}

/* perf ends a file's name at its first colon: line 7 of node:fs would show as "node:0". */
static void put_file_name(struct jd_buffer *out, const char *name)
{
	static const char local_url[] = "file://";
	size_t start = out->size;

	if (strncmp(name, local_url, strlen(local_url)) == 0 && name[strlen(local_url)])
		name += strlen(local_url);
	put_name(out, name);
	for (size_t i = start; i < out->size; i++)
		if (out->data[i] == ':')
			out->data[i] = '/';
}

static size_t begin_length(struct jd_buffer *out)
{
	jd_put_u32(out, 0);
	return out->size;
}

static void end_length(struct jd_buffer *out, size_t start)
{
	must(!out->failed);
	jd_patch_u32(out, start - sizeof(uint32_t), out->size - start);
}

static const char *file_of(const struct image_line *line)
{
	return line->file && line->file[0] ? line->file : UNKNOWN_FILE;
}

static uint32_t file_number(struct line_writer *writer, const char *file)
{
	uint32_t id = must_id(jd_strings_add(&writer->names, file, strlen(file)));

	while (id >= writer->uses.count)
		*PUSH(writer->uses) = (struct file_use){ 0 };

	struct file_use *use = &writer->uses.items[id];

	if (use->entry != writer->entry) {
		*use = (struct file_use){ writer->entry, ++writer->file_count };
		put_file_name(&writer->files, file);
		jd_put_zeros(&writer->files, 3); /* folder, time, size */
	}
	return use->number;
}

static void put_operation(struct jd_buffer *out, uint8_t opcode, uint64_t operand)
{
	jd_put_u8(out, opcode);
	jd_put_uleb(out, operand);
}

static void put_extended(struct jd_buffer *out, uint8_t opcode, size_t operand_size)
{
	put_operation(out, 0, 1 + operand_size);
	jd_put_u8(out, opcode);
}

static void put_row(struct line_writer *writer, struct image_line row)
{
	struct jd_buffer *out = &writer->program;
	int64_t lines = (int64_t)row.line - writer->row.line;
	uint32_t bytes = row.offset - writer->row.offset;

	row.file = file_of(&row);
	if (row.file != writer->row.file)
		put_operation(out, DW_LNS_set_file, file_number(writer, row.file));
	if (row.column != writer->row.column)
		put_operation(out, DW_LNS_set_column, row.column);
	if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
		jd_put_u8(out, DW_LNS_advance_line);
		jd_put_sleb(out, lines);
		lines = 0;
	}
	if (bytes >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
		put_operation(out, DW_LNS_advance_pc, bytes);
		bytes = 0;
	}
	jd_put_u8(out, OPCODE_BASE + bytes * LINE_RANGE + (lines - LINE_BASE));
	writer->row = row;
}

/* Every byte gets a row: for one without, addr2line searches the whole symbol table. */
static void compile_lines(struct line_writer *writer, const struct image_entry *entry)
{
	jd_buffer_reset(&writer->files);
	jd_buffer_reset(&writer->program);
	writer->entry = entry;
	writer->file_count = 0;
	writer->row = (struct image_line){ .line = 1 };

	put_extended(&writer->program, DW_LNE_set_address, ADDRESS_SIZE);
	jd_put_u64(&writer->program, entry->offset);
	if (!entry->line_count || entry->lines[0].offset)
		put_row(writer, (struct image_line){ 0 });
	for (uint32_t i = 0; i < entry->line_count && entry->lines[i].offset < entry->size; i++)
		put_row(writer, entry->lines[i]);
	put_operation(&writer->program, DW_LNS_advance_pc, entry->size - writer->row.offset);
	put_extended(&writer->program, DW_LNE_end_sequence, 0);
	must(!writer->files.failed && !writer->program.failed);
}

static void put_line_table(struct jd_buffer *out, const struct line_writer *writer)
{
	/* Instruction size, operations in one, is_stmt, and the shape of the special opcodes. */
	static const int8_t encoding[] = { 1, 1, true, LINE_BASE, LINE_RANGE, OPCODE_BASE };
	static const uint8_t operands[OPCODE_BASE - 1] = { 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1 };
	size_t table = begin_length(out);

	put_u16(out, DWARF_VERSION);

	size_t header = begin_length(out);

	jd_put(out, encoding, sizeof(encoding));
	jd_put(out, operands, sizeof(operands));
	jd_put_u8(out, 0); /* no folders */
	jd_put(out, writer->files.data, writer->files.size);
	jd_put_u8(out, 0);
	end_length(out, header);
	jd_put(out, writer->program.data, writer->program.size);
	end_length(out, table);
}

static void put_unit(struct jd_buffer *out, const struct image_entry *entry, uint32_t line_table)
{
	size_t unit = begin_length(out);

	put_u16(out, DWARF_VERSION);
	jd_put_u32(out, 0); /* all units share the abbreviations */
	jd_put_u8(out, ADDRESS_SIZE);

	jd_put_u8(out, ABBREV_UNIT);
	put_file_name(out, entry->line_count ? file_of(entry->lines) : UNKNOWN_FILE);
	/* For a language that may mangle names, addr2line searches the symbol table too. */
	jd_put_u8(out, DW_LANG_C99);
	jd_put_u32(out, line_table);
	jd_put_u64(out, entry->offset);
	jd_put_u32(out, entry->size);

	jd_put_u8(out, ABBREV_FUNCTION);
	put_name(out, entry->symbol);
	jd_put_u64(out, entry->offset);
	jd_put_u32(out, entry->size);

	jd_put_u8(out, 0);
	end_length(out, unit);
}

static void put_address_range(struct jd_buffer *out, const struct image_entry *entry, uint32_t unit)
{
	size_t set = begin_length(out);

	put_u16(out, ARANGES_VERSION);
	jd_put_u32(out, unit);
	jd_put_u8(out, ADDRESS_SIZE);
	jd_put_zeros(out, 1 + 4); /* no segments, and padding to the size of a range */
	jd_put_u64(out, entry->offset);
	jd_put_u64(out, entry->size);
	jd_put_zeros(out, 2 * ADDRESS_SIZE);
	end_length(out, set);
}

void put_debug_info(const struct debug_sections *sections, struct image_entry *const *entries,
		    size_t count)
{
	struct line_writer writer = { 0 };

	jd_put(sections->abbrev, abbreviations, sizeof(abbreviations));
	for (size_t i = 0; i < count; i++) {
		if (!entries[i]->size)
			continue;
		put_address_range(sections->aranges, entries[i], sections->info->size);
		put_unit(sections->info, entries[i], sections->line->size);
		compile_lines(&writer, entries[i]);
		put_line_table(sections->line, &writer);
	}
	jd_strings_deinit(&writer.names);
	free(writer.uses.items);
	jd_buffer_deinit(&writer.files);
	jd_buffer_deinit(&writer.program);
}
