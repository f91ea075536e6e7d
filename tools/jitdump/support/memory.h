/* The command stops when memory runs out, so that its code need not check each allocation. */
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include "base/set.h"
#include "base/text.h"

/* xmalloc(), xcalloc(), xrealloc(), xstrdup(), xstrndup(), xmemdup(), xasprintf() */
#include <libiberty.h>

_Noreturn void out_of_memory(void);

/* For the libraries' results: `must(!buffer.failed)`, `must(jd_range_map_set(...) == 0)`. */
static inline void must(bool had_memory)
{
	if (!had_memory)
		out_of_memory();
}

static inline uint32_t must_id(uint32_t id)
{
	must(id != JD_NONE);
	return id;
}

/* The item with this key, added if need be. */
static inline void *set_get(struct jd_set *set, const void *key)
{
	return jd_set_item(set, must_id(jd_set_add(set, key)));
}

/* Valid until the buffer changes. */
static inline const char *string_of(struct jd_buffer *buffer)
{
	const char *string = jd_buffer_string(buffer);

	must(!buffer->failed);
	return string;
}

/* An allocated copy that is safe to print, as by jd_put_printable(). */
static inline char *printable(const char *text, size_t limit)
{
	struct jd_buffer copy = { 0 };

	jd_put_printable(&copy, text, strlen(text), limit);
	return (char *)string_of(&copy);
}

/* The lasting copy of text. */
static inline const char *intern(struct jd_strings *strings, const char *text)
{
	return jd_string(strings, must_id(jd_strings_add(strings, text, strlen(text))));
}

/* A growable array. Zeroed is empty, and free(array.items) releases it. */
#define ARRAY(type)                      \
	struct {                         \
		__typeof__(type) *items; \
		size_t count, capacity;  \
	}

static inline __attribute__((returns_nonnull)) void *grow_array(void *items, size_t *capacity,
								size_t count, size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = 2 * count + 8;
	return xrealloc(items, *capacity * item_size);
}

/* A pointer to a new last item, which is not initialised. It may move the others. */
#define PUSH(array)                                                                  \
	((array).items = grow_array((array).items, &(array).capacity, (array).count, \
				    sizeof(*(array).items)),                         \
	 &(array).items[(array).count++])

#define FOR_EACH(item, array)                                    \
	for (__typeof__ (&*(array).items)(item) = (array).items; \
	     (item) && (item) < (array).items + (array).count; (item)++)

#endif
