/*
 * Samples at 10 kHz while threads do all that could upset it. $SOAK_SECONDS makes it a long run.
 * Give that GLIBC_TUNABLES=glibc.malloc.tcache_count=0, or glibc's cache of freed blocks, which
 * fills over minutes, counts as growth.
 */
#include "tiny_jit.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The full buffer keeps the tables of a few thousand blobs at most, and these are small. */
#define SETTINGS "3,hz=10000,buffer=64k"
#define MAX_GROWTH (4 << 20)
#define MAX_LEFT (64 << 10)
#define STALL_SECONDS 100

static atomic_bool is_over;
static atomic_long last_number;
static char *lasting;

static int soak_seconds(void)
{
	const char *seconds = getenv("SOAK_SECONDS");

	return seconds ? atoi(seconds) : 2;
}

static void compile_and_run(char *code)
{
	long number = ++last_number;
	char runs[32], blob[32];
	struct jitdump_label label = { sizeof(label), .name = runs };

	snprintf(runs, sizeof(runs), "runs %ld", number);
	snprintf(blob, sizeof(blob), "blob %ld", number);
	compile(code, COUNT_DOWN, blob);
	jitdump_label_push(&label);
	run(code, 100000);
	/* Under the label, since ThreadSanitizer holds a signal back until a call like this. */
	require(!strcmp(name_at(code), blob));
	jitdump_label_pop(&label);
	require_equal(jitdump_move(code, code + ROUTINE_SIZE), 0);
	require(!strcmp(name_at(code + ROUTINE_SIZE), blob));
	require_equal(jitdump_remove(code, 2UL * ROUTINE_SIZE), 0);
}

static void churn_heap(void)
{
	char *volatile blocks[64];

	for (int i = 0; i < LENGTH_OF(blocks); i++)
		blocks[i] = calloc(1, 1 + (size_t)i * i);
	for (int i = 0; i < LENGTH_OF(blocks); i++)
		free(blocks[i]);
}

static void allocate(char *code)
{
	compile(code, CALL_WITH_RULES, "allocates");
	for (int i = 0; i < 10; i++)
		run(code, (uintptr_t)churn_heap);
	require_equal(jitdump_remove(code, ROUTINE_SIZE), 0);
}

static void load_and_unload(char *code)
{
	void *library = dlopen("libresolv.so.2", RTLD_NOW);

	require(library);
	compile_and_run(code);
	require_equal(dlclose(library), 0);
}

static void fork_and_wait(char *code)
{
	pid_t child = fork();

	require(child >= 0);
	if (child) {
		finish_child(child);
		return;
	}
	run(lasting, 100000);
	require(!strcmp(name_at(lasting), "lasting"));
	require_equal(jitdump_profile_stop(), -EALREADY);
	/* The sanitizers' allocators may be locked in the child. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
	compile_and_run(code);
#endif
	(void)code;
	_exit(0);
}

static void *live_briefly(void *code)
{
	for (int i = 0; i < 20; i++)
		compile_and_run(code);
	return NULL;
}

static void start_and_join(char *code)
{
	pthread_t thread;

	require_equal(pthread_create(&thread, NULL, live_briefly, code), 0);
	require_equal(pthread_join(thread, NULL), 0);
}

static struct worker {
	void (*step)(char *code);
	char *code;
	pthread_t thread;
	atomic_long steps;
} workers[] = {
	{ .step = compile_and_run }, { .step = compile_and_run }, { .step = allocate },
	{ .step = load_and_unload }, { .step = fork_and_wait },   { .step = start_and_join },
};

static void *work(void *argument)
{
	for (struct worker *worker = argument; !is_over; worker->steps++)
		worker->step(worker->code);
	return NULL;
}

static void require_progress(void)
{
	for (int i = 0; i < LENGTH_OF(workers); i++) {
		time_t deadline = time(NULL) + STALL_SECONDS;

		for (long steps = workers[i].steps; workers[i].steps == steps; usleep(1000)) {
			if (time(NULL) > deadline)
				ck_abort_msg("worker %d is stuck", i);
		}
	}
}

/* Returns the heap's size once the samples are gone. */
static size_t soak(int seconds)
{
	require_equal(jitdump_profile_start(SETTINGS), 0);

	size_t limit = heap_in_use() + MAX_GROWTH;
	time_t end = time(NULL) + seconds;

	is_over = false;
	for (int i = 0; i < LENGTH_OF(workers); i++)
		require_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	for (int checked = 0; !checked || time(NULL) < end; checked |= require_true_names()) {
		usleep(100000);
		require_progress();
		ck_assert_uint_lt(heap_in_use(), limit);
	}
	is_over = true;
	for (int i = 0; i < LENGTH_OF(workers); i++)
		require_equal(pthread_join(workers[i].thread, NULL), 0);
	require_equal(jitdump_profile_stop(), 0);
	require_equal(jitdump_profile_start("hz=1,buffer=16k"), 0);
	require_equal(jitdump_profile_stop(), 0);
	return heap_in_use();
}

START_TEST(no_crash_deadlock_leak_or_growth)
{
	size_t descriptors = count_paths("/proc/self/fd/*");

	require_equal(jitdump_profiler_enable(), 0);
	lasting = map_code(ROUTINE_SIZE);
	compile(lasting, COUNT_DOWN, "lasting");
	for (int i = 0; i < LENGTH_OF(workers); i++)
		workers[i].code = map_code(2UL * ROUTINE_SIZE);

	size_t warm = soak(0), after = soak(soak_seconds());

	ck_assert_uint_lt(after, warm + MAX_LEFT);
	require_equal(count_paths("/proc/self/fd/*"), descriptors);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_set_timeout(tests, soak_seconds() + 2 * STALL_SECONDS);
	tcase_add_test(tests, no_crash_deadlock_leak_or_growth);
}
