#include "base/set.h"

#define FIRST_SLOTS 16

struct jd_set_slot {
	uint32_t hash;
	uint32_t id_plus_one;
};

typedef bool matches_key(const void *item, const void *key, size_t size);

static inline uint32_t hash_bytes(const void *key, size_t size)
{
	const uint8_t *bytes = key;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static inline uint32_t find(const struct jd_set *set, uint32_t hash, const void *key, size_t size,
			    matches_key *matches)
{
	for (uint32_t i = hash; set->slots && set->slots[i &= set->mask].id_plus_one; i++) {
		uint32_t id = set->slots[i].id_plus_one - 1;

		if (set->slots[i].hash == hash && matches(jd_set_item(set, id), key, size))
			return id;
	}
	return JD_NONE;
}

static void place(struct jd_set_slot *slots, uint32_t mask, struct jd_set_slot slot)
{
	uint32_t i = slot.hash & mask;

	while (slots[i].id_plus_one)
		i = (i + 1) & mask;
	slots[i] = slot;
}

static bool grow(struct jd_set *set)
{
	uint32_t mask = set->slots ? 2 * set->mask + 1 : FIRST_SLOTS - 1;
	struct jd_set_slot *slots = mask < UINT32_MAX ? calloc(mask + 1, sizeof(*slots)) : NULL;

	if (!slots)
		return false;
	for (uint32_t i = 0; set->slots && i <= set->mask; i++) {
		if (set->slots[i].id_plus_one)
			place(slots, mask, set->slots[i]);
	}
	free(set->slots);
	set->slots = slots;
	set->mask = mask;
	return true;
}

static uint32_t append(struct jd_set *set, uint32_t hash, const void *key)
{
	if (set->count >= set->mask / 2 && !grow(set))
		return JD_NONE;

	uint8_t *item = jd_buffer_extend(&set->items, set->item_size);

	if (!item)
		return JD_NONE;
	memcpy(item, key, set->key_size);
	memset(item + set->key_size, 0, set->item_size - set->key_size);
	place(set->slots, set->mask, (struct jd_set_slot){ hash, ++set->count });
	return set->count - 1;
}

/* Keys are a few words, for which calling memcmp() costs more than comparing. */
static inline bool bytes_match(const void *item, const void *key, size_t size)
{
	const uint8_t *a = item, *b = key;
	uint32_t first, second;

	for (; size >= sizeof(first);
	     size -= sizeof(first), a += sizeof(first), b += sizeof(first)) {
		memcpy(&first, a, sizeof(first));
		memcpy(&second, b, sizeof(second));
		if (first != second)
			return false;
	}
	return !size || memcmp(a, b, size) == 0;
}

uint32_t jd_set_find(const struct jd_set *set, const void *key)
{
	return find(set, hash_bytes(key, set->key_size), key, set->key_size, bytes_match);
}

uint32_t jd_set_add(struct jd_set *set, const void *key)
{
	uint32_t hash = hash_bytes(key, set->key_size);
	uint32_t id = find(set, hash, key, set->key_size, bytes_match);

	return id == JD_NONE ? append(set, hash, key) : id;
}

void jd_set_freeze(struct jd_set *set)
{
	free(set->slots);
	set->slots = NULL;
}

void jd_set_deinit(struct jd_set *set)
{
	free(set->slots);
	jd_buffer_deinit(&set->items);
	*set = (struct jd_set){ .key_size = set->key_size, .item_size = set->item_size };
}

static bool string_matches(const void *item, const void *key, size_t size)
{
	const struct jd_span *string = item;

	return string->size == size && memcmp(string->data, key, size) == 0;
}

uint32_t jd_strings_find(const struct jd_strings *strings, const char *text, size_t length)
{
	return find(&strings->set, hash_bytes(text, length), text, length, string_matches);
}

uint32_t jd_strings_add(struct jd_strings *strings, const char *text, size_t length)
{
	uint32_t hash = hash_bytes(text, length);
	uint32_t id = find(&strings->set, hash, text, length, string_matches);

	if (id != JD_NONE)
		return id;

	uint8_t *copy = malloc(length + 1);

	if (!copy)
		return JD_NONE;
	memcpy(copy, text, length);
	copy[length] = '\0';
	strings->set.key_size = strings->set.item_size = sizeof(struct jd_span);
	id = append(&strings->set, hash, &(struct jd_span){ copy, length });
	if (id == JD_NONE)
		free(copy);
	return id; /* NOLINT(clang-analyzer-unix.Malloc): append() has stored the copy */
}

const char *jd_string(const struct jd_strings *strings, uint32_t id)
{
	return (const char *)((const struct jd_span *)jd_set_item(&strings->set, id))->data;
}

void jd_strings_deinit(struct jd_strings *strings)
{
	for (uint32_t id = 0; id < strings->set.count; id++)
		free((void *)jd_string(strings, id));
	jd_set_deinit(&strings->set);
}
