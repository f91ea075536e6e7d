/* Runs in signal handlers. */
#include "table/range_map.h"

struct jd_range_position jd_range_map_seek(const struct jd_range_map *map, uint64_t address)
{
	/* JITs mostly fill their memory upwards. */
	if (!map->count || map->slots[map->count - 1].end <= address)
		return (struct jd_range_position){ map->count, 0 };

	/* In both searches the last candidate is known to end after address. */
	size_t slot = 0, index = 0;

	for (size_t left = map->count; left > 1; left -= left / 2)
		slot += map->slots[slot + left / 2 - 1].end <= address ? left / 2 : 0;

	const struct jd_range_leaf *leaf = map->slots[slot].leaf;

	for (size_t left = leaf->count; left > 1; left -= left / 2)
		index += leaf->ranges[index + left / 2 - 1].end <= address ? left / 2 : 0;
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
