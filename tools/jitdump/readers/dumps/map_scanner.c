#include "readers/dumps/map_scanner.h"

#include "runtimes/naming.h"
#include "support/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEARCH_STEP 256
#define MAX_LINE JD_MAX_STRING /* the rest of a longer one is ignored */

struct line {
	const char *text, *end;
	uint64_t offset, next;
	char terminator; /* 0 at the file's end */
};

static uint64_t find_line_end(struct file_window *file, uint64_t offset)
{
	for (struct jd_span bytes; (bytes = window_view(file, offset, SEARCH_STEP)).size;
	     offset += bytes.size) {
		const uint8_t *feed = memchr(bytes.data, '\n', bytes.size);
		const uint8_t *carriage_return =
			memchr(bytes.data, '\r', feed ? (size_t)(feed - bytes.data) : bytes.size);

		if (carriage_return || feed)
			return offset + ((carriage_return ? carriage_return : feed) - bytes.data);
	}
	return offset;
}

static struct line read_line(struct file_window *file, uint64_t offset)
{
	uint64_t end = find_line_end(file, offset);
	struct jd_span ending = window_view(file, end, 2);
	struct line line = { .offset = offset, .next = end };

	if (ending.size) {
		line.terminator = ending.data[0];
		line.next += ending.size == 2 && !memcmp(ending.data, "\r\n", 2) ? 2 : 1;
	}

	struct jd_span bytes = window_view(file, offset, jd_min(end - offset, MAX_LINE));

	line.text = (const char *)bytes.data;
	line.end = line.text + bytes.size;
	return line;
}

/* NULs are what a crash or a truncating second writer leaves between lines. */
static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || !c;
}

static void skip_blanks(struct line *line)
{
	while (line->text < line->end && is_blank(*line->text))
		line->text++;
}

static bool is_blank_line(struct line line)
{
	skip_blanks(&line);
	return line.text == line.end;
}

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool take_number(struct line *line, uint64_t *number)
{
	skip_blanks(line);
	if (line->end - line->text > 2 && line->text[0] == '0' &&
	    (line->text[1] == 'x' || line->text[1] == 'X'))
		line->text += 2;

	const char *start = line->text;

	for (*number = 0; line->text < line->end && !is_blank(*line->text); line->text++) {
		int digit = hex_digit(*line->text);

		if (digit < 0 || *number >> 60)
			return false;
		*number = *number << 4 | digit;
	}
	return line->text > start;
}

/* A last line with neither a name nor an end may have lost digits of its size. */
static bool parse_entry(struct line line, struct map_entry *entry)
{
	if (!take_number(&line, &entry->address) || !take_number(&line, &entry->size))
		return false;
	skip_blanks(&line);
	entry->offset = line.offset;
	entry->symbol = line.text;
	entry->symbol_length = line.end - line.text;
	return entry->symbol_length || line.terminator;
}

static void pass_line(struct map_scanner *scanner, const struct line *line)
{
	if (line->terminator == '\r')
		report_fault(&scanner->listener, REPAIR_LINE_END, line->offset);
	if (!line->terminator)
		report_fault(&scanner->listener, REPAIR_NO_LAST_NEWLINE, line->offset);
	scanner->offset = line->next;
}

/* Appends the next line that is not blank to the symbol, unless it is an entry. */
static bool join_continuation(struct map_scanner *scanner)
{
	struct map_entry entry;
	size_t breaks = 1;

	for (uint64_t offset = scanner->offset; offset < scanner->file.size; breaks++) {
		struct line line = read_line(&scanner->file, offset);

		offset = line.next;
		if (is_blank_line(line))
			continue;
		if (parse_entry(line, &entry))
			return false;
		while (breaks-- && scanner->symbol.size < MAX_LINE)
			jd_put_u8(&scanner->symbol, '\n');
		if (scanner->symbol.size < MAX_LINE)
			jd_put(&scanner->symbol, line.text, line.end - line.text);
		pass_line(scanner, &line);
		return true;
	}
	return false;
}

static void complete_symbol(struct map_scanner *scanner, struct map_entry *entry)
{
	struct jd_buffer *symbol = &scanner->symbol;
	bool was_broken = false;

	symbol->size = 0;
	must(jd_buffer_reserve(symbol, entry->symbol_length + 1));
	jd_put(symbol, entry->symbol, entry->symbol_length);
	while (symbol_may_continue((const char *)symbol->data, symbol->size) &&
	       join_continuation(scanner))
		was_broken = true;
	if (was_broken)
		report_fault(&scanner->listener, REPAIR_BROKEN_NAME, entry->offset);
	while (symbol->size && is_blank(symbol->data[symbol->size - 1]))
		symbol->size--;
	entry->symbol_length = symbol->size;
	jd_put_u8(symbol, 0);
	must(!symbol->failed);
	entry->symbol = (const char *)symbol->data;
}

bool map_next_entry(struct map_scanner *scanner, struct map_entry *entry)
{
	while (scanner->offset < scanner->file.size) {
		struct line line = read_line(&scanner->file, scanner->offset);

		pass_line(scanner, &line);
		if (parse_entry(line, entry)) {
			complete_symbol(scanner, entry);
			return true;
		}
		report_fault(&scanner->listener,
			     is_blank_line(line) ? REPAIR_BLANK_LINE : REPAIR_BAD_LINE,
			     line.offset);
	}
	return false;
}

const char *map_scanner_open(struct map_scanner *scanner, const char *path,
			     struct fault_listener listener)
{
	*scanner = (struct map_scanner){ .listener = listener };

	const char *problem = window_open(&scanner->file, path, WINDOW_FOR_SCAN);

	if (problem)
		return problem;

	size_t length = strlen(BYTE_ORDER_MARK);
	struct jd_span start = window_view(&scanner->file, 0, length);

	if (start.size == length && !memcmp(start.data, BYTE_ORDER_MARK, length)) {
		report_fault(&listener, REPAIR_BYTE_ORDER_MARK, 0);
		scanner->offset = length;
	}
	return NULL;
}

void map_scanner_close(struct map_scanner *scanner)
{
	window_close(&scanner->file);
	jd_buffer_deinit(&scanner->symbol);
}
