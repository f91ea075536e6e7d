#include "tiny_jit.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char *code;

static void start(const char *spec)
{
	require_equal(jitdump_profile_start(spec), 0);
	code = map_code(ROUTINE_SIZE);
	compile(code, COUNT_DOWN, "first_loop");
}

static bool profile_has(const char *name)
{
	require_equal(jitdump_profile_write("out.folded"), 0);
	return strstr(contents_of("out.folded", NULL), name);
}

static void *burn_until_sampled(void *name)
{
	compile(code, COUNT_DOWN, name);
	do
		burn(code, 10);
	while (!profile_has(name));
	return NULL;
}

static sighandler_t handler_of_sigprof(void)
{
	struct sigaction action;

	require_equal(sigaction(SIGPROF, NULL, &action), 0);
	return action.sa_handler;
}

/* Each thread's timer is a descriptor or a POSIX timer. */
static size_t count_handles(void)
{
	FILE *timers = fopen("/proc/self/timers", "re");
	size_t count = 0;

	for (char line[128]; timers && fgets(line, sizeof(line), timers);)
		count += !strncmp(line, "ID:", 3);
	if (timers)
		fclose(timers);
	return count + count_paths("/proc/self/fd/*");
}

#define require_quietly(call, result) \
	(errno = EDOM, require_equal(call, result), require_equal(errno, EDOM))

START_TEST(errors_leave_errno_alone)
{
	require_quietly(jitdump_profile_stop(), -EALREADY);
	require_quietly(jitdump_profile_write("out.folded"), -ENODATA);
	require_quietly(jitdump_profile_start("1,bogus"), -EINVAL);
	require_quietly(jitdump_profile_start("hz=0"), -EINVAL);
	require_quietly(jitdump_profile_start("out=profile.bogus"), -EINVAL);
	require_quietly(jitdump_profile_start(NULL), 0);
	require_quietly(jitdump_profile_start(NULL), -EALREADY);
	require_quietly(jitdump_profile_write("out.bogus"), -EINVAL);
	require_quietly(jitdump_profile_write("missing/out.folded"), -ENOENT);
	require_quietly(jitdump_profile_stop(), 0);
	require_quietly(jitdump_profile_stop(), -EALREADY);
	require_equal(count_paths("*"), 0);
}
END_TEST

START_TEST(stopping_keeps_the_samples_and_starting_forgets_them)
{
	size_t handles = count_handles();
	char path[32];

	start("out=%p.folded");
	burn_until_sampled("early_loop");
	require_equal(jitdump_profile_stop(), 0);
	require(handler_of_sigprof() == SIG_DFL);
	require_equal(count_handles(), handles);
	compile(code, COUNT_DOWN, "unseen_loop");
	burn(code, 30);
	require(!profile_has("unseen_loop"));
	require_equal(jitdump_profile_write(NULL), 0);
	snprintf(path, sizeof(path), "%d.folded", getpid());
	require(strstr(contents_of(path, NULL), "early_loop"));
	start(NULL);
	burn_until_sampled("late_loop");
	require(!profile_has("early_loop"));
}
END_TEST

static void host_handler(int number)
{
	(void)number;
}

START_TEST(the_hosts_handler_stays)
{
	signal(SIGPROF, host_handler);
	require_equal(jitdump_profile_start(NULL), -EBUSY);
	require(handler_of_sigprof() == host_handler);
	signal(SIGPROF, SIG_IGN);
	start(NULL);
	signal(SIGPROF, host_handler);
	require_equal(jitdump_profile_stop(), 0);
	require(handler_of_sigprof() == host_handler);
}
END_TEST

/* Code without rules is read, and reading a stack for the first time makes calls fail. */
START_TEST(samples_leave_errno_alone)
{
	start("hz=10000");
	require_equal(jitdump_add(code, ROUTINE_SIZE, "bare_loop"), 0);
	do {
		errno = EDOM;
		burn(code, 50);
		require_equal(*(volatile int *)&errno, EDOM);
	} while (!profile_has("bare_loop"));
}
END_TEST

static int pipe_ends[2];

static void *read_a_byte(void *unused)
{
	char byte;

	require_equal(read(pipe_ends[0], &byte, 1), 1);
	return unused;
}

/* A timer of CPU time seldom fires in a call that waits, so the test sends the signal. */
START_TEST(system_calls_are_restarted)
{
	pthread_t reader;

	start(NULL);
	require_equal(pipe(pipe_ends), 0);
	require_equal(pthread_create(&reader, NULL, read_a_byte, NULL), 0);
	for (int i = 0; i < 50; i++) {
		usleep(1000);
		require_equal(pthread_kill(reader, SIGPROF), 0);
	}
	require_equal(write(pipe_ends[1], "", 1), 1);
	require_equal(pthread_join(reader, NULL), 0);
}
END_TEST

START_TEST(new_threads_are_sampled_and_their_timers_end_with_them)
{
	static char names[][16] = { "first_thread", "second_thread", "third_thread" };

	start(NULL);

	size_t handles = count_handles();

	for (int i = 0; i < LENGTH_OF(names); i++) {
		pthread_t thread;

		require_equal(pthread_create(&thread, NULL, burn_until_sampled, names[i]), 0);
		require_equal(pthread_join(thread, NULL), 0);
	}
	while (count_handles() > handles)
		usleep(1000);
	require(profile_has(names[0]));
}
END_TEST

static void profile_in_child(int parents_handles)
{
	require(handler_of_sigprof() == SIG_DFL);
	require_equal(count_handles(), parents_handles);
	ck_assert_str_eq(name_at(code), "parent_loop");
	burn(code, 30);
	require_equal(jitdump_profile_stop(), -EALREADY);
	require_equal(jitdump_profile_write("out.folded"), -ENODATA);
	start(NULL);
	burn_until_sampled("child_loop");
	require(!profile_has("parent_loop"));
	require_equal(jitdump_profile_stop(), 0);
	_exit(0);
}

START_TEST(a_forked_child_starts_afresh)
{
	int handles = (int)count_handles();

	start(NULL);
	burn_until_sampled("parent_loop");
	run_child(profile_in_child, handles);
	burn_until_sampled("after_the_fork");
	require(!profile_has("child_loop"));
}
END_TEST

static void exec_while_sampled(int milliseconds)
{
	start("hz=10000");
	burn(code, milliseconds);
	execlp("sh", "sh", "-c", "i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done", NULL);
	require(!"sh can be run");
}

START_TEST(no_signal_follows_an_exec)
{
	for (int milliseconds = 0; milliseconds < 8; milliseconds++)
		run_child(exec_while_sampled, milliseconds);
}
END_TEST

/* Samples at once, so that their number is known. The timers at hz=1 add one a second. */
static void take_samples(int count)
{
	while (count--)
		raise(SIGPROF);
}

static long number_between(const char *text, const char *before, const char *after)
{
	const char *found = strstr(text, before);
	char *end;

	ck_assert_msg(found, "no \"%s\" in %.1000s", before, text);
	found += strcspn(found, "0123456789");

	long number = strtol(found, &end, 10);

	require(!strncmp(end, after, strlen(after)));
	return number;
}

START_TEST(a_full_buffer_drops_the_oldest_and_counts_them)
{
	enum { SAMPLES = 3000 };
	struct jitdump_label label = { sizeof(label), .name = "long_ago" };

	start("hz=1,buffer=16k");
	jitdump_label_push(&label);
	take_samples(1);
	jitdump_label_pop(&label);
	require(profile_has("long_ago"));
	take_samples(SAMPLES - 1);
	require_equal(jitdump_profile_stop(), 0);
	require(!profile_has("long_ago"));
	capture_stderr();
	require_equal(jitdump_profile_write(NULL), 0);

	const char *report = contents_of("stderr", NULL);
	long kept = number_between(report, "profile of", " samples");
	long dropped = number_between(report, "the oldest", " samples were dropped");

	ck_assert_int_gt(kept, 0);
	ck_assert_int_ge(kept + dropped, SAMPLES);
	ck_assert_int_le(kept + dropped, SAMPLES + clock() / CLOCKS_PER_SEC);
}
END_TEST

START_TEST(reused_addresses_never_misname)
{
	char runs[32], blob[32];
	struct jitdump_label label = { sizeof(label), .name = runs };

	start("hz=10000");
	for (int number = 0; number % 50 || require_true_names() < 50; number++) {
		snprintf(runs, sizeof(runs), "runs %d", number);
		snprintf(blob, sizeof(blob), "blob %d", number);
		compile(code, COUNT_DOWN, blob);
		jitdump_label_push(&label);
		burn(code, 1);
		jitdump_label_pop(&label);
		if (number % 2)
			require_equal(jitdump_remove(code, ROUTINE_SIZE), 0);
	}
}
END_TEST

static void take_a_sample(void)
{
	take_samples(1);
}

static void compile_and_remove(int blobs, bool is_sampled)
{
	for (int i = 0; i < blobs; i++) {
		compile(code, CALL_WITH_FRAME, NULL);
		record_heavy(code, ROUTINE_SIZE, "heavy");
		if (is_sampled)
			run(code, (uintptr_t)take_a_sample);
		require_equal(jitdump_remove(code, ROUTINE_SIZE), 0);
	}
}

START_TEST(tables_of_removed_code_go_with_their_samples)
{
	enum { BLOBS = 40 };

	start("hz=1,buffer=16k");
	compile_and_remove(1, false);

	size_t before = heap_in_use(), little = before + BLOBS / 4UL * HEAVY_TABLES;

	compile_and_remove(BLOBS, false);
	ck_assert_uint_lt(heap_in_use(), little);
	compile_and_remove(BLOBS, true);
	ck_assert_uint_gt(heap_in_use(), before + (BLOBS - 4UL) * HEAVY_TABLES);
	require(profile_has("heavy"));
	take_samples(1000);
	require(!profile_has("heavy"));
	while (heap_in_use() >= little)
		usleep(1000);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_test(tests, errors_leave_errno_alone);
	tcase_add_test(tests, stopping_keeps_the_samples_and_starting_forgets_them);
	tcase_add_test(tests, the_hosts_handler_stays);
	tcase_add_test(tests, samples_leave_errno_alone);
	tcase_add_test(tests, system_calls_are_restarted);
	tcase_add_test(tests, new_threads_are_sampled_and_their_timers_end_with_them);
	/* qemu-user 7.2 aborts when the child of a threaded process starts a thread. */
	if (!EMULATED)
		tcase_add_test(tests, a_forked_child_starts_afresh);
	tcase_add_test(tests, no_signal_follows_an_exec);
	tcase_add_test(tests, a_full_buffer_drops_the_oldest_and_counts_them);
	tcase_add_test(tests, reused_addresses_never_misname);
	tcase_add_test(tests, tables_of_removed_code_go_with_their_samples);
}
