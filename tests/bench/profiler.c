/*
 * The profiler's costs beside those of its peers. Each mode prints one figure per contestant.
 *
 *   profiler lookup BLOBS    ns per random address: bsearch over a sorted array, jitdump_lookup
 *   profiler walk            ns per walk of 30 frames: backtrace, unw_backtrace, jitdump_walk
 *   profiler sampling        percent slower at 1 kHz, slice by slice: an empty handler, the sampler
 */
#include "base/host.h"
#include "profiler/sampler/timers.h"
#include "profiler/sampler/signals.h"

#include <dlfcn.h>
#include <err.h>
#include <execinfo.h>
#include <jitdump_profiler.h>
#include <stdio.h>
#include <unistd.h>

enum { CODE_SIZE = 200, STRIDE = 208, ROWS = 10, LOOKUPS = 1000000, DEPTH = 30, WALKS = 20000 };
enum { SLICES = 40, SLICE_STEPS = 20000000 };

#define CODE_START UINT64_C(0x100000000000)

struct entry {
	uint64_t start, end;
	const char *name;
};

static uint64_t now(void)
{
	return jd_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int compare_with_entry(const void *key, const void *item)
{
	const struct entry *entry = item;
	uint64_t address = *(const uint64_t *)key;

	return address < entry->start ? -1 : address >= entry->end;
}

static void add_blob(uint64_t address)
{
	struct jitdump_builder *b = jitdump_begin();
	struct jitdump_code code = { sizeof(code), (void *)address, CODE_SIZE,
				     "f",          "Optimized",     .file = "bench.js" };

	for (uint32_t row = 0; row < ROWS; row++)
		jitdump_line(b, row * (CODE_SIZE / ROWS), 0, NULL, row + 1, 1);
	if (jitdump_commit(b, &code))
		errx(1, "jitdump_commit failed");
}

static uint64_t random_address(uint64_t *state, size_t blobs)
{
	*state = *state * UINT64_C(6364136223846793005) + 1;
	return CODE_START + ((*state >> 32) * blobs >> 32) * STRIDE + (*state >> 24 & 127);
}

static void time_lookups(size_t blobs)
{
	struct entry *entries = calloc(blobs, sizeof(*entries));
	struct jitdump_frame frame = { .struct_size = sizeof(frame) };
	uint64_t state = 1, found = 0, times[3];

	for (size_t i = 0; i < blobs; i++) {
		entries[i] = (struct entry){ CODE_START + i * STRIDE,
					     CODE_START + i * STRIDE + CODE_SIZE, "f" };
		add_blob(entries[i].start);
	}
	times[0] = now();
	for (int i = 0; i < LOOKUPS; i++)
		found += bsearch(&(uint64_t){ random_address(&state, blobs) }, entries, blobs,
				 sizeof(*entries), compare_with_entry) != NULL;
	times[1] = now();
	for (int i = 0; i < LOOKUPS; i++)
		found += jitdump_lookup((void *)random_address(&state, blobs), &frame, 1, NULL, 0);
	times[2] = now();
	if (found != 2 * LOOKUPS)
		errx(1, "a lookup missed");
	printf("%.1f %.1f\n", (double)(times[1] - times[0]) / LOOKUPS,
	       (double)(times[2] - times[1]) / LOOKUPS);
	free(entries);
}

static int walk_with_jitdump(void **unused, int count)
{
	static struct jitdump_stack_frame frames[2 * DEPTH] = { { .struct_size =
									  sizeof(*frames) } };

	(void)unused;
	return jitdump_walk(NULL, frames, count);
}

/* libunwind is loaded apart, since linking it would replace glibc's backtrace(). */
static int time_walks(void)
{
	void *libunwind = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL), *addresses[2 * DEPTH];
	int (*walkers[])(void **, int) = { backtrace,
					   libunwind ? dlsym(libunwind, "unw_backtrace") : NULL,
					   walk_with_jitdump };

	for (size_t i = 0; i < JD_COUNT(walkers); i++) {
		if (!walkers[i])
			errx(1, "libunwind is not installed");
		if (walkers[i](addresses, DEPTH) != DEPTH)
			errx(1, "walker %zu stopped early", i);

		uint64_t start = now();

		for (int walk = 0; walk < WALKS; walk++)
			walkers[i](addresses, DEPTH);
		printf("%.1f ", (double)(now() - start) / WALKS);
	}
	return printf("\n");
}

static void ignore(int number)
{
	(void)number;
}

/* On the wall clock, and in slices that take turns, as the machine's speed drifts. */
static uint64_t time_slice(void)
{
	uint64_t start = jd_clock_ns(CLOCK_MONOTONIC), value = 1;

	for (int step = 0; step < SLICE_STEPS; step++) {
		value = value * value + step;
		__asm__ volatile("" : "+r"(value));
	}
	return jd_clock_ns(CLOCK_MONOTONIC) - start;
}

static uint64_t time_slice_with_empty_handler(void)
{
	struct jd_timers timers = { .period_ns = JD_NS_PER_SECOND / 1000 };

	jd_signals_take();
	signal(SIGURG, ignore);
	jd_timers_update(&timers);

	uint64_t time = time_slice();

	jd_timers_stop(&timers, false);
	jd_timers_deinit(&timers);
	signal(SIGURG, SIG_DFL);
	jd_signals_give_back();
	return time;
}

static int time_sampling(void)
{
	for (int slice = 0; slice < SLICES; slice++) {
		uint64_t plain = time_slice(), empty = time_slice_with_empty_handler();

		if (jitdump_profile_start("3,hz=1000"))
			errx(1, "jitdump_profile_start failed");

		uint64_t sampled = time_slice();

		jitdump_profile_stop();
		printf("%.3f %.3f\n", 100.0 * empty / plain - 100, 100.0 * sampled / plain - 100);
	}
	return 0;
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

/* Prints the percentage of a core that the sampler takes, and the milliseconds of its start and
 * stop. */
static void time_idling(size_t threads)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 64 * 1024);
	while (threads--) {
		if (pthread_create(&thread, &attributes, idle, NULL))
			errx(1, "can't start that many threads");
	}
	sleep(1);

	uint64_t before = jd_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	if (jitdump_profile_start(NULL))
		errx(1, "jitdump_profile_start failed");

	uint64_t start = jd_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	sleep(5);

	uint64_t end = jd_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	jitdump_profile_stop();
	printf("%.2f %.1f\n", 100.0 * (end - start) / (5 * JD_NS_PER_SECOND),
	       (jd_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - end + start - before) / 1e6);
}

/* Distinct functions, as on a real stack. */
#define LEVEL(name, next)                                                         \
	__attribute__((noinline)) static int name(int (*work)(void))              \
	{                                                                         \
		volatile char frame[8 * (__COUNTER__ % 5 + 1)] = { __COUNTER__ }; \
		return next(work) + frame[0];                                     \
	}
/* clang-format off */
#define FIVE_LEVELS(name, next) \
	LEVEL(name##4, next) LEVEL(name##3, name##4) LEVEL(name##2, name##3) \
	LEVEL(name##1, name##2) LEVEL(name, name##1)

static int run(int (*work)(void))
{
	return work();
}

FIVE_LEVELS(level_f, run)
FIVE_LEVELS(level_e, level_f)
FIVE_LEVELS(level_d, level_e)
FIVE_LEVELS(level_c, level_d)
FIVE_LEVELS(level_b, level_c)
FIVE_LEVELS(descend, level_b)

int main(int argc, char **argv)
/* clang-format on */
{
	if (jitdump_profiler_enable())
		errx(1, "jitdump_profiler_enable failed");
	if (argc == 3 && !strcmp(argv[1], "lookup"))
		time_lookups(strtoul(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "idle"))
		time_idling(strtoul(argv[2], NULL, 10));
	else if (argc == 2)
		descend(strcmp(argv[1], "walk") ? time_sampling : time_walks);
	else
		errx(2, "usage: profiler lookup BLOBS | idle THREADS | walk | sampling");
	return 0;
}
