#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

size_t jd_utf8_length(const char *text, size_t size)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	if (bytes[0] < 0x80)
		return 1;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

static size_t printable_ascii_prefix(const char *text, size_t size)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	size_t length = 0;

	/* Eight at a time: a byte below 0x20 borrows into its top bit, and 0x7f carries into it. */
	for (uint64_t word; size - length >= sizeof(word); length += sizeof(word)) {
		memcpy(&word, text + length, sizeof(word));
		if ((word | (word - ones * 0x20) | (word + ones)) & ones * 0x80)
			break;
	}
	while (length < size && text[length] >= 0x20 && text[length] < 0x7f)
		length++;
	return length;
}

/* Returns how many bytes of text it used. */
static size_t put_unusual_character(struct jd_buffer *buffer, const char *text, size_t size)
{
	size_t length = jd_utf8_length(text, size);
	bool is_c1_control = length == 2 && (uint8_t)text[0] == 0xc2 && (uint8_t)text[1] < 0xa0;

	if (text[0] >= '\t' && text[0] <= '\r')
		jd_put_u8(buffer, ' ');
	else if (length < 2 || is_c1_control)
		jd_put_text(buffer, REPLACEMENT_CHARACTER);
	else
		jd_put(buffer, text, length);
	return jd_max(length, 1);
}

void jd_put_printable(struct jd_buffer *buffer, const char *text, size_t size, size_t limit)
{
	size_t start = buffer->size;

	while (size && buffer->size - start < limit) {
		size_t room = limit - (buffer->size - start);
		size_t used = printable_ascii_prefix(text, jd_min(size, room));

		if (used)
			jd_put(buffer, text, used);
		else
			used = put_unusual_character(buffer, text, size);
		text += used;
		size -= used;
	}
	if (size)
		jd_put_text(buffer, "...");
}

void jd_put_format(struct jd_buffer *buffer, const char *format, ...)
{
	va_list arguments, again;

	va_start(arguments, format);
	va_copy(again, arguments);

	size_t size = vsnprintf(NULL, 0, format, arguments);
	char *room = (char *)jd_buffer_reserve(buffer, size);

	if (room)
		buffer->size += vsnprintf(room, size + 1, format, again);
	va_end(again);
	va_end(arguments);
}

const char *jd_buffer_string(struct jd_buffer *buffer)
{
	uint8_t *end = jd_buffer_reserve(buffer, 1);

	if (end)
		*end = '\0';
	return end && !buffer->failed ? (const char *)buffer->data : "";
}
