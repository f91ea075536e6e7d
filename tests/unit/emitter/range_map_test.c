#include "suite.h"

#include "base/range_map.h"

#define SPACE 20000
#define VALUES 4096

static int references[VALUES];

static void count_reference(void *value, int change)
{
	*(int *)value += change;
	ck_assert_int_ge(*(int *)value, 0);
}

static void assert_matches(const struct jd_range_map *map, int *const *model)
{
	int expected[VALUES] = { 0 };
	uint64_t previous_end = 0;

	for (uint64_t address = 0; address < SPACE; address++) {
		const struct jd_range *range = jd_range_map_find(map, address);

		if ((range ? range->value : NULL) != model[address])
			ck_abort_msg("wrong value at %d", (int)address);
	}
	jd_for_each_range(range, map) {
		if (range->start < previous_end || range->start >= range->end)
			ck_abort_msg("ranges are out of order at %d", (int)range->start);
		previous_end = range->end;
		expected[(int *)range->value - references]++;
	}
	ck_assert_mem_eq(references, expected, sizeof(expected));
}

START_TEST(random_changes_match_an_array)
{
	static int *model[SPACE];
	struct jd_range_map map = { .count_reference = count_reference };
	unsigned seed = _i;

	for (int step = 1; step <= 20000; step++) {
		uint64_t start = rand_r(&seed) % SPACE;
		uint64_t end = jd_min(start + 1 + rand_r(&seed) % (step % 997 ? 12 : 6000), SPACE);
		int *value = rand_r(&seed) % 4 ? &references[step % VALUES] : NULL;

		if (value ? jd_range_map_set(&map, start, end, value)
			  : jd_range_map_erase(&map, start, end))
			ck_abort_msg("step %d failed", step);
		while (start < end)
			model[start++] = value;
		if (step % 1000 == 0)
			assert_matches(&map, model);
	}
	jd_range_map_clear(&map);
	memset(model, 0, sizeof(model));
	assert_matches(&map, model);
}
END_TEST

START_TEST(maps_that_share_leaves_change_apart)
{
	enum { MAPS = 4 };
	static int *models[MAPS][SPACE];
	struct jd_range_map maps[MAPS] = { 0 };
	unsigned seed = 1;

	for (int step = 0; step < 20000; step++) {
		int which = rand_r(&seed) % MAPS, other = (which + 1) % MAPS;
		uint64_t start = rand_r(&seed) % (SPACE - 300);
		uint64_t end = start + 1 + rand_r(&seed) % (step % 97 ? 8 : 300);
		int *value = step % 4 ? &references[step % VALUES] : NULL;

		if (value ? jd_range_map_set(&maps[which], start, end, value)
			  : jd_range_map_erase(&maps[which], start, end))
			ck_abort_msg("step %d failed", step);
		while (start < end)
			models[which][start++] = value;
		if (step % 1500 == 0) {
			jd_range_map_clear(&maps[other]);
			ck_assert_int_eq(jd_range_map_share(&maps[other], &maps[which]), 0);
			memcpy(models[other], models[which], sizeof(*models));
		}
	}
	for (int i = 0; i < MAPS; i++) {
		for (uint64_t address = 0; address < SPACE; address++) {
			const struct jd_range *range = jd_range_map_find(&maps[i], address);

			if ((range ? range->value : NULL) != models[i][address])
				ck_abort_msg("map %d has a wrong value at %d", i, (int)address);
		}
		jd_range_map_clear(&maps[i]);
	}
}
END_TEST

START_TEST(leaves_follow_the_survivors)
{
	const uint64_t count = 100 * JD_RANGES_PER_LEAF;
	struct jd_range_map map = { 0 };

	for (uint64_t i = 0; i < count; i++)
		jd_range_map_set(&map, i, i + 1, references);
	ck_assert_uint_eq(map.count, 100);
	for (uint64_t i = 0; i < count; i += JD_RANGES_PER_LEAF)
		jd_range_map_erase(&map, i + 1, i + JD_RANGES_PER_LEAF);
	ck_assert_uint_le(map.count, 4);
	jd_range_map_clear(&map);
}
END_TEST

START_TEST(a_large_map_finds_uneven_ranges)
{
	const uint64_t count = 400 * JD_RANGES_PER_LEAF;
	struct jd_range_map map = { 0 };

	for (uint64_t i = 1; i <= count; i++)
		jd_range_map_set(&map, i * i, i * i + i, references);
	for (uint64_t i = 1; i <= count; i++) {
		const struct jd_range *range = jd_range_map_find(&map, i * i + i - 1);

		if (!range || range->start != i * i || jd_range_map_find(&map, i * i + i))
			ck_abort_msg("wrong range at %d", (int)i);
	}
	jd_range_map_clear(&map);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, random_changes_match_an_array, 0, 4);
	tcase_add_test(tests, a_large_map_finds_uneven_ranges);
	tcase_add_test(tests, leaves_follow_the_survivors);
	tcase_add_test(tests, maps_that_share_leaves_change_apart);
}
