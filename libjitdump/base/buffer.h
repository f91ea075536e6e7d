/*
 * Growable bytes. Running out of memory is sticky: later writes are dropped, so a writer tests
 * `failed` once, at its end. A zeroed struct is an empty buffer.
 */
#ifndef JD_BASE_BUFFER_H
#define JD_BASE_BUFFER_H

#include "base/base.h"

#define JD_MAX_VARINT 10
#define JD_KEPT_CAPACITY (256 * 1024)

struct jd_buffer {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

JD_COLD bool jd_buffer_grow(struct jd_buffer *buffer, size_t more);
void jd_buffer_deinit(struct jd_buffer *buffer);

/* Empties the buffer for reuse. It keeps its memory, unless one huge use has inflated it. */
static inline void jd_buffer_reset(struct jd_buffer *buffer)
{
	if (buffer->failed || buffer->capacity > JD_KEPT_CAPACITY)
		jd_buffer_deinit(buffer);
	buffer->size = 0;
}

/* Makes room for more bytes, and returns where they go, or NULL. The size does not change. */
static inline uint8_t *jd_buffer_reserve(struct jd_buffer *buffer, size_t more)
{
	if (more >= buffer->capacity - buffer->size && !jd_buffer_grow(buffer, more))
		return NULL;
	return buffer->data + buffer->size;
}

/* Appends more uninitialised bytes and returns them, or NULL. */
static inline void *jd_buffer_extend(struct jd_buffer *buffer, size_t more)
{
	uint8_t *room = jd_buffer_reserve(buffer, more);

	if (room)
		buffer->size += more;
	return room;
}

static inline struct jd_span jd_buffer_span(const struct jd_buffer *buffer)
{
	return (struct jd_span){ buffer->data, buffer->size };
}

void jd_put(struct jd_buffer *buffer, const void *bytes, size_t size);
void jd_put_u8(struct jd_buffer *buffer, uint8_t value);
void jd_put_u32(struct jd_buffer *buffer, uint32_t value);
void jd_put_u64(struct jd_buffer *buffer, uint64_t value);

/* Overwrites four bytes written earlier, such as a length that is only known now. */
void jd_patch_u32(struct jd_buffer *buffer, size_t offset, uint32_t value);

/* The encoders need JD_MAX_VARINT bytes at out, and return the end of what they wrote. */
static inline uint8_t *jd_encode_uleb(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

static inline uint8_t *jd_encode_sleb(uint8_t *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value & 0x7f;
	return out;
}

void jd_put_uleb(struct jd_buffer *buffer, uint64_t value);
void jd_put_sleb(struct jd_buffer *buffer, int64_t value);
void jd_put_text(struct jd_buffer *buffer, const char *text);   /* without its NUL */
void jd_put_string(struct jd_buffer *buffer, const char *text); /* with it; NULL is "" */
void jd_put_decimal(struct jd_buffer *buffer, uint64_t value);
void jd_put_hex(struct jd_buffer *buffer, uint64_t value);
void jd_put_zeros(struct jd_buffer *buffer, size_t count);

#endif
