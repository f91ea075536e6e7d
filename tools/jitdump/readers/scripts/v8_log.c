/*
 * The lines that matter, with commas between their fields:
 *
 *   code-creation     tag, kind, time, address, size, "name script:line:column", function, tier
 *   code-source-info  address, script, start, end, positions, inlinings, inlined functions
 *   code-deopt        time, size, address, inlining, offset, kind, position, reason
 *   sfi-move          from, to
 *
 * A function is known by its address in the heap, which the collector may move or reuse.
 */
#include "readers/scripts/v8_log.h"

#include "runtimes/naming.h"

#define MAX_FIELDS 9

struct at_address {
	uint64_t address;
	uint32_t id;
};

struct reader {
	struct v8_log *log;
	struct jd_set functions, codes; /* of struct at_address */
	uint64_t last_address; /* of the latest code, which its source information follows */
	uint32_t last_function, last_code;
	struct jd_buffer text, storage;
};

static uint64_t number(const char *field)
{
	return strtoull(field, NULL, 0);
}

static uint32_t id_at(const struct jd_set *set, uint64_t address)
{
	uint32_t id = jd_set_find(set, &address);

	return id == JD_NONE ? id : ((struct at_address *)jd_set_item(set, id))->id;
}

static void set_id(struct jd_set *set, uint64_t address, uint32_t id)
{
	((struct at_address *)set_get(set, &address))->id = id;
}

/* One UTF-16 unit or one byte. */
static uint32_t next_unit(const char **text)
{
	const char *at = *text;
	size_t digits = at[0] != '\\' ? 0 : at[1] == 'x' ? 2 : at[1] == 'u' ? 4 : 0;
	char hex[5] = { 0 };

	if (digits && strnlen(at + 2, digits) == digits) {
		*text += 2 + digits;
		return strtoul(memcpy(hex, at + 2, digits), NULL, 16);
	}
	*text += at[0] == '\\' && at[1] ? 2 : 1;
	return at[0] == '\\' && at[1] == 'n' ? '\n' : (uint8_t)at[0];
}

static void put_utf8(struct jd_buffer *out, uint32_t code)
{
	unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

	jd_put_u8(out, more ? (0xff80 >> more & 0xff) | code >> 6 * more : code);
	while (more--)
		jd_put_u8(out, 0x80 | (code >> 6 * more & 0x3f));
}

/* V8 escapes the UTF-16 units of a new blob's script, but the UTF-8 bytes of a deoptimisation's. */
static void put_unescaped(struct jd_buffer *out, const char *text, bool has_units)
{
	size_t start = out->size;

	while (*text) {
		bool is_escaped = *text == '\\';
		uint32_t unit = next_unit(&text);

		if (unit >= 0xd800 && unit < 0xdc00 && *text)
			unit = 0x10000 + ((unit & 0x3ff) << 10 | (next_unit(&text) & 0x3ff));
		if (is_escaped && (has_units || unit < ' '))
			put_utf8(out, jd_max(unit, (uint32_t)' '));
		else
			jd_put_u8(out, unit);
	}
	out->size = jd_min(out->size, start + JD_MAX_STRING);
}

static const char *keep(struct reader *reader, const char *text)
{
	jd_buffer_reset(&reader->text);
	put_unescaped(&reader->text, text, false);
	return intern(&reader->log->strings, string_of(&reader->text));
}

static uint32_t function_at(struct reader *reader, uint64_t address, const char *description)
{
	struct v8_log *log = reader->log;
	uint32_t id = id_at(&reader->functions, address);
	struct jd_function parts;

	jd_buffer_reset(&reader->text);
	jd_put_text(&reader->text, "JS:~");
	put_unescaped(&reader->text, description, true);
	split_symbol(string_of(&reader->text), &parts, &reader->storage);

	struct v8_function function = { intern(&log->strings, parts.name),
					intern(&log->strings, parts.file), parts.line, parts.column,
					JD_NONE };
	const struct v8_function *known = id == JD_NONE ? NULL : &log->functions.items[id];

	if (known && known->name == function.name && known->file == function.file &&
	    known->line == function.line && known->column == function.column)
		return id;
	set_id(&reader->functions, address, log->functions.count);
	*PUSH(log->functions) = function;
	return log->functions.count - 1;
}

static void read_creation(struct reader *reader, char **fields)
{
	struct v8_log *log = reader->log;
	struct v8_code code = { number(fields[3]), number(fields[4]), number(fields[5]),
				.function = function_at(reader, number(fields[7]), fields[6]) };

	reader->last_address = code.address;
	reader->last_function = code.function;
	reader->last_code = strpbrk(fields[8], "*+") ? log->codes.count : JD_NONE;
	if (reader->last_code == JD_NONE)
		return;
	set_id(&reader->codes, code.address, reader->last_code);
	*PUSH(log->codes) = code;
}

static void read_source_info(struct reader *reader, char **fields)
{
	struct v8_log *log = reader->log;

	if (reader->last_function == JD_NONE || number(fields[1]) != reader->last_address)
		return;
	log->functions.items[reader->last_function].offset = number(fields[3]);
	reader->last_function = JD_NONE;
	if (reader->last_code == JD_NONE || !fields[6][0])
		return;

	struct v8_code *code = &log->codes.items[reader->last_code];

	code->positions = xstrdup(fields[5]);
	code->inlinings = xstrdup(fields[6]);
	for (const char *at = fields[7]; (at = strchr(at, 'S'));)
		*PUSH(code->inlined) = id_at(&reader->functions, number(++at));
}

/* The position is "<script:line:column>", and then where that is inlined. */
static void read_deopt(struct reader *reader, char **fields)
{
	struct v8_deopt deopt = { number(fields[1]), id_at(&reader->codes, number(fields[3])),
				  .frame = number(fields[4]) + 1 };
	char *outer = strstr(fields[7], "> inlined at <");
	struct text place = text_of(fields[7]);
	struct symbol_parts parts = { 0 };

	place.end = outer ? outer + 1 : place.end;
	if (deopt.code == JD_NONE)
		return;
	if (!take_prefix(&place, "<") || !take_suffix(&place, ">") ||
	    !take_position(&place, &parts))
		place.end = place.start;
	fields[7][place.end - fields[7]] = '\0';
	deopt.file = keep(reader, place.start);
	deopt.line = parts.line;
	deopt.column = parts.column;
	deopt.kind = keep(reader, fields[6]);
	deopt.reason = keep(reader, fields[8]);
	*PUSH(reader->log->deopts) = deopt;
}

static void read_move(struct reader *reader, char **fields)
{
	set_id(&reader->functions, number(fields[2]), id_at(&reader->functions, number(fields[1])));
	set_id(&reader->functions, number(fields[1]), JD_NONE);
}

static void read_line(struct reader *reader, char *line)
{
	static const struct {
		const char *name;
		size_t fields;
		void (*read)(struct reader *reader, char **fields);
	} kinds[] = {
		{ "code-creation", 9, read_creation },
		{ "code-source-info", 8, read_source_info },
		{ "code-deopt", 9, read_deopt },
		{ "sfi-move", 3, read_move },
	};
	char *fields[MAX_FIELDS];
	size_t count = 0;

	while (line && count < MAX_FIELDS - 1)
		fields[count++] = strsep(&line, ",");
	if (line)
		fields[count++] = line;
	for (size_t i = 0; i < JD_COUNT(kinds); i++) {
		if (count == kinds[i].fields && !strcmp(fields[0], kinds[i].name))
			kinds[i].read(reader, fields);
	}
}

void v8_log_read(struct v8_log *log, FILE *file)
{
	struct reader reader = { log, JD_SET(uint64_t, struct at_address),
				 JD_SET(uint64_t, struct at_address), .last_function = JD_NONE };
	char *line = NULL;
	size_t room = 0;

	*log = (struct v8_log){ .scripts = JD_SET(const char *, struct v8_script) };
	/* A last line with no end may have been cut. */
	for (ssize_t length;
	     (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
		line[length - 1] = '\0';
		read_line(&reader, line);
	}
	free(line);
	jd_set_deinit(&reader.functions);
	jd_set_deinit(&reader.codes);
	jd_buffer_deinit(&reader.text);
	jd_buffer_deinit(&reader.storage);
}

void v8_log_deinit(struct v8_log *log)
{
	FOR_EACH(code, log->codes) {
		free(code->positions);
		free(code->inlinings);
		free(code->inlined.items);
	}
	for (uint32_t id = 0; id < log->scripts.count; id++)
		free(((struct v8_script *)jd_set_item(&log->scripts, id))->line_starts.items);
	jd_set_deinit(&log->scripts);
	jd_strings_deinit(&log->strings);
	free(log->functions.items);
	free(log->codes.items);
	free(log->deopts.items);
}
