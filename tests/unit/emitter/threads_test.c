/* Eight threads in the library at once. The oracle checks that time never goes backwards. */
#include "host.h"
#include "numbered.h"

#include <errno.h>
#include <jitdump.h>
#include <pthread.h>
#include <unistd.h>

#define THREADS 8
#define BLOBS_EACH 500

static struct compiler {
	pthread_t thread;
	int first;
	pid_t tid;
} compilers[THREADS];
static pthread_barrier_t starting_line;

static void start_compilers(void *(*body)(void *))
{
	pthread_barrier_init(&starting_line, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		compilers[i].first = i * BLOBS_EACH;
		require_equal(pthread_create(&compilers[i].thread, NULL, body, &compilers[i]), 0);
	}
	pthread_barrier_wait(&starting_line);
}

static void join_compilers(void)
{
	for (int i = 0; i < THREADS; i++)
		require_equal(pthread_join(compilers[i].thread, NULL), 0);
}

static void *compile(void *argument)
{
	struct compiler *self = argument;

	self->tid = gettid();
	pthread_barrier_wait(&starting_line);
	commit_numbered_range(self->first, self->first + BLOBS_EACH);
	return NULL;
}

START_TEST(each_blob_keeps_its_own_tables)
{
	set_jitdump(_i ? "fast" : "on");
	start_compilers(compile);
	join_compilers();
	require_numbered_files(getpid(), ENDS_IN_ZEROS, THREADS * BLOBS_EACH);

	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);

	for (size_t i = 0; i < dump.load_count; i++)
		require_equal(dump.loads[i].tid,
			      compilers[require_numbered_load(&dump.loads[i]) / BLOBS_EACH].tid);
}
END_TEST

static void *compile_move_and_remove(void *argument)
{
	struct compiler *self = argument;

	pthread_barrier_wait(&starting_line);
	for (int number = self->first; number < self->first + BLOBS_EACH; number += 2) {
		require_equal(commit_numbered(number), 0);
		require_equal(jitdump_move(numbered_code(number), numbered_code(number + 1)), 0);
		require_equal(jitdump_remove(numbered_code(number + 1), NUMBERED_SIZE), 0);
	}
	return NULL;
}

START_TEST(moves_and_removals_interleave)
{
	set_jitdump(_i ? "fast" : "on");
	start_compilers(compile_move_and_remove);
	join_compilers();

	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);

	require_equal(dump.load_count, THREADS * BLOBS_EACH / 2);
	require_equal(dump.move_count, dump.load_count);
	require_equal(dump.note_count, dump.load_count);
}
END_TEST

START_TEST(switching_on_meanwhile_misses_and_repeats_nothing)
{
	require_equal(jitdump_configure("track"), 0);
	start_compilers(compile);
	for (int i = 0; i < 20; i++)
		require_equal(jitdump_configure(here(i % 2 ? "fast" : "on")), 0);
	join_compilers();
	require_numbered_files(getpid(), ENDS_IN_ZEROS, THREADS * BLOBS_EACH);
}
END_TEST

START_TEST(switching_off_meanwhile_tears_nothing)
{
	set_jitdump("on");
	start_compilers(compile);
	for (int i = 0; i < 100; i++)
		require_equal(jitdump_configure(i % 2 ? here("on") : "off"), 0);
	join_compilers();
	commit_numbered_range(0, 1);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_equal(see_map(getpid(), ENDS_EXACTLY).count, dump.load_count);
	require_equal(require_numbered_load(&dump.loads[dump.load_count - 1]), 0);
}
END_TEST

static void *compile_while_cancelled(void *argument)
{
	pthread_cancel(pthread_self());
	*(int *)argument = commit_numbered(0);
	return NULL;
}

START_TEST(a_cancelled_thread_leaves_the_library_usable)
{
	int result = -ECANCELED;
	pthread_t thread;

	set_jitdump("on");
	require_equal(pthread_create(&thread, NULL, compile_while_cancelled, &result), 0);
	require_equal(pthread_join(thread, NULL), 0);
	require_equal(result, 0);
	commit_numbered_range(1, 2);
	require_numbered_files(getpid(), ENDS_EXACTLY, 2);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, each_blob_keeps_its_own_tables, 0, 2);
	tcase_add_loop_test(tests, moves_and_removals_interleave, 0, 2);
	tcase_add_test(tests, switching_on_meanwhile_misses_and_repeats_nothing);
	tcase_add_test(tests, switching_off_meanwhile_tears_nothing);
	tcase_add_test(tests, a_cancelled_thread_leaves_the_library_usable);
}
