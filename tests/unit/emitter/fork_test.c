/* What fork and exec do to the files of the parent, the child and the new image. */
#include "host.h"
#include "numbered.h"

#include <glob.h>
#include <jitdump.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define NOBODY 65534
#define BUSY_THREADS 3

static void compile_two_more(int first)
{
	commit_numbered_range(first, first + 2);
}

START_TEST(a_child_gets_its_own_files_with_the_live_code)
{
	set_jitdump(_i ? "fast" : "on");
	commit_numbered_range(0, 4);
	require_equal(jitdump_remove(numbered_code(3), NUMBERED_SIZE), 0);

	pid_t child = run_child(compile_two_more, 3);

	require_numbered_files(child, ENDS_EXACTLY, 5);
	require_equal(see_dump(child, ENDS_EXACTLY).loads[4].tid, child);
	commit_numbered_range(4, 200);
	require_numbered_files(getpid(), ENDS_IN_ZEROS, 200);
}
END_TEST

static void move_one_and_compile_two(int first)
{
	require_equal(jitdump_move(numbered_code(0), numbered_code(100)), 0);
	compile_two_more(first);
}

START_TEST(a_child_can_leave_inherited_code_to_its_parents_dump)
{
	set_jitdump("dump");
	setenv("JITDUMP_REPLAY", "0", 1);
	commit_numbered_range(0, 40);

	struct seen_dump dump = see_dump(run_child(move_one_and_compile_two, 40), ENDS_EXACTLY);

	require_equal(dump.load_count, 3);
	require_equal(dump.move_count, 0);
	require_equal(dump.loads[0].addr, (uintptr_t)numbered_code(100));
	require_equal(require_numbered_load(&dump.loads[2]), 41);
}
END_TEST

static void call_without_compiling(int call)
{
	if (call == 0)
		require_equal(jitdump_configure(NULL), 0);
	else if (call == 1)
		require_equal(jitdump_remove(numbered_code(9), NUMBERED_SIZE), 0);
	else if (call == 2)
		require(jitdump_enabled());
	else
		jitdump_discard(jitdump_begin());
}

START_TEST(any_call_opens_the_files_of_a_child)
{
	set_jitdump("on");
	commit_numbered_range(0, 3);
	require_numbered_files(run_child(call_without_compiling, _i), ENDS_EXACTLY, 3);
}
END_TEST

static void leave_library_alone(int execs)
{
	if (execs)
		require_equal(execl("/bin/sh", "sh", "-c", ":", (char *)NULL), 0);
}

START_TEST(a_child_that_only_exits_or_execs_creates_nothing)
{
	set_jitdump("fast");
	commit_numbered_range(0, 1);

	pid_t child = run_child(leave_library_alone, _i);

	require(!dump_of(child) && !count_paths(map_of(child)));
	commit_numbered_range(1, 200);
	require_numbered_files(getpid(), ENDS_IN_ZEROS, 200);
}
END_TEST

static atomic_bool stopping;
static atomic_int busy_calls;
static atomic_int busy_threads;

/* No builder: its malloc() outside the library's lock could deadlock ASan's in the child. */
static void *stay_in_library(void *code)
{
	for (bool first = true; !stopping; first = false) {
		require_equal(jitdump_add(code, NUMBERED_SIZE, "busy"), 0);
		busy_calls++;
		busy_threads += first;
	}
	return NULL;
}

static void compile_and_leave(int number)
{
	commit_numbered_range(number, number + 1);
	/* The leak checker would miss what only the parent's other threads point to. */
	_exit(0);
}

START_TEST(fork_while_other_threads_are_in_the_library)
{
	pthread_t threads[BUSY_THREADS];
	pid_t children[20];

	set_jitdump(_i ? "fast" : "on");
	for (int i = 0; i < BUSY_THREADS; i++)
		require_equal(pthread_create(&threads[i], NULL, stay_in_library, numbered_code(i)),
			      0);
	while (busy_threads < BUSY_THREADS)
		sched_yield();
	for (int i = 0; i < LENGTH_OF(children); i++)
		children[i] = start_child(compile_and_leave, BUSY_THREADS);
	stopping = true;
	for (int i = 0; i < BUSY_THREADS; i++)
		require_equal(pthread_join(threads[i], NULL), 0);

	for (int i = 0; i < LENGTH_OF(children); i++) {
		finish_child(children[i]);
		require_equal(see_dump(children[i], ENDS_IN_ZEROS).load_count, BUSY_THREADS + 1);
		require_equal(see_map(children[i], ENDS_EXACTLY).count, BUSY_THREADS + 1);
	}
	require_equal(see_dump(getpid(), ENDS_IN_ZEROS).load_count, busy_calls);
	require_equal(see_map(getpid(), ENDS_EXACTLY).count, busy_calls);
}
END_TEST

/* What this program does in place of the suite when exec_self() has started it. */
__attribute__((constructor)) static void compile_after_exec(void)
{
	if (getenv("FORK_TEST_EXECED"))
		_exit(jitdump_add(numbered_code(1), NUMBERED_SIZE, "after exec") != 0);
}

static void exec_self(void)
{
	setenv("FORK_TEST_EXECED", "1", 1);
	/* The kernel may have no handler for another machine's programs. */
	if (EMULATED)
		require_equal(execlp("qemu-aarch64", "qemu-aarch64",
				     realpath("/proc/self/exe", NULL), (char *)NULL),
			      0);
	require_equal(execl("/proc/self/exe", "fork_test", (char *)NULL), 0);
}

static void compile_and_exec(int number)
{
	commit_numbered_range(number, number + 1);
	exec_self();
}

START_TEST(the_earlier_dump_survives_exec)
{
	size_t earlier = 0;
	glob_t dumps;

	set_jitdump(_i ? "fast" : "on");

	pid_t child = run_child(compile_and_exec, 0);

	require_equal(glob("*/*.dump", 0, NULL, &dumps), 0);
	require_equal(dumps.gl_pathc, 2);
	for (int i = 0; i < 2; i++) {
		struct seen_dump dump = see_dump_at(dumps.gl_pathv[i], child, ENDS_IN_ZEROS);

		require_equal(dump.load_count, 1);
		earlier += block_holds(&dump.loads[0], "push 0;");
	}
	globfree(&dumps);
	require_equal(earlier, 1);
	/* qemu-user's /proc/self/stat restarts the start time at exec, so the map looks stale. */
	if (!EMULATED)
		require_equal(see_map(child, ENDS_EXACTLY).count, 2);
}
END_TEST

/* These ids are the ones that a setuid-root program starts with, and need no such file. */
static void exec_with_real_user(int uid)
{
	require_equal(setresuid(uid, 0, 0), 0);
	exec_self();
}

START_TEST(a_setuid_program_ignores_the_variable)
{
	skip_unless_root("changing user needs root");
	set_jitdump("on");

	pid_t ordinary = run_child(exec_with_real_user, 0);
	pid_t privileged = run_child(exec_with_real_user, NOBODY);

	require(dump_of(ordinary));
	require(!dump_of(privileged) && !count_paths(map_of(privileged)));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_child_can_leave_inherited_code_to_its_parents_dump);
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, a_child_gets_its_own_files_with_the_live_code, 0, 2);
	tcase_add_loop_test(tests, any_call_opens_the_files_of_a_child, 0, 4);
	tcase_add_loop_test(tests, a_child_that_only_exits_or_execs_creates_nothing, 0, 2);
	tcase_add_loop_test(tests, fork_while_other_threads_are_in_the_library, 0, 2);
	tcase_add_loop_test(tests, the_earlier_dump_survives_exec, 0, 2);
	tcase_add_test(tests, a_setuid_program_ignores_the_variable);
}
