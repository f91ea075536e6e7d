#include "base/buffer.h"

#define FIRST_CAPACITY 256

bool jd_buffer_grow(struct jd_buffer *buffer, size_t more)
{
	uint8_t *data = NULL;
	size_t capacity = jd_max(2 * buffer->capacity, buffer->size + more + FIRST_CAPACITY);
	int saved_errno = errno;

	if (!buffer->failed && more < SIZE_MAX / 4)
		data = realloc(buffer->data, capacity);
	errno = saved_errno;
	if (!data) {
		/* With no room left, every later write comes here and is dropped too. */
		buffer->capacity = buffer->size;
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void jd_buffer_deinit(struct jd_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct jd_buffer){ 0 };
}

void jd_put(struct jd_buffer *buffer, const void *bytes, size_t size)
{
	void *room = jd_buffer_extend(buffer, size);

	if (room && size)
		memcpy(room, bytes, size);
}

void jd_put_u8(struct jd_buffer *buffer, uint8_t value)
{
	jd_put(buffer, &value, sizeof(value));
}

void jd_put_u32(struct jd_buffer *buffer, uint32_t value)
{
	jd_put(buffer, &value, sizeof(value));
}

void jd_put_u64(struct jd_buffer *buffer, uint64_t value)
{
	jd_put(buffer, &value, sizeof(value));
}

void jd_patch_u32(struct jd_buffer *buffer, size_t offset, uint32_t value)
{
	if (!buffer->failed)
		memcpy(buffer->data + offset, &value, sizeof(value));
}

void jd_put_uleb(struct jd_buffer *buffer, uint64_t value)
{
	uint8_t *room = jd_buffer_reserve(buffer, JD_MAX_VARINT);

	if (room)
		buffer->size += jd_encode_uleb(room, value) - room;
}

void jd_put_sleb(struct jd_buffer *buffer, int64_t value)
{
	uint8_t *room = jd_buffer_reserve(buffer, JD_MAX_VARINT);

	if (room)
		buffer->size += jd_encode_sleb(room, value) - room;
}

void jd_put_text(struct jd_buffer *buffer, const char *text)
{
	jd_put(buffer, text, strlen(text));
}

void jd_put_string(struct jd_buffer *buffer, const char *text)
{
	if (text)
		jd_put(buffer, text, strlen(text) + 1);
	else
		jd_put_u8(buffer, 0);
}

static inline void put_digits(struct jd_buffer *buffer, uint64_t value, unsigned base)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	jd_put(buffer, digits + first, sizeof(digits) - first);
}

void jd_put_decimal(struct jd_buffer *buffer, uint64_t value)
{
	put_digits(buffer, value, 10);
}

void jd_put_hex(struct jd_buffer *buffer, uint64_t value)
{
	put_digits(buffer, value, 16);
}

void jd_put_zeros(struct jd_buffer *buffer, size_t count)
{
	void *room = jd_buffer_extend(buffer, count);

	if (room)
		memset(room, 0, count);
}
