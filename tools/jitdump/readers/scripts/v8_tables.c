/*
 * A blob's tables from V8's log. A position is "C<code offset>O<script offset>", with "I<inlining>"
 * where it is inlined. An inlining is "F<function>O<offset of the call>", with "I<caller>" where it
 * is nested, and its caller comes before it.
 */
#include "readers/scripts/v8_log.h"

#define UNKNOWN_FUNCTION "[inlined from before the log]"

struct row {
	uint32_t first, script_offset, frame;
};

struct builder {
	struct v8_log *log;
	void (*read_script)(const char *file, struct jd_buffer *bytes);
	ARRAY(const struct v8_function *) frames;
	struct jd_code *code;
};

static uint32_t take_number(const char **text, char letter)
{
	char *end;

	if (**text != letter)
		return JD_NONE;

	uint32_t value = strtoul(*text + 1, &end, 10);

	*text = end;
	return value;
}

static bool next_row(const char **text, char letter, struct row *row)
{
	if (**text != letter)
		return false;
	row->first = take_number(text, letter);
	row->script_offset = take_number(text, 'O');
	row->frame = take_number(text, 'I') + 1;
	return true;
}

static size_t count_rows(const char *text, char letter)
{
	size_t count = 0;

	for (struct row row; next_row(&text, letter, &row);)
		count++;
	return count;
}

/* node leaves out a byte order mark. A character of four bytes is two units. */
static void find_line_starts(struct v8_script *script, struct jd_span text)
{
	uint32_t offset = 0;

	*PUSH(script->line_starts) = 0;
	for (size_t at = text.size >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3) ? 3 : 0;
	     at < text.size; at++) {
		uint8_t byte = text.data[at];

		offset += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
		if (byte == '\n' ||
		    ((byte | 1) == 0xa9 && at >= 2 && !memcmp(text.data + at - 2, "\xe2\x80", 2)))
			*PUSH(script->line_starts) = offset;
	}
}

static const struct v8_script *script_of(const struct builder *builder,
					 const struct v8_function *function)
{
	struct v8_script *script = set_get(&builder->log->scripts, &function->file);
	struct jd_buffer text = { 0 };

	if (script->line_starts.count)
		return script;
	builder->read_script(function->file, &text);
	find_line_starts(script, jd_buffer_span(&text));
	jd_buffer_deinit(&text);
	return script;
}

static struct jd_code_line place(const struct v8_script *script, uint32_t offset)
{
	struct jd_code_line at = { 0 };

	for (size_t end = script->line_starts.count; at.line < end;) {
		size_t middle = (at.line + end) / 2;

		if (script->line_starts.items[middle] <= offset)
			at.line = middle + 1;
		else
			end = middle;
	}
	at.column = offset - script->line_starts.items[at.line - 1] + 1;
	return at;
}

/* The file is believed only if it has the caller where the log does. Else the line is 0. */
static struct jd_code_line place_call(const struct builder *builder, const struct row *row)
{
	const struct v8_function *caller = builder->frames.items[row->frame];
	const struct v8_script *script = script_of(builder, caller);
	struct jd_code_line start = place(script, caller->offset);
	bool fits = start.line == caller->line && start.column == caller->column &&
		    (script->line_starts.count > 1 || caller->offset);
	struct jd_code_line at = fits && row->script_offset != JD_NONE
					 ? place(script, row->script_offset)
					 : (struct jd_code_line){ 0 };

	at.file = caller->file;
	return at;
}

static bool add_inlinees(struct builder *builder, const struct v8_code *logged)
{
	static const struct v8_function unknown = { UNKNOWN_FUNCTION, "", .offset = JD_NONE };
	const char *text = logged->inlinings;

	for (struct row row; next_row(&text, 'F', &row);) {
		if (row.frame >= builder->frames.count)
			return false;

		/* A function that is inlined in itself has no index. */
		uint32_t id = row.first < logged->inlined.count ? logged->inlined.items[row.first]
								: logged->function;
		const struct v8_function *function =
			id == JD_NONE ? &unknown : &builder->log->functions.items[id];
		struct jd_code_line call = place_call(builder, &row);
		/* A function must be the same here as in the dump, which before node 20 has no
		 * columns. */
		uint32_t column = builder->code->function.column ? function->column : 0;

		*PUSH(builder->frames) = function;
		if (!jd_code_add_inlinee(
			    builder->code,
			    (struct jd_code_inlinee){ function->name, function->file, call.file,
						      .line = function->line, .column = column,
						      .parent = row.frame, .call_line = call.line,
						      .call_column = call.column }))
			return false;
	}
	return !*text;
}

static bool add_lines(const struct builder *builder, const char *text, const struct jd_code *dumped)
{
	for (struct row row; next_row(&text, 'C', &row);) {
		if (row.frame >= builder->frames.count)
			return false;

		const struct jd_code_line *known = jd_code_line_at(dumped, row.first);
		struct jd_code_line line =
			known && known->offset == row.first
				? *known
				: (struct jd_code_line){
					  .file = builder->frames.items[row.frame]->file
				  };

		line.frame = row.frame;

		line.offset = row.first;
		if (!jd_code_add_line(builder->code, line))
			return false;
	}
	return !*text;
}

struct jd_code *v8_code_tables(struct v8_log *log, const struct v8_code *code,
			       const struct jd_code *dumped,
			       void (*read_script)(const char *file, struct jd_buffer *bytes))
{
	if (!code->inlinings)
		return NULL;

	struct jd_row_counts room = { count_rows(code->inlinings, 'F'),
				      .lines = count_rows(code->positions, 'C') };
	struct builder builder = {
		log, read_script, .code = jd_code_allocate(&dumped->function, dumped->size, room)
	};

	must(builder.code);
	*PUSH(builder.frames) = &log->functions.items[code->function];
	if (room.inlinees > JD_MAX_ROWS || room.lines > JD_MAX_ROWS ||
	    !add_inlinees(&builder, code) || !add_lines(&builder, code->positions, dumped)) {
		free(builder.code);
		builder.code = NULL;
	}
	free(builder.frames.items);
	return builder.code;
}
