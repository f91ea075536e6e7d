/*
 * Which samples a page holds. It is all of them, unless a browser would be slow with so many. Then
 * each run of a thread's samples is replaced by one of them, which gets the weight of the run.
 */
#include "commands/page/page.h"

#define MOST_SAMPLES 100000
#define MOST_STACKS 400000

/* Chosen at random, since a fixed stride could fall in step with a loop of the program. */
static double next_fraction(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return (double)(*state >> 11) / (double)(UINT64_C(1) << 53);
}

/* A sample that has the run's weight by itself, such as a long wait, stays as it is. */
static void add_runs(struct page_recording *recording, uint32_t thread, uint64_t run_weight,
		     uint64_t *random)
{
	const struct jd_buffer *timeline = &jd_profile_thread(recording->profile, thread)->samples;
	const struct jd_profile_sample *samples = (const void *)timeline->data;
	struct page_sample *run = NULL;

	for (uint32_t i = 0; i < timeline->size / sizeof(*samples); i++) {
		if (!run || run->amount.weight >= run_weight || samples[i].weight >= run_weight) {
			run = PUSH(recording->samples);
			*run = (struct page_sample){ .thread = thread };
		}
		jd_add_amount(&run->amount, (struct jd_amount){ 1, samples[i].weight });
		if (next_fraction(random) * (double)run->amount.weight <=
		    (double)samples[i].weight) {
			run->time = samples[i].time;
			run->index = i;
		}
	}
}

uint32_t *number_page_stacks(const struct page_recording *recording, uint32_t *count)
{
	const struct jd_profile *profile = recording->profile;
	uint32_t *numbers = xcalloc(profile->stacks.count + 1, sizeof(*numbers));

	FOR_EACH(sample, recording->samples) {
		for (uint32_t stack = original_of(recording, sample)->stack;
		     stack != JD_NONE && !numbers[stack]; stack = jd_stack_caller(profile, stack))
			numbers[stack] = 1;
	}
	*count = 0;
	for (uint32_t stack = 0; stack < profile->stacks.count; stack++)
		numbers[stack] = numbers[stack] ? ++*count : 0;
	return numbers;
}

void choose_page_samples(struct page_recording *recording)
{
	const struct jd_profile *profile = recording->profile;
	uint64_t random = 1, run_weight = profile->samples > MOST_SAMPLES
						  ? profile->weight / MOST_SAMPLES + 1
						  : 0;

	for (;;) {
		uint32_t stacks;

		recording->samples.count = 0;
		for (uint32_t thread = 0; thread < profile->threads.count; thread++)
			add_runs(recording, thread, run_weight, &random);
		free(number_page_stacks(recording, &stacks));
		if ((recording->samples.count <= MOST_SAMPLES && stacks <= MOST_STACKS) ||
		    run_weight > profile->weight / 2)
			break;
		run_weight =
			jd_max(run_weight + run_weight / 2, profile->weight / profile->samples) + 1;
	}
	qsort(recording->samples.items, recording->samples.count, sizeof(struct page_sample),
	      jd_compare_first_u64);
}
