#include "profiler/live/index.h"

#include "base/host.h"

#include <sched.h>

/* Longer than a reader takes even if it is preempted. Then a spare is worth its copying. */
#define PATIENCE_NS 50000000
#define SPINS 200

static void count_reference(void *region, int change)
{
	if (change > 0)
		jd_region_retain(region);
	else
		jd_region_release(region);
}

static int apply(struct jd_index_copy *copy, const struct jd_index_change *change)
{
	struct jd_range_map *map = &copy->map;
	int error = 0;

	map->count_reference = count_reference;
	copy->version++;
	if (change->cleared_start < change->cleared_end)
		error = jd_range_map_erase(map, change->cleared_start, change->cleared_end);
	if (!change->region)
		return jd_first_error(jd_range_map_erase(map, change->start, change->end), error);
	return jd_first_error(jd_range_map_set(map, change->start, change->end, change->region),
			      error);
}

/* The last change's region is alive, since the current copy refers to it or it was forgotten. */
static int catch_up(struct jd_index *index, struct jd_index_copy *copy)
{
	const struct jd_index_copy *current = &index->copies[atomic_load(&index->current)];
	int error = 0;

	if (copy->version == current->version)
		return 0;
	if (copy->version + 1 == current->version)
		return apply(copy, &index->last_change);
	jd_range_map_clear(&copy->map);
	copy->map.count_reference = count_reference;
	jd_for_each_range(range, &current->map)
		error = jd_first_error(error, jd_range_map_set(&copy->map, range->start, range->end,
							       range->value));
	copy->version = current->version;
	return error;
}

static bool is_free(struct jd_index *index, unsigned number)
{
	return number != atomic_load(&index->current) &&
	       !atomic_load(&index->copies[number].readers);
}

static unsigned wait_for_copy(struct jd_index *index)
{
	unsigned previous = index->previous == atomic_load(&index->current) ? 1 : index->previous;
	uint64_t deadline = 0;

	for (unsigned spin = 0; !is_free(index, previous); spin++) {
		if (spin < SPINS)
			continue;

		uint64_t now = jd_clock_ns(CLOCK_MONOTONIC);

		deadline = deadline ? deadline : now + PATIENCE_NS;
		for (unsigned spare = 0; now >= deadline && spare < JD_INDEX_COPIES; spare++) {
			if (is_free(index, spare))
				return spare;
		}
		sched_yield();
	}
	return previous;
}

int jd_index_apply(struct jd_index *index, const struct jd_index_change *change)
{
	unsigned next = wait_for_copy(index);
	int error = catch_up(index, &index->copies[next]);
	int own_error = apply(&index->copies[next], change);

	index->last_change = *change;
	if (own_error)
		index->last_change.region = NULL;
	index->previous = atomic_exchange(&index->current, next);
	/* At once where possible, so that no copy keeps removed code alive. */
	for (unsigned number = 0; number < JD_INDEX_COPIES; number++) {
		struct jd_index_copy *copy = &index->copies[number];

		if (!is_free(index, number))
			continue;
		if (number == index->previous) {
			error = jd_first_error(error, catch_up(index, copy));
		} else if (copy->version) {
			jd_range_map_clear(&copy->map);
			copy->version = 0;
		}
	}
	jd_free_dead_regions();
	return jd_first_error(own_error, error);
}

void jd_index_forget_readers(struct jd_index *index)
{
	for (unsigned number = 0; number < JD_INDEX_COPIES; number++)
		atomic_store(&index->copies[number].readers, 0);
}
