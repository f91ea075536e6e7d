#include "fuzz.h"

#include "analysis/code/position.h"
#include "analysis/unwind/summariser.h"
#include "analysis/unwind/unwinder.h"
#include "commands/check/check.h"
#include "readers/code/disassembly.h"
#include "readers/code/inferred_rules.h"
#include "readers/code/look_ahead.h"
#include "readers/dumps/source.h"

void exercise_tables(const struct jd_code *code)
{
	for (const struct jd_code_line *row = code->lines;
	     row && row < code->lines + code->line_count; row++) {
		struct jd_position position = jd_position_of(code, row);
		uint32_t depth = 0;

		assert(row->offset < code->size && jd_code_line_at(code, row->offset) == row);
		while (jd_position_to_caller(code, &position))
			depth++;
		assert(depth == jd_frame_depth(code, row->frame) && depth <= JD_MAX_INLINE_DEPTH);
	}
	for (uint32_t i = 0; i < code->op_count; i++)
		assert(code->ops[i].offset < code->size &&
		       jd_code_op_at(code, code->ops[i].offset) == &code->ops[i]);
}

static void exercise_code(const struct blob *blob)
{
	struct disassembly code;
	uint64_t end = 0;

	disassemble(&code, blob, blob->bytes, &(uint32_t){ blob->bytes.size / 2 }, 1);
	FOR_EACH(piece, code.pieces) {
		assert(piece->offset == end && piece->size && offset_before(&code, end) <= end);
		end += piece->size;
	}
	assert(!end || end == blob->bytes.size);
	disassembly_deinit(&code);
	free(infer_rules(blob));
	look_ahead(blob->bytes, blob->bytes.size / 2);
	assert(!is_before_frame(blob->bytes, blob->bytes.size));
}

static void exercise_blob(const struct blob *blob, const struct jd_arch *arch)
{
	const struct jd_code *code = blob->code;

	assert(blob->symbol[0] && !strchr(blob->symbol, '\n'));
	assert(!blob->bytes.size || blob->bytes.size == code->size);
	exercise_tables(code);
	exercise_code(blob);
	if (code->has_unwind)
		exercise_unwind_table(arch,
				      jd_summarise_program(arch, &code->unwind, code->size, NULL),
				      code->block);
	if (blob->eh_frame.size)
		exercise_unwind_table(
			arch, jd_summarise_unwind_record(arch, blob->eh_frame, code->size, NULL),
			code->block);
	jd_rules_outside_frame(arch, blob->bytes, 0);
	jd_rules_outside_frame(arch, blob->bytes, code->size - 1);
}

static void exercise_notes(struct source *source)
{
	source_complete(source);
	FOR_EACH(note, source->notes) {
		struct jd_interpreter interpreter;
		struct jd_handle handle;

		assert(note->id == JD_NONE || note->id < source->load_count);
		if (note->tag == JD_SECTION_INTERPRETER &&
		    jd_read_interpreter(note_payload(source, note), &interpreter))
			find_interpreter(source, interpreter.address, note->time, &interpreter);
		if (note->tag == JD_SECTION_HANDLE &&
		    jd_read_handle(note_payload(source, note), &handle))
			assert(find_handle(source, handle.handle, note->time));
	}
}

/* Whatever could be read must come back from an injected recording's catalog. */
static void check_stored_copy(const struct source *source)
{
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	assert(out);
	store_source(source, out);
	fclose(out);

	struct jd_cursor in = jd_cursor_over((struct jd_span){ (uint8_t *)bytes, size });
	struct source *copy = restore_source(&in);

	assert(copy && !jd_cursor_left(&in));
	assert(copy->events.count == source->events.count &&
	       copy->load_count == source->load_count);
	for (uint32_t load = 0; load < source->load_count; load++)
		assert(!strcmp(source_symbol(copy, load), source_symbol(source, load)));
	source_close(copy);
	free(bytes);
}

void exercise_source(struct source *source)
{
	uint64_t time = 0;

	if (!source)
		return;

	bool is_arm = source->elf_machine == jd_arch_aarch64.elf_machine;

	FOR_EACH(event, source->events) {
		assert(event->time >= time);
		assert(event->kind == CODE_STOP || event->address + event->size > event->address);
		assert(event->kind > CODE_MOVE || event->load < source->load_count);
		time = event->time;
	}
	for (uint32_t load = 0; load < source->load_count; load++)
		exercise_blob(source_blob(source, load),
			      is_arm ? &jd_arch_aarch64 : &jd_arch_x86_64);
	exercise_notes(source);
	check_stored_copy(source);
	source_close(source);
}

void exercise_linter(const char *path)
{
	struct verdict verdict;

	check_file(path, &verdict);
	print_verdict(&verdict);
	print_verdict_as_json(&verdict);
	verdict_deinit(&verdict);
}
