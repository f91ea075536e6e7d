/* An output that can't go on stops at a record boundary, and the other one goes on. */
#include "host.h"
#include "numbered.h"

#include <errno.h>
#include <jitdump.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Enough to take the dump past LIMIT, but not the map. */
#define BLOBS 1000
#define LIMIT 65536

static void map_own_id(const char *path, unsigned int id)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	append_to_file(path, line);
}

/* Mounts made after this are seen by the calling process alone, and end with it. */
static void enter_mount_namespace(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWNS)) {
		if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
			skip_test("no mount namespace is allowed here");
		append_to_file("/proc/self/setgroups", "deny");
		map_own_id("/proc/self/uid_map", uid);
		map_own_id("/proc/self/gid_map", gid);
	}
	if (mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL))
		skip_test("mounting is not allowed here");
}

static void try_mounting(int unused)
{
	(void)unused;
	enter_mount_namespace();
	append_to_file("can-mount", "");
}

/* The child has announced the skip, which does not end its parent. */
static bool can_mount(void)
{
	run_child(try_mounting, 0);
	return access("can-mount", F_OK) == 0;
}

static void mount_disk(unsigned long flags, const char *options)
{
	require_equal(mkdir("disk", 0700), 0);
	require_equal(mount("tmpfs", "disk", "tmpfs", flags, options), 0);
	require_equal(chdir("disk"), 0);
}

/* Requires successes and then that error on every call. Returns the number of successes. */
static int commit_into_failure(int end, int error)
{
	int recorded = 0, result = 0;

	while (recorded < end && !(result = commit_numbered(recorded)))
		recorded++;
	require_equal(result, error);
	for (int number = recorded + 1; number < end; number++)
		require_equal(commit_numbered(number), error);
	return recorded;
}

static void require_files(size_t loads, size_t lines)
{
	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);
	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	require(loads > 0 && lines > 0);
	require_numbered_dump(&dump, loads);
	require_numbered_map(&map, lines);
}

static void fill_disk_of_dump(int fast)
{
	enter_mount_namespace();
	capture_stderr();
	mount_disk(0, "size=2m");
	set_jitdump(fast ? "fast" : "on");
	require_files(commit_into_failure(12000, -ENOSPC), 12000);
	see_dump(getpid(), fast ? ENDS_IN_ZEROS : ENDS_EXACTLY);
}

START_TEST(a_full_disk_stops_the_dump)
{
	if (!can_mount())
		return;
	run_child(fill_disk_of_dump, _i);
	require_messages(1);
}
END_TEST

static void fill_disk_of_map(int blobs)
{
	enter_mount_namespace();
	capture_stderr();
	require_equal(mount("tmpfs", "/tmp", "tmpfs", 0, "size=64k"), 0);
	require_equal(chdir("/tmp"), 0);
	mount_disk(0, NULL);
	set_jitdump("on");
	require_files(blobs, commit_into_failure(blobs, -ENOSPC));
}

START_TEST(a_full_disk_stops_the_map)
{
	if (!can_mount())
		return;
	run_child(fill_disk_of_map, 3000);
	require_messages(1);
}
END_TEST

static void require_map_alone(int error)
{
	require_equal(commit_into_failure(3, error), 0);

	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	require_numbered_map(&map, 3);
}

static void use_unfit_disk(int flags)
{
	enter_mount_namespace();
	capture_stderr();
	mount_disk(flags, NULL);
	set_jitdump("on");
	require_map_alone(flags == MS_RDONLY ? -EROFS : -EPERM);
}

START_TEST(a_read_only_or_noexec_folder_leaves_the_map)
{
	if (!can_mount())
		return;
	run_child(use_unfit_disk, _i ? MS_NOEXEC : MS_RDONLY);
	require_messages(1);
}
END_TEST

START_TEST(a_missing_folder_is_tried_again_by_configure)
{
	capture_stderr();
	setenv("JITDUMP", "dir=later", 1);
	require_map_alone(-ENOENT);
	require_equal(mkdir("later", 0700), 0);
	require_equal(commit_numbered(3), -ENOENT);
	require_messages(1);
	require_equal(jitdump_configure("dir=later"), 0);
	require_equal(chdir("later"), 0);
	require_numbered_files(getpid(), ENDS_EXACTLY, 4);
}
END_TEST

START_TEST(only_the_variable_makes_errors_print)
{
	capture_stderr();
	require_equal(jitdump_configure("dir=missing"), -ENOENT);
	require_map_alone(-ENOENT);
	require_messages(0);
}
END_TEST

START_TEST(a_broken_pipe_on_stderr_raises_no_signal)
{
	int ends[2];

	require_equal(pipe(ends), 0);
	require_equal(dup2(ends[1], STDERR_FILENO), STDERR_FILENO);
	close(ends[0]);
	setenv("JITDUMP", "dir=missing", 1);
	require_map_alone(-ENOENT);
}
END_TEST

static rlim_t limit_file_size(rlim_t size)
{
	struct rlimit limit;

	require_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);

	rlim_t earlier = limit.rlim_cur;

	limit.rlim_cur = size;
	require_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
	return earlier;
}

START_TEST(the_file_size_limit_stops_the_dump)
{
	capture_stderr();
	set_jitdump(_i ? "fast" : "on");
	limit_file_size(LIMIT);
	require_files(commit_into_failure(BLOBS, -EFBIG), BLOBS);
	require(LIMIT - size_of_file(dump_of(getpid())) < 1024);
	require_messages(1);
}
END_TEST

START_TEST(the_file_size_limit_stops_the_map)
{
	require_equal(jitdump_configure("map"), 0);
	limit_file_size(LIMIT);
	pause_between_bursts();

	int recorded = commit_into_failure(3 * BLOBS, -EFBIG);
	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	require_numbered_map(&map, recorded);
	require(LIMIT - size_of_file(map_of(getpid())) < 128);
}
END_TEST

START_TEST(a_limit_lowered_below_the_files_raises_no_signal)
{
	capture_stderr();
	set_jitdump("on");
	commit_numbered_range(0, 10);

	/* Zero puts the message on stderr past the limit too. */
	rlim_t earlier = limit_file_size(0);

	pause_between_bursts();

	int result = commit_numbered(10);

	limit_file_size(earlier);
	require_equal(result, -EFBIG);
	require_numbered_files(getpid(), ENDS_EXACTLY, 10);
}
END_TEST

START_TEST(a_limit_of_zero_from_the_start_raises_no_signal)
{
	capture_stderr();
	set_jitdump(_i ? "ir,fast" : "on");

	rlim_t earlier = limit_file_size(0);
	int result = commit_numbered(0);

	limit_file_size(earlier);
	require_equal(result, -EFBIG);
}
END_TEST

START_TEST(max_stops_the_dump_until_it_is_raised)
{
	capture_stderr();
	set_jitdump(_i ? "max=65536,fast" : "max=65536");
	require_files(commit_into_failure(BLOBS, -EFBIG), BLOBS);
	require(LIMIT - size_of_file(dump_of(getpid())) < 1024);
	require_equal(jitdump_remove(numbered_code(0), NUMBERED_SIZE), -EFBIG);
	require_messages(1);

	require_equal(jitdump_configure(here("on")), 0);

	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);

	for (int number = 0; number < BLOBS; number++)
		require(load_at(&dump, numbered_code(number)));
}
END_TEST

START_TEST(max_stops_the_map)
{
	require_equal(jitdump_configure("map,max=4096"), 0);

	int recorded = commit_into_failure(BLOBS, -EFBIG);
	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	require_numbered_map(&map, recorded);
	require(4096 - size_of_file(map_of(getpid())) < 128);
}
END_TEST

START_TEST(a_stopped_dump_says_so)
{
	require_equal(jitdump_configure(here("dump,max=4096")), 0);
	require_equal(jitdump_add(numbered_code(0), 8192, "too large"), -EFBIG);
	require_equal(commit_numbered(0), -EFBIG);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_equal(dump.load_count, 0);
	require_equal(dump.note_count, 1);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, a_full_disk_stops_the_dump, 0, 2);
	tcase_add_test(tests, a_full_disk_stops_the_map);
	/* qemu-user never asks the kernel for PROT_EXEC, so a noexec mount refuses nothing. */
	tcase_add_loop_test(tests, a_read_only_or_noexec_folder_leaves_the_map, 0,
			    EMULATED ? 1 : 2);
	tcase_add_test(tests, a_missing_folder_is_tried_again_by_configure);
	tcase_add_test(tests, only_the_variable_makes_errors_print);
	tcase_add_test(tests, a_broken_pipe_on_stderr_raises_no_signal);
	tcase_add_loop_test(tests, the_file_size_limit_stops_the_dump, 0, 2);
	tcase_add_test(tests, the_file_size_limit_stops_the_map);
	tcase_add_test(tests, a_limit_lowered_below_the_files_raises_no_signal);
	tcase_add_loop_test(tests, a_limit_of_zero_from_the_start_raises_no_signal, 0, 2);
	tcase_add_loop_test(tests, max_stops_the_dump_until_it_is_raised, 0, 2);
	tcase_add_test(tests, max_stops_the_map);
	tcase_add_test(tests, a_stopped_dump_says_so);
}
