#include "support/printer.h"

#include "analysis/render/writers.h"
#include "base/text.h"
#include "support/memory.h"

#include <inttypes.h>

#define OFFSET_WIDTH 8
#define INVALID_UTF8 0xff

static void separate(struct printer *printer)
{
	if (printer->needs_comma)
		fputc(',', printer->out);
	printer->needs_comma = true;
}

static void print_key(struct printer *printer, const char *key)
{
	if (printer->is_json)
		separate(printer);
	fprintf(printer->out, printer->is_json ? "\"%s\":" : " %s=", key);
}

void begin_row(struct printer *printer)
{
	if (!printer->is_json) {
		fprintf(printer->out, "\n%*s", (int)(OFFSET_WIDTH - 1 + 2 * printer->depth), "");
		return;
	}
	separate(printer);
	fputs(printer->depth == 1 ? "\n{" : "{", printer->out);
	printer->needs_comma = false;
}

void begin_item(struct printer *printer, uint64_t file_offset, const char *type)
{
	if (!printer->is_json) {
		fprintf(printer->out, "\n%*" PRIu64 "  %*s%s", OFFSET_WIDTH, file_offset,
			(int)(2 * printer->depth - 2), "", type);
		return;
	}
	begin_row(printer);
	print_number(printer, "offset", file_offset);
	print_text(printer, "type", type);
}

void end_item(struct printer *printer)
{
	if (printer->is_json)
		fputc('}', printer->out);
	printer->needs_comma = true;
}

void begin_list(struct printer *printer, const char *key)
{
	if (printer->is_json) {
		print_key(printer, key);
		fputc('[', printer->out);
	}
	printer->needs_comma = false;
	printer->depth++;
}

void end_list(struct printer *printer)
{
	if (printer->is_json)
		fputs(printer->depth == 1 ? "\n]" : "]", printer->out);
	printer->needs_comma = true;
	printer->depth--;
}

void print_number(struct printer *printer, const char *key, uint64_t value)
{
	print_key(printer, key);
	fprintf(printer->out, "%" PRIu64, value);
}

void print_signed(struct printer *printer, const char *key, int64_t value)
{
	print_key(printer, key);
	fprintf(printer->out, "%" PRId64, value);
}

void print_boolean(struct printer *printer, const char *key, bool value)
{
	print_key(printer, key);
	fputs(value ? "true" : "false", printer->out);
}

void print_hex(struct printer *printer, const char *key, uint64_t value)
{
	print_key(printer, key);
	fprintf(printer->out, printer->is_json ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64, value);
}

void print_bytes(struct printer *printer, const char *key, struct jd_span bytes)
{
	static const char digits[] = "0123456789abcdef";

	print_key(printer, key);
	fputc('"', printer->out);
	for (size_t i = 0; i < bytes.size; i++) {
		fputc(digits[bytes.data[i] >> 4], printer->out);
		fputc(digits[bytes.data[i] & 0xf], printer->out);
	}
	fputc('"', printer->out);
}

static void print_escaped(const struct printer *printer, struct jd_span text)
{
	fputc('"', printer->out);
	for (size_t i = 0, length; i < text.size; i += jd_max(length, 1)) {
		const uint8_t *next = text.data + i;

		length = jd_utf8_length((const char *)next, text.size - i);
		if (*next < ' ' || *next == 0x7f ||
		    (length == 2 && *next == 0xc2 && next[1] < 0xa0))
			length = 0;
		if (*next == '"' || *next == '\\')
			fputc('\\', printer->out);
		if (length)
			fwrite(next, 1, length, printer->out);
		else
			fprintf(printer->out, "\\x%02x", *next);
	}
	fputc('"', printer->out);
}

/* False if the string does not give the bytes back. */
static bool print_json_text(const struct printer *printer, struct jd_span text)
{
	char *copy = xmemdup(text.data, text.size, text.size + 1);
	bool is_exact = true;

	for (size_t i = 0, length; i < text.size; i += jd_max(length, 1)) {
		length = copy[i] ? jd_utf8_length(copy + i, text.size - i) : 0;
		if (!length)
			copy[i] = (char)INVALID_UTF8;
		is_exact = is_exact && length;
	}
	jd_write_json_string(printer->out, copy);
	free(copy);
	return is_exact;
}

void print_span(struct printer *printer, const char *key, struct jd_span text)
{
	print_key(printer, key);
	if (!printer->is_json) {
		print_escaped(printer, text);
	} else if (!print_json_text(printer, text)) {
		char *bytes_key = xasprintf("%s_bytes", key);

		print_bytes(printer, bytes_key, text);
		free(bytes_key);
	}
}

void print_text(struct printer *printer, const char *key, const char *text)
{
	if (text) {
		print_span(printer, key, jd_span_of(text));
	} else {
		print_key(printer, key);
		fputs("null", printer->out);
	}
}

void print_element(struct printer *printer, int64_t value)
{
	separate(printer);
	fprintf(printer->out, "%" PRId64, value);
}
