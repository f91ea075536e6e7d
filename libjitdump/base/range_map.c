#include "base/range_map.h"

#define MAX_SPARE_LEAVES 128

static void count_reference(const struct jd_range_map *map, void *value, int change)
{
	if (map->count_reference)
		map->count_reference(value, change);
}

static void update_end(struct jd_range_slot *slot)
{
	slot->end = slot->leaf->ranges[slot->leaf->count - 1].end;
}

/* Taken in batches, a large map's leaves lie close together, and a search misses the TLB less. */
static struct jd_range_leaf *allocate_leaf(struct jd_range_map *map)
{
	struct jd_range_leaf *leaf = map->spare;

	if (leaf) {
		map->spare = leaf->ranges[0].value;
		return leaf;
	}
	for (size_t i = 0;
	     i < jd_min(map->count / 8, MAX_SPARE_LEAVES) && (leaf = malloc(sizeof(*leaf))); i++) {
		leaf->ranges[0].value = map->spare;
		map->spare = leaf;
	}
	return malloc(sizeof(*leaf));
}

static struct jd_range_leaf *add_leaf(struct jd_range_map *map, size_t slot)
{
	if (map->count == map->capacity) {
		size_t capacity = 2 * map->capacity + 4;
		struct jd_range_slot *slots = realloc(map->slots, capacity * sizeof(*slots));

		if (!slots)
			return NULL;
		map->slots = slots;
		map->capacity = capacity;
	}

	struct jd_range_leaf *leaf = allocate_leaf(map);

	if (!leaf)
		return NULL;
	memmove(&map->slots[slot + 1], &map->slots[slot],
		(map->count++ - slot) * sizeof(*map->slots));
	map->slots[slot].leaf = leaf;
	leaf->count = leaf->sharers = 0;
	return leaf;
}

/* A change at a slot may also move ranges to or from its neighbours. */
static bool stop_sharing(struct jd_range_map *map, size_t slot)
{
	for (size_t i = slot ? slot - 1 : 0; i < jd_min(slot + 2, map->count); i++) {
		struct jd_range_leaf *shared = map->slots[i].leaf, *own;

		if (!shared->sharers)
			continue;
		if (!(own = malloc(sizeof(*own))))
			return false;
		shared->sharers--;
		map->slots[i].leaf = memcpy(own, shared, sizeof(*own));
		own->sharers = 0;
		for (size_t j = 0; j < own->count; j++)
			count_reference(map, own->ranges[j].value, 1);
	}
	return true;
}

static void remove_leaf(struct jd_range_map *map, size_t slot)
{
	free(map->slots[slot].leaf);
	memmove(&map->slots[slot], &map->slots[slot + 1],
		(--map->count - slot) * sizeof(*map->slots));
}

static void move_tail(struct jd_range_leaf *from, size_t first, struct jd_range_slot *to)
{
	size_t count = from->count - first;

	memcpy(&to->leaf->ranges[to->leaf->count], &from->ranges[first],
	       count * sizeof(struct jd_range));
	to->leaf->count += count;
	from->count = first;
	update_end(to);
}

/* Adjusts *at to a place with room for one more range. */
static bool make_room(struct jd_range_map *map, struct jd_range_position *at)
{
	const size_t half = JD_RANGES_PER_LEAF / 2;

	if (!at->index && at->slot && map->slots[at->slot - 1].leaf->count < JD_RANGES_PER_LEAF) {
		at->index = map->slots[--at->slot].leaf->count;
		return true;
	}
	if (at->slot == map->count)
		return add_leaf(map, at->slot);
	if (map->slots[at->slot].leaf->count < JD_RANGES_PER_LEAF)
		return true;
	if (!add_leaf(map, at->slot + 1))
		return false;
	move_tail(map->slots[at->slot].leaf, half, &map->slots[at->slot + 1]);
	update_end(&map->slots[at->slot]);
	if (at->index > half)
		*at = (struct jd_range_position){ at->slot + 1, at->index - half };
	return true;
}

static int insert(struct jd_range_map *map, struct jd_range range)
{
	struct jd_range_position at = jd_range_map_seek(map, range.start);

	if ((map->is_shared && !stop_sharing(map, at.slot)) || !make_room(map, &at))
		return -ENOMEM;

	struct jd_range_leaf *leaf = map->slots[at.slot].leaf;

	memmove(&leaf->ranges[at.index + 1], &leaf->ranges[at.index],
		(leaf->count++ - at.index) * sizeof(range));
	leaf->ranges[at.index] = range;
	update_end(&map->slots[at.slot]);
	count_reference(map, range.value, 1);
	return 0;
}

/* Keeps memory in step with the number of ranges when few of many survive. */
static void merge_if_sparse(struct jd_range_map *map, size_t slot)
{
	if (slot + 1 >= map->count ||
	    map->slots[slot].leaf->count + map->slots[slot + 1].leaf->count >
		    JD_RANGES_PER_LEAF / 2)
		return;
	move_tail(map->slots[slot + 1].leaf, 0, &map->slots[slot]);
	remove_leaf(map, slot + 1);
}

/* Deletes this leaf's ranges from at on that end by end. */
static void delete_run(struct jd_range_map *map, struct jd_range_position at, uint64_t end)
{
	struct jd_range_leaf *leaf = map->slots[at.slot].leaf;
	size_t kept = at.index;

	for (; kept < leaf->count && leaf->ranges[kept].end <= end; kept++)
		count_reference(map, leaf->ranges[kept].value, -1);
	memmove(&leaf->ranges[at.index], &leaf->ranges[kept],
		(leaf->count - kept) * sizeof(struct jd_range));
	leaf->count -= kept - at.index;
	if (leaf->count) {
		update_end(&map->slots[at.slot]);
		merge_if_sparse(map, at.slot);
	} else {
		remove_leaf(map, at.slot);
	}
	if (at.slot)
		merge_if_sparse(map, at.slot - 1);
}

int jd_range_map_erase(struct jd_range_map *map, uint64_t start, uint64_t end)
{
	for (;;) {
		struct jd_range_position at = jd_range_map_seek(map, start);

		if (at.slot == map->count ||
		    map->slots[at.slot].leaf->ranges[at.index].start >= end)
			return 0;
		if (map->is_shared && !stop_sharing(map, at.slot))
			return -ENOMEM;

		struct jd_range *range = &map->slots[at.slot].leaf->ranges[at.index];
		struct jd_range tail = { end, range->end, range->value };

		if (range->start < start) {
			range->end = start;
			update_end(&map->slots[at.slot]);
			if (tail.start < tail.end)
				return insert(map, tail);
		} else if (range->end > end) {
			range->start = end;
		} else {
			delete_run(map, at, end);
		}
	}
}

int jd_range_map_set(struct jd_range_map *map, uint64_t start, uint64_t end, void *value)
{
	/* The ranges that go may hold the only references to value. */
	count_reference(map, value, 1);

	int error = jd_range_map_erase(map, start, end);

	error = jd_first_error(insert(map, (struct jd_range){ start, end, value }), error);
	count_reference(map, value, -1);
	return error;
}

int jd_range_map_share(struct jd_range_map *map, struct jd_range_map *original)
{
	size_t size = original->count * sizeof(*map->slots);

	if (!size)
		return 0;
	if (!(map->slots = malloc(size)))
		return -ENOMEM;
	memcpy(map->slots, original->slots, size);
	map->count = map->capacity = original->count;
	map->is_shared = original->is_shared = true;
	for (size_t slot = 0; slot < map->count; slot++)
		map->slots[slot].leaf->sharers++;
	return 0;
}

void jd_range_map_clear(struct jd_range_map *map)
{
	for (size_t slot = 0; slot < map->count; slot++) {
		struct jd_range_leaf *leaf = map->slots[slot].leaf;

		if (leaf->sharers) {
			leaf->sharers--;
			continue;
		}
		for (size_t i = 0; i < leaf->count; i++)
			count_reference(map, leaf->ranges[i].value, -1);
		free(leaf);
	}
	while (map->spare)
		free(allocate_leaf(map));
	free(map->slots);
	*map = (struct jd_range_map){ .count_reference = map->count_reference };
}
