/* Hash sets that give each distinct key a dense id, from 0 in the order of first sight. */
#ifndef JD_BASE_SET_H
#define JD_BASE_SET_H

#include "base/buffer.h"

#define JD_NONE UINT32_MAX

/* Items have one size and begin with their key, which must have no padding. */
struct jd_set {
	size_t key_size, item_size;
	uint32_t count, mask;
	struct jd_set_slot *slots;
	struct jd_buffer items;
};

#define JD_SET(key_type, item_type) \
	((struct jd_set){ .key_size = sizeof(key_type), .item_size = sizeof(item_type) })

/* A new item is zero after its key. JD_NONE when out of memory. */
uint32_t jd_set_add(struct jd_set *set, const void *key);
uint32_t jd_set_find(const struct jd_set *set, const void *key);
void jd_set_deinit(struct jd_set *set);

/* Frees what only adding and finding need. The items stay. */
void jd_set_freeze(struct jd_set *set);

/* Valid until the next add. */
static inline void *jd_set_item(const struct jd_set *set, uint32_t id)
{
	return set->items.data + (size_t)id * set->item_size;
}

/* A zeroed struct is an empty set of strings. Its copies never move. */
struct jd_strings {
	struct jd_set set;
};

/* text need not end in a NUL; the copy does. */
uint32_t jd_strings_add(struct jd_strings *strings, const char *text, size_t length);
uint32_t jd_strings_find(const struct jd_strings *strings, const char *text, size_t length);
const char *jd_string(const struct jd_strings *strings, uint32_t id);
void jd_strings_deinit(struct jd_strings *strings);

#endif
