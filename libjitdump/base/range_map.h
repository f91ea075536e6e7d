/*
 * Disjoint address ranges, each with a value. As with mmap(), a new range replaces what it
 * overlaps and the rest of an older range stays.
 *
 * It is a sorted directory of sorted leaves: two binary searches find a range, and a change moves
 * at most one leaf's entries. It takes no lock. A zeroed struct is an empty map.
 */
#ifndef JD_BASE_RANGE_MAP_H
#define JD_BASE_RANGE_MAP_H

#include "base/base.h"

#define JD_RANGES_PER_LEAF 128

struct jd_range {
	uint64_t start, end;
	void *value;
};

struct jd_range_leaf {
	uint32_t count;   /* never 0 */
	uint32_t sharers; /* how many other maps hold this leaf too */
	struct jd_range ranges[JD_RANGES_PER_LEAF];
};

struct jd_range_slot {
	uint64_t end; /* of the leaf's last range */
	struct jd_range_leaf *leaf;
};

struct jd_range_map {
	struct jd_range_slot *slots;
	size_t count, capacity;
	struct jd_range_leaf *spare; /* a list through their first values */
	bool is_shared;              /* some leaves may be */
	/* Optional: told of each range that starts (+1) or stops (-1) referring to a value. */
	void (*count_reference)(void *value, int change);
};

/* A place in the map. Past the last range, slot is the map's count. */
struct jd_range_position {
	size_t slot, index;
};

/* The searches are async-signal-safe. What they return is valid until the map changes. */
struct jd_range_position jd_range_map_seek(const struct jd_range_map *map, uint64_t address);
/* The first range that ends after address, or NULL. */
const struct jd_range *jd_range_map_next(const struct jd_range_map *map, uint64_t address);
/* The range that holds address, or NULL. */
const struct jd_range *jd_range_map_find(const struct jd_range_map *map, uint64_t address);

/*
 * start is below end. On -ENOMEM the map may lack a range that it should have, but it never keeps
 * one that should have gone.
 */
int jd_range_map_set(struct jd_range_map *map, uint64_t start, uint64_t end, void *value);
int jd_range_map_erase(struct jd_range_map *map, uint64_t start, uint64_t end);

/*
 * Makes an empty map equal to another. The two share their leaves until one of them changes, so
 * that forked processes cost little. A map that has failed to change after this is not to be used.
 */
int jd_range_map_share(struct jd_range_map *map, struct jd_range_map *original);

/* Frees everything, and leaves an empty map. */
void jd_range_map_clear(struct jd_range_map *map);

#define jd_for_each_range(range, map)                                             \
	for (const struct jd_range *(range) = jd_range_map_next(map, 0); (range); \
	     (range) = jd_range_map_next(map, (range)->end))

#endif
