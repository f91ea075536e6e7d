/* How many of a terminal's columns UTF-8 takes. wcwidth() would depend on the host's locale. */
#include "analysis/render/table.h"

#include "base/text.h"

/* The large blocks only. Doubtful symbols count as wide, so that a line is at worst too short. */
static const struct {
	uint32_t first, last, width;
} unusual[] = {
	{ 0x0300, 0x036f, 0 },   { 0x1100, 0x115f, 2 },   { 0x1ab0, 0x1aff, 0 },
	{ 0x1dc0, 0x1dff, 0 },   { 0x200b, 0x200f, 0 },   { 0x20d0, 0x20ff, 0 },
	{ 0x231a, 0x231b, 2 },   { 0x23e9, 0x23f3, 2 },   { 0x2600, 0x27bf, 2 },
	{ 0x2b1b, 0x2b55, 2 },   { 0x2e80, 0x3098, 2 },   { 0x3099, 0x309a, 0 },
	{ 0x309b, 0xa4cf, 2 },   { 0xa960, 0xa97f, 2 },   { 0xac00, 0xd7a3, 2 },
	{ 0xf900, 0xfaff, 2 },   { 0xfe00, 0xfe0f, 0 },   { 0xfe10, 0xfe19, 2 },
	{ 0xfe20, 0xfe2f, 0 },   { 0xfe30, 0xfe6f, 2 },   { 0xff01, 0xff60, 2 },
	{ 0xffe0, 0xffe6, 2 },   { 0x16fe0, 0x1b2ff, 2 }, { 0x1f000, 0x1faff, 2 },
	{ 0x20000, 0x3fffd, 2 }, { 0xe0100, 0xe01ef, 0 },
};

static size_t character_width(const char *text, size_t length)
{
	uint32_t code = (uint8_t)text[0] & (0x7fu >> length);

	if (length == 1)
		return text[0] != JD_END_OF_INDENT;

	for (size_t i = 1; i < length; i++)
		code = code << 6 | (text[i] & 0x3f);
	for (size_t i = 0; i < JD_COUNT(unusual) && code >= unusual[i].first; i++) {
		if (code <= unusual[i].last)
			return unusual[i].width;
	}
	return 1;
}

/* Returns the bytes that fit, and takes their width from *room. */
static size_t advance(const char *text, size_t size, size_t *room)
{
	size_t at = 0;

	while (at < size) {
		size_t length = jd_max(jd_utf8_length(text + at, size - at), 1);
		size_t width = character_width(text + at, length);

		if (width > *room)
			break;
		*room -= width;
		at += length;
	}
	return at;
}

size_t jd_text_width(const char *text, size_t size)
{
	size_t room = SIZE_MAX;

	advance(text, size, &room);
	return SIZE_MAX - room;
}

size_t jd_text_fit(const char *text, size_t size, size_t width)
{
	return advance(text, size, &width);
}
