/* Every section of our block in file order, repeated and unknown ones too. */
#include "commands/show/show.h"

#include "analysis/code/notes.h"
#include "base/set.h"

/* Each shows the section of its own tag in block, and returns false if that is damaged. */
typedef bool section_shower(struct printer *printer, const struct jd_block *block);

static bool show_function(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_FUNCTION);

	print_text(printer, "name", jd_get_string(&in));
	print_text(printer, "tier", jd_get_string(&in));
	print_text(printer, "file", jd_get_string(&in));
	print_number(printer, "line", jd_get_uleb(&in));
	print_number(printer, "column", jd_get_uleb(&in));
	print_hex(printer, "owner", jd_get_uleb(&in));
	return !in.failed;
}

static bool show_strings(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_STRINGS);

	begin_list(printer, "rows");
	while (jd_cursor_left(&in)) {
		begin_row(printer);
		print_number(printer, "ref", in.offset + 1);
		print_text(printer, "text", jd_get_string(&in));
		end_item(printer);
	}
	end_list(printer);
	return !in.failed;
}

static void print_reference(struct printer *printer, const char *key, const struct jd_block *block,
			    uint32_t reference)
{
	if (reference > block->sections[JD_SECTION_STRINGS].size)
		print_number(printer, "bad_ref", reference);
	else if (reference)
		print_text(printer, key, jd_block_string(block, reference));
}

static bool show_inlinees(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_INLINEES);
	struct jd_inlinee_row row = { 0 };

	begin_list(printer, "rows");
	for (uint64_t frame = 1; jd_next_inlinee(&in, &row); frame++) {
		begin_row(printer);
		print_number(printer, "frame", frame);
		print_reference(printer, "name", block, row.name);
		print_reference(printer, "file", block, row.file);
		print_number(printer, "line", row.line);
		print_number(printer, "parent", row.parent);
		print_reference(printer, "call_file", block, row.call_file);
		print_number(printer, "call_line", row.call_line);
		print_number(printer, "call_column", row.call_column);
		print_hex(printer, "owner", row.owner);
		end_item(printer);
	}
	end_list(printer);
	return !in.failed;
}

static bool show_lines(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_LINES);

	begin_list(printer, "rows");
	for (struct jd_line_row row = { 0 }; jd_next_line(&in, &row);) {
		begin_row(printer);
		print_number(printer, "code_offset", row.offset);
		print_number(printer, "line", row.line);
		print_number(printer, "column", row.column);
		print_number(printer, "frame", row.frame);
		print_reference(printer, "file", block, row.file);
		end_item(printer);
	}
	end_list(printer);
	return !in.failed;
}

static bool show_ops(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_OPS);

	begin_list(printer, "rows");
	for (struct jd_op_row row = { 0 }; jd_next_op(&in, &row);) {
		begin_row(printer);
		print_number(printer, "code_offset", row.offset);
		if (row.bytecode_offset != JD_NONE)
			print_number(printer, "bytecode_offset", row.bytecode_offset);
		print_reference(printer, "text", block, row.text);
		end_item(printer);
	}
	end_list(printer);
	return !in.failed;
}

static bool show_unwind(struct printer *printer, const struct jd_block *block)
{
	struct jd_cfi_program program;

	if (!jd_block_unwind(block, &program))
		return false;
	print_number(printer, "code_alignment", program.code_alignment);
	print_signed(printer, "data_alignment", program.data_alignment);
	print_number(printer, "return_column", program.return_column);
	print_flag(printer, "signal_frame", program.signal_frame);
	show_frame_rules(printer, &program);
	return true;
}

static bool show_number(struct printer *printer, const char *key, struct jd_cursor in)
{
	print_number(printer, key, jd_get_uleb(&in));
	return !in.failed;
}

static bool show_removal(struct printer *printer, const struct jd_block *block)
{
	return show_number(printer, "code_size", jd_block_rows(block, JD_SECTION_REMOVAL));
}

static bool show_stop(struct printer *printer, const struct jd_block *block)
{
	return show_number(printer, "errno", jd_block_rows(block, JD_SECTION_STOP));
}

static bool show_interpreter(struct printer *printer, const struct jd_block *block)
{
	struct jd_interpreter interpreter;
	bool is_whole = jd_read_interpreter(block->sections[JD_SECTION_INTERPRETER], &interpreter);

	print_hex(printer, "address", interpreter.address);
	print_number(printer, "code_size", interpreter.size);
	print_signed(printer, "handle_offset", interpreter.handle_offset);
	print_signed(printer, "position_offset", interpreter.position_offset);
	print_number(printer, "position_register", interpreter.position_register);
	return is_whole;
}

static bool show_handle(struct printer *printer, const struct jd_block *block)
{
	struct jd_handle handle;
	struct jd_block inner;
	bool is_whole = jd_read_handle(block->sections[JD_SECTION_HANDLE], &handle);

	print_hex(printer, "handle", handle.handle);
	print_hex(printer, "first_position", handle.first_position);
	print_number(printer, "position_count", handle.position_count);
	if (!handle.block.size)
		return is_whole;
	return !jd_block_open(handle.block, &inner) && show_function(printer, &inner) &&
	       show_lines(printer, &inner) && is_whole;
}

static bool show_event(struct printer *printer, const struct jd_block *block)
{
	struct jd_event event;
	bool is_whole = jd_read_event(block->sections[JD_SECTION_EVENT], &event);

	print_hex(printer, "pc", event.pc);
	print_text(printer, "kind", event.kind);
	print_text(printer, "reason", event.reason);
	print_text(printer, "name", event.function);
	print_text(printer, "file", event.file);
	print_number(printer, "line", event.line);
	return is_whole;
}

static bool show_inlinee_columns(struct printer *printer, const struct jd_block *block)
{
	print_bytes(printer, "bytes", block->sections[JD_SECTION_INLINEE_COLUMNS]);
	return true;
}

static bool show_object(struct printer *printer, const struct jd_block *block)
{
	return show_number(printer, "id", jd_block_rows(block, JD_SECTION_OBJECT));
}

static bool show_in_object(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_IN_OBJECT);

	print_number(printer, "id", jd_get_uleb(&in));
	print_hex(printer, "address", jd_get_uleb(&in));
	return !in.failed;
}

static bool show_patch(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_PATCH);

	print_hex(printer, "address", jd_get_uleb(&in));
	print_bytes(printer, "bytes", jd_get_rest(&in));
	return !in.failed;
}

static bool show_data(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_DATA);

	begin_list(printer, "rows");
	while (jd_cursor_left(&in)) {
		begin_row(printer);
		print_number(printer, "code_offset", jd_get_uleb(&in));
		print_number(printer, "code_size", jd_get_uleb(&in));
		end_item(printer);
	}
	end_list(printer);
	return !in.failed;
}

static bool show_origin(struct printer *printer, const struct jd_block *block)
{
	struct jd_cursor in = jd_block_rows(block, JD_SECTION_ORIGIN);

	print_hex(printer, "part_of", jd_get_uleb(&in));
	print_number(printer, "compile_ns", jd_get_uleb(&in));
	return !in.failed;
}

static const struct {
	const char *name;
	section_shower *show;
} sections[JD_SECTION_COUNT] = {
	[JD_SECTION_FUNCTION] = { "function", show_function },
	[JD_SECTION_STRINGS] = { "strings", show_strings },
	[JD_SECTION_INLINEES] = { "inlinees", show_inlinees },
	[JD_SECTION_LINES] = { "lines", show_lines },
	[JD_SECTION_OPS] = { "ops", show_ops },
	[JD_SECTION_UNWIND] = { "frame_rules", show_unwind },
	[JD_SECTION_REMOVAL] = { "removal", show_removal },
	[JD_SECTION_STOP] = { "stop", show_stop },
	[JD_SECTION_INTERPRETER] = { "interpreter", show_interpreter },
	[JD_SECTION_HANDLE] = { "handle", show_handle },
	[JD_SECTION_EVENT] = { "event", show_event },
	[JD_SECTION_INLINEE_COLUMNS] = { "inlinee_columns", show_inlinee_columns },
	[JD_SECTION_OBJECT] = { "object", show_object },
	[JD_SECTION_IN_OBJECT] = { "in_object", show_in_object },
	[JD_SECTION_PATCH] = { "patch", show_patch },
	[JD_SECTION_DATA] = { "data", show_data },
	[JD_SECTION_ORIGIN] = { "origin", show_origin },
};

static void show_problem(struct printer *printer, uint64_t offset, const char *problem)
{
	begin_item(printer, offset, "oddity");
	print_text(printer, "what", problem);
	end_item(printer);
}

static void show_section(struct printer *printer, struct jd_block block, uint64_t offset,
			 uint64_t tag, struct jd_span payload)
{
	bool is_known = tag < JD_SECTION_COUNT, is_whole = true;

	begin_item(printer, offset, is_known ? sections[tag].name : "unknown_section");
	print_number(printer, "size", payload.size);
	if (is_known) {
		block.sections[tag] = payload;
		is_whole = sections[tag].show(printer, &block);
	} else {
		print_number(printer, "tag", tag);
		print_bytes(printer, "bytes", payload);
	}
	end_item(printer);
	if (!is_whole)
		show_problem(printer, offset, "the section ends in the middle of a value");
}

static void show_sections(struct printer *printer, const struct jd_block *block,
			  struct jd_cursor in, uint64_t file_offset)
{
	while (jd_cursor_left(&in)) {
		uint64_t offset = file_offset + in.offset, tag = jd_get_uleb(&in);

		if (tag == JD_SECTION_END && !in.failed)
			return;

		struct jd_span payload = jd_get_span(&in, jd_get_uleb(&in));

		if (in.failed)
			show_problem(printer, offset, "the section runs past the record's end");
		else
			show_section(printer, *block, offset, tag, payload);
	}
}

void show_block(struct printer *printer, struct jd_span bytes, uint64_t file_offset)
{
	struct jd_cursor in = jd_cursor_over(bytes);
	struct jd_block block;

	jd_skip(&in, strlen(JD_BLOCK_MAGIC));
	jd_skip(&in, sizeof(uint8_t));
	begin_list(printer, "block");
	if (jd_block_open(bytes, &block) == -ENOTSUP)
		show_problem(printer, file_offset,
			     "the block has a version that this jitdump does not know");
	else
		show_sections(printer, &block, in, file_offset);
	end_list(printer);
}
