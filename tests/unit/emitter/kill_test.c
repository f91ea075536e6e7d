/* However the process ends, every blob whose call returned is in the files. */
#include "host.h"
#include "numbered.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int *returned;

static void compile_until_killed(int end)
{
	for (int number = 0; number < end; number++) {
		require_equal(commit_numbered(number), 0);
		*returned = number + 1;
	}
	for (;;)
		pause();
}

static pid_t kill_after(int blobs, int end)
{
	int status;

	returned = mmap(NULL, sizeof(*returned), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	require(returned != MAP_FAILED);

	pid_t pid = start_child(compile_until_killed, end);

	while (*returned < blobs) {
		require_equal(waitpid(pid, &status, WNOHANG), 0);
		sched_yield();
	}
	require_equal(kill(pid, SIGKILL), 0);
	require_equal(waitpid(pid, &status, 0), pid);
	require(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	return pid;
}

START_TEST(sigkill_inside_a_call_loses_no_earlier_blob)
{
	set_jitdump(_i % 2 ? "fast" : "on");

	pid_t pid = kill_after(1 + _i * _i * 13, NUMBERED_LIMIT);
	struct seen_dump dump = see_dump(pid, ENDS_ANYWHERE);
	struct seen_map map = see_map(pid, ENDS_ANYWHERE);
	size_t count = *returned;

	require(dump.load_count == count || dump.load_count == count + 1);
	require(map.count == count || map.count == count + 1);
	require_numbered_dump(&dump, dump.load_count);
	require_numbered_map(&map, map.count);
}
END_TEST

START_TEST(sigkill_between_calls_leaves_whole_files)
{
	set_jitdump(_i ? "fast" : "on");
	require_numbered_files(kill_after(100, 100), _i ? ENDS_IN_ZEROS : ENDS_EXACTLY, 100);
}
END_TEST

static void compile(int end)
{
	commit_numbered_range(0, end);
}

START_TEST(exit_trims_a_fast_dump)
{
	set_jitdump("fast");
	require_numbered_files(run_child(compile, 20000), ENDS_EXACTLY, 20000);
}
END_TEST

static bool compiles_at_exit;

/* The lowest priority that a program may use: it runs after other destructors and handlers. */
__attribute__((destructor(101))) static void compile_at_exit(void)
{
	if (compiles_at_exit && commit_numbered(1))
		_exit(1);
}

static void compile_now_and_at_exit(int unused)
{
	(void)unused;
	commit_numbered_range(0, 1);
	compiles_at_exit = true;
}

START_TEST(a_blob_added_during_exit_is_kept)
{
	set_jitdump("fast");
	require_numbered_files(run_child(compile_now_and_at_exit, 0), ENDS_IN_ZEROS, 2);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, sigkill_inside_a_call_loses_no_earlier_blob, 0, 24);
	tcase_add_loop_test(tests, sigkill_between_calls_leaves_whole_files, 0, 2);
	tcase_add_test(tests, exit_trims_a_fast_dump);
	tcase_add_test(tests, a_blob_added_during_exit_is_kept);
}
