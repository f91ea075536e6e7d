/*
 * The bounds-checked reader behind every parser. A read past the end sets `failed`, gives zero or
 * an empty string, and leaves nothing more to read, so a parser tests `failed` once per item.
 */
#ifndef JD_BASE_CURSOR_H
#define JD_BASE_CURSOR_H

#include "base/base.h"

struct jd_cursor {
	const uint8_t *data;
	size_t offset, size; /* after a failure, offset is where it happened */
	bool failed;
	bool swapped; /* the data has the other byte order */
};

static inline struct jd_cursor jd_cursor_over(struct jd_span span)
{
	return (struct jd_cursor){ .data = span.data, .size = span.size };
}

static inline size_t jd_cursor_left(const struct jd_cursor *cursor)
{
	return cursor->size - cursor->offset;
}

static inline void jd_cursor_fail(struct jd_cursor *cursor)
{
	cursor->failed = true;
	cursor->size = cursor->offset;
}

static inline struct jd_span jd_get_span(struct jd_cursor *cursor, uint64_t size)
{
	if (size > jd_cursor_left(cursor))
		jd_cursor_fail(cursor);
	if (cursor->failed || !size)
		return (struct jd_span){ cursor->data, 0 };
	cursor->offset += size;
	return (struct jd_span){ cursor->data + cursor->offset - size, size };
}

static inline struct jd_span jd_get_rest(struct jd_cursor *cursor)
{
	return jd_get_span(cursor, jd_cursor_left(cursor));
}

static inline void jd_skip(struct jd_cursor *cursor, uint64_t size)
{
	jd_get_span(cursor, size);
}

/* A cursor over the next size bytes. Its offsets go on from this one's. */
static inline struct jd_cursor jd_get_cursor(struct jd_cursor *cursor, uint64_t size)
{
	struct jd_cursor part = *cursor;

	jd_skip(cursor, size);
	part.size = cursor->offset;
	part.failed = cursor->failed;
	return part;
}

static inline void jd_get(struct jd_cursor *cursor, void *out, size_t size)
{
	if (size > jd_cursor_left(cursor)) {
		jd_cursor_fail(cursor);
		memset(out, 0, size);
		return;
	}
	memcpy(out, cursor->data + cursor->offset, size);
	cursor->offset += size;
}

static inline uint8_t jd_get_u8(struct jd_cursor *cursor)
{
	uint8_t value;

	jd_get(cursor, &value, sizeof(value));
	return value;
}

static inline uint16_t jd_get_u16(struct jd_cursor *cursor)
{
	uint16_t value;

	jd_get(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t jd_get_u32(struct jd_cursor *cursor)
{
	uint32_t value;

	jd_get(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t jd_get_u64(struct jd_cursor *cursor)
{
	uint64_t value;

	jd_get(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap64(value) : value;
}

uint64_t jd_get_long_leb(struct jd_cursor *cursor, bool is_signed);

/* Through a copy, so that a cursor whose address goes nowhere else can stay in registers. */
static inline uint64_t jd_get_leb_slowly(struct jd_cursor *cursor, bool is_signed)
{
	struct jd_cursor copy = *cursor;
	uint64_t value = jd_get_long_leb(&copy, is_signed);

	*cursor = copy;
	return value;
}

static inline uint64_t jd_get_uleb(struct jd_cursor *cursor)
{
	if (jd_cursor_left(cursor) && cursor->data[cursor->offset] < 0x80)
		return cursor->data[cursor->offset++];
	return jd_get_leb_slowly(cursor, false);
}

static inline int64_t jd_get_sleb(struct jd_cursor *cursor)
{
	if (jd_cursor_left(cursor) && cursor->data[cursor->offset] < 0x80)
		return (cursor->data[cursor->offset++] ^ 0x40) - 0x40;
	return (int64_t)jd_get_leb_slowly(cursor, true);
}

/* A NUL-terminated string that stays in the data. */
const char *jd_get_string(struct jd_cursor *cursor);

#endif
