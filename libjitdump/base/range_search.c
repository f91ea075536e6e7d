/* Runs in signal handlers. */
#include "base/range_map.h"

/* More than these don't stay in the CPU's caches. */
#define CACHED_LEAVES 256
#define GROUP 16

static inline size_t seek_in_leaf(const struct jd_range_leaf *leaf, size_t index, size_t count,
				  uint64_t address)
{
	for (size_t left = count; left > 1; left -= left / 2)
		index += leaf->ranges[index + left / 2 - 1].end <= address ? left / 2 : 0;
	return index;
}

/*
 * A binary search would wait for memory six times in a row. This waits twice, or once where the
 * ranges are spread evenly enough for the guess.
 */
static size_t seek_in_cold_leaf(const struct jd_range_slot *slot, uint64_t start, uint64_t address)
{
	const struct jd_range_leaf *leaf = slot->leaf;
	size_t guess = (address - start) / ((slot->end - start) / JD_RANGES_PER_LEAF + 1),
	       first = 0;

	for (size_t last = GROUP - 1; last < JD_RANGES_PER_LEAF; last += GROUP)
		__builtin_prefetch(&leaf->ranges[last].end);
	for (size_t i = guess / GROUP * GROUP; i < guess / GROUP * GROUP + GROUP; i += 2)
		__builtin_prefetch(&leaf->ranges[i].end);
	for (size_t next = GROUP; next < leaf->count; next += GROUP)
		first += leaf->ranges[next - 1].end <= address ? GROUP : 0;
	for (size_t i = 0; i < GROUP; i += 2)
		__builtin_prefetch(&leaf->ranges[first + i]);
	return seek_in_leaf(leaf, first, jd_min(GROUP, leaf->count - first), address);
}

struct jd_range_position jd_range_map_seek(const struct jd_range_map *map, uint64_t address)
{
	/* JITs mostly fill their memory upwards. */
	if (!map->count || map->slots[map->count - 1].end <= address)
		return (struct jd_range_position){ map->count, 0 };

	/* In both searches the last candidate is known to end after address. */
	size_t slot = 0, index;

	for (size_t left = map->count; left > 1; left -= left / 2)
		slot += map->slots[slot + left / 2 - 1].end <= address ? left / 2 : 0;

	const struct jd_range_leaf *leaf = map->slots[slot].leaf;

	if (map->count > CACHED_LEAVES)
		index = seek_in_cold_leaf(&map->slots[slot], slot ? map->slots[slot - 1].end : 0,
					  address);
	else
		index = seek_in_leaf(leaf, 0, leaf->count, address);
	return (struct jd_range_position){ slot, index };
}

const struct jd_range *jd_range_map_next(const struct jd_range_map *map, uint64_t address)
{
	struct jd_range_position at = jd_range_map_seek(map, address);

	return at.slot < map->count ? &map->slots[at.slot].leaf->ranges[at.index] : NULL;
}

const struct jd_range *jd_range_map_find(const struct jd_range_map *map, uint64_t address)
{
	const struct jd_range *range = jd_range_map_next(map, address);

	return range && range->start <= address ? range : NULL;
}
