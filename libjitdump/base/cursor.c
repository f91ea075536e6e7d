#include "base/cursor.h"

uint64_t jd_get_long_leb(struct jd_cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64;) {
		uint8_t byte = jd_get_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		if (is_signed && shift < 64 && (byte & 0x40))
			value |= UINT64_MAX << shift;
		return cursor->failed ? 0 : value;
	}
	jd_cursor_fail(cursor);
	return 0;
}

const char *jd_get_string(struct jd_cursor *cursor)
{
	size_t left = jd_cursor_left(cursor);
	const char *text = left ? (const char *)cursor->data + cursor->offset : "";
	size_t length = strnlen(text, left);

	jd_skip(cursor, length + 1);
	return cursor->failed ? "" : text;
}
