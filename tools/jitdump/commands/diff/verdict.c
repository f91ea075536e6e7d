/*
 * Whether a function's time has changed by more than it would between two runs of one program.
 * Runs differ in which instants were sampled, how fast the machine was, how readily the kernel had
 * memory to give, where the collector struck, and which calls the JIT happened to inline.
 */
#include "analysis/profile/guest.h"
#include "commands/diff/diff.h"

#include <math.h>

/* In standard deviations. It is high because a profile has thousands of functions. */
#define THRESHOLD 4.0
/* A smaller change of a function's time is never marked. */
#define LEAST_CHANGE 0.15
/* The machine's speed alone can change every function's time by this much. */
#define MACHINE_DRIFT (1.0 / 3)
/* The spread among functions is measured on at least this many, with this many samples each. */
#define FEWEST_FUNCTIONS 10
#define FEWEST_SAMPLES 20
/* The median of the square of a standard normal variable. */
#define MEDIAN_SQUARE 0.455

struct noise {
	double periods[SIDES]; /* the weight of one sample */
	double growth;         /* of the whole profile */
	double spread;         /* the variance that functions show, over that of sampling alone */
};

static bool is_paging(const char *name)
{
	return strstr(name, "page_fault") || strstr(name, "do_mem_abort") ||
	       strstr(name, "_alloc_pages") || strstr(name, "_alloc_frozen_pages");
}

void mark_paging(struct jd_profile *profile)
{
	for (uint32_t id = 0; id < profile->groups.count; id++) {
		struct jd_sample_group *group = jd_set_item(&profile->groups, id);

		for (uint32_t stack = group->key.stack;
		     stack != JD_NONE && jd_stack_frame(profile, stack)->role == JD_ROLE_KERNEL;
		     stack = jd_stack_caller(profile, stack)) {
			if (is_paging(jd_function_name(profile,
						       jd_stack_frame(profile, stack)->function)))
				group->chance_weight = group->amount.weight;
		}
	}
}

void mark_pauses(struct jd_profile *profile)
{
	for (uint32_t id = 0; id < profile->groups.count; id++) {
		struct jd_sample_group *group = jd_set_item(&profile->groups, id);
		uint32_t stack = group->key.stack;
		bool is_pause = false;

		for (; stack != JD_NONE && !jd_is_guest(jd_stack_frame(profile, stack));
		     stack = jd_stack_caller(profile, stack))
			is_pause |= jd_stack_frame(profile, stack)->role == JD_ROLE_GC ||
				    jd_stack_frame(profile, stack)->role == JD_ROLE_COMPILER;
		if (is_pause && stack != JD_NONE)
			group->chance_weight = group->amount.weight;
	}
}

/* Its self time, less what it got by chance. */
static double steady_of(const struct change *change, enum side side)
{
	return change->sides[side]
		       ? (double)(self_of(change, side) - change->sides[side]->chance_weight)
		       : 0;
}

/* How many deviations AFTER is above BEFORE times growth. */
static double deviations(const struct noise *noise, const struct change *change, double growth)
{
	double before = steady_of(change, BEFORE), after = steady_of(change, AFTER);
	/* With no change, both would measure the same thing, and together they measure it best. */
	double pooled = (before / noise->periods[BEFORE] + after / noise->periods[AFTER]) /
			(1 / noise->periods[BEFORE] + growth / noise->periods[AFTER]);
	double variance =
		pooled * growth * (growth * noise->periods[BEFORE] + noise->periods[AFTER]);

	return variance > 0 ? (after - growth * before) / sqrt(noise->spread * variance) : 0;
}

static int compare_numbers(const void *first, const void *second)
{
	double a = *(const double *)first, b = *(const double *)second;

	return (a > b) - (a < b);
}

static double median(double *numbers, size_t count)
{
	qsort(numbers, count, sizeof(*numbers), compare_numbers);
	return numbers[count / 2];
}

/* Medians, so that the functions that did change don't count as noise. */
static double measure_spread(const struct comparison *comparison, const struct noise *noise)
{
	ARRAY(const struct change *) common = { 0 };
	double *numbers = xcalloc(comparison->count + 1, sizeof(double)), spread = 1;

	for (const struct change *change = comparison->changes;
	     change < comparison->changes + comparison->count; change++) {
		if (steady_of(change, BEFORE) > 0 && steady_of(change, AFTER) > 0 &&
		    change->sides[BEFORE]->self.samples + change->sides[AFTER]->self.samples >=
			    FEWEST_SAMPLES) {
			numbers[common.count] =
				steady_of(change, AFTER) / steady_of(change, BEFORE);
			*PUSH(common) = change;
		}
	}
	if (common.count >= FEWEST_FUNCTIONS) {
		double growth = median(numbers, common.count);

		for (size_t i = 0; i < common.count; i++)
			numbers[i] = pow(deviations(noise, common.items[i], growth), 2);
		spread = fmax(1, median(numbers, common.count) / MEDIAN_SQUARE);
	}
	free(numbers);
	free(common.items);
	return spread;
}

static bool is_beyond_noise(const struct noise *noise, const struct change *change)
{
	double direction = copysign(1, self_change(change));
	double before = steady_of(change, BEFORE), after = steady_of(change, AFTER);
	double size = fabs(after - before), smaller = fmin(before, after);

	if (direction * deviations(noise, change, 1) < THRESHOLD || size < LEAST_CHANGE * smaller)
		return false;
	return size > MACHINE_DRIFT * smaller ||
	       direction * deviations(noise, change, noise->growth) >= THRESHOLD;
}

/* The part of its change that its callees made up for, as when they are inlined in only one run. */
static double traded_with_callees(const struct change *change)
{
	double direction = copysign(1, self_change(change));

	if (!change->sides[BEFORE] || !change->sides[AFTER] || !change->sides[AFTER]->is_jit)
		return 0;
	return fmin(fabs(self_change(change)),
		    fmax(0, direction * (self_change(change) - total_change(change))));
}

static struct change *change_of(const struct comparison *comparison, enum side side, uint32_t stack)
{
	uint32_t function = jd_stack_frame(comparison->profiles[side], stack)->function;

	return entry_at(comparison, side, comparison->entry_of_function[side][function])->change;
}

/* The part of its change that its callers made up for. It looks at the run where it took longer. */
static double traded_with_callers(const struct comparison *comparison, const struct change *change)
{
	enum side side = self_change(change) > 0 ? AFTER : BEFORE;
	const struct jd_profile *profile = comparison->profiles[side];
	double *taken = xcalloc(comparison->count, sizeof(double)), sum = 0;

	for (uint32_t id = 0; id < profile->groups.count; id++) {
		const struct jd_sample_group *group = jd_profile_group(profile, id);
		double left = change_of(comparison, side, group->key.stack) == change
				      ? (double)group->amount.weight
				      : 0;

		for (uint32_t stack = group->key.stack; left > 0 && stack != JD_NONE;
		     stack = jd_stack_caller(profile, stack)) {
			const struct change *caller = change_of(comparison, side, stack);
			double *used = &taken[caller - comparison->changes];
			double part = self_change(caller) * self_change(change) < 0
					      ? fmin(left, traded_with_callees(caller) - *used)
					      : 0;

			*used += part;
			sum += part;
			left -= part;
		}
	}
	free(taken);
	return sum;
}

static enum verdict judge(const struct comparison *comparison, const struct noise *noise,
			  const struct change *change)
{
	double half = fabs(self_change(change)) / 2;

	if (!is_beyond_noise(noise, change))
		return WITHIN_NOISE;
	if (change->sides[latest_side(change)]->is_jit &&
	    (traded_with_callees(change) > half || traded_with_callers(comparison, change) > half))
		return MOVED;
	return self_change(change) > 0 ? SLOWER : FASTER;
}

void judge_changes(struct comparison *comparison)
{
	const struct jd_profile *const *profiles = comparison->profiles;
	struct noise noise = { .spread = 1 };
	double sums[SIDES] = { 1, 1 };

	for (size_t i = 0; i < SIDES * comparison->count; i++)
		sums[i % SIDES] += steady_of(&comparison->changes[i / SIDES], i % SIDES);
	noise.growth = sums[AFTER] / sums[BEFORE];

	for (enum side side = 0; side < SIDES; side++)
		noise.periods[side] =
			profiles[side]->is_wall_time && profiles[side]->interval
				? (double)profiles[side]->interval
				: (double)profiles[side]->weight / (double)profiles[side]->samples;
	noise.spread = measure_spread(comparison, &noise);
	for (size_t i = 0; i < comparison->count; i++)
		comparison->changes[i].verdict = judge(comparison, &noise, &comparison->changes[i]);
}
