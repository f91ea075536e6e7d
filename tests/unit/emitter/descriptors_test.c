/* The host owns the descriptor table. It may close or reuse any number, ours included. */
#include "host.h"
#include "numbered.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <jitdump.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST_TEXT "the host's own data"
/* Enough to make a "fast" dump grow. */
#define BLOBS 10000

static const char *const modes[] = { "on", "fast", "ir" };

static bool same_file(const char *path, const char *other)
{
	struct stat a, b;

	return other && !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

struct descriptors {
	int numbers[8], count, highest;
};

/* The descriptors of the library's files, and the highest one of any file. */
static struct descriptors find_descriptors(void)
{
	struct descriptors ours = { 0 };
	glob_t links;

	require_equal(glob("/proc/self/fd/*", 0, NULL, &links), 0);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		const char *link = links.gl_pathv[i];
		int fd = atoi(link + strlen("/proc/self/fd/"));

		if (fd > ours.highest)
			ours.highest = fd;
		if (same_file(link, map_of(getpid())) || same_file(link, dump_of(getpid())) ||
		    same_file(link, listing_of(getpid()))) {
			require(ours.count < LENGTH_OF(ours.numbers));
			ours.numbers[ours.count++] = fd;
		}
	}
	globfree(&links);
	require(ours.count >= 2);
	return ours;
}

static void require_high_and_close_on_exec(void)
{
	struct descriptors ours = find_descriptors();

	for (int i = 0; i < ours.count; i++) {
		require(ours.numbers[i] >= 100);
		require_equal(fcntl(ours.numbers[i], F_GETFD), FD_CLOEXEC);
	}
}

static struct descriptors take_over_descriptors(void)
{
	struct descriptors taken = find_descriptors();

	append_to_file("host", HOST_TEXT);

	int fd = open("host", O_RDWR);

	for (int i = 0; i < taken.count; i++)
		require_equal(dup2(fd, taken.numbers[i]), taken.numbers[i]);
	close(fd);
	pause_between_bursts();
	return taken;
}

static void require_still_open(const struct descriptors *taken)
{
	for (int i = 0; i < taken->count; i++)
		require_equal(lseek(taken->numbers[i], 0, SEEK_CUR), 0);
}

static void require_host_file_untouched(void)
{
	require_equal(size_of_file("host"), strlen(HOST_TEXT));
	ck_assert_str_eq(contents_of("host", NULL), HOST_TEXT);
}

static void require_all_blobs(pid_t pid, size_t count)
{
	require_equal(see_dump(pid, ENDS_IN_ZEROS).load_count, count);
	require_equal(see_map(pid, ENDS_EXACTLY).count, count);
}

START_TEST(descriptors_are_high_and_close_on_exec)
{
	set_jitdump(modes[_i]);
	commit_numbered_range(0, 1);
	require_high_and_close_on_exec();
}
END_TEST

START_TEST(a_low_descriptor_limit_still_works)
{
	struct rlimit limit = { 32, 32 };

	require_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	set_jitdump("on");
	commit_numbered_range(0, 2);
	require_numbered_files(getpid(), ENDS_EXACTLY, 2);
}
END_TEST

static void daemonize(int blobs)
{
	commit_numbered_range(0, 1);

	int highest = find_descriptors().highest;

	append_to_file("host", HOST_TEXT);
	for (int fd = 0; fd <= highest; fd++)
		close(fd);
	for (int fd = 0; fd < 20; fd++)
		require_equal(open("host", O_RDWR), fd);
	require_equal(chdir("/"), 0);
	commit_numbered_range(1, blobs);
}

START_TEST(closing_every_descriptor_loses_nothing)
{
	set_jitdump(modes[_i]);
	require_all_blobs(run_child(daemonize, BLOBS), BLOBS);
	require_host_file_untouched();
}
END_TEST

START_TEST(a_relative_folder_is_found_again_after_chdir)
{
	setenv("JITDUMP", "dir=.", 1);
	require_numbered_files(run_child(daemonize, 3), ENDS_EXACTLY, 3);
}
END_TEST

START_TEST(a_file_on_our_descriptor_gets_nothing)
{
	set_jitdump(modes[_i]);
	commit_numbered_range(0, 1);

	struct descriptors taken = take_over_descriptors();

	commit_numbered_range(1, BLOBS);
	require_all_blobs(getpid(), BLOBS);
	require_high_and_close_on_exec();
	require_still_open(&taken);
	require_host_file_untouched();
}
END_TEST

static void take_over_and_exit(int switches_off)
{
	commit_numbered_range(0, 1);

	struct descriptors taken = take_over_descriptors();

	if (switches_off)
		require_equal(jitdump_configure("off"), 0);
	require_still_open(&taken);
}

START_TEST(exit_and_off_spare_a_file_on_our_descriptor)
{
	set_jitdump("fast");
	require_numbered_files(run_child(take_over_and_exit, _i), ENDS_IN_ZEROS, 1);
	require_host_file_untouched();
}
END_TEST

static struct descriptors inherited;

static void compile_in_child(int number)
{
	commit_numbered_range(number, number + 1);
	require_still_open(&inherited);
}

START_TEST(a_child_spares_a_file_on_our_descriptor)
{
	set_jitdump(modes[_i]);
	commit_numbered_range(0, 1);
	inherited = take_over_descriptors();
	require_all_blobs(run_child(compile_in_child, 1), 2);
	require_host_file_untouched();
}
END_TEST

START_TEST(a_file_on_descriptor_2_gets_no_message)
{
	setenv("JITDUMP", "dir=missing", 1);
	require(jitdump_enabled());
	capture_stderr();
	require_equal(commit_numbered(0), -ENOENT);
	require_messages(0);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, descriptors_are_high_and_close_on_exec, 0, LENGTH_OF(modes));
	tcase_add_test(tests, a_low_descriptor_limit_still_works);
	tcase_add_loop_test(tests, closing_every_descriptor_loses_nothing, 0, LENGTH_OF(modes));
	tcase_add_test(tests, a_relative_folder_is_found_again_after_chdir);
	tcase_add_loop_test(tests, a_file_on_our_descriptor_gets_nothing, 0, LENGTH_OF(modes));
	tcase_add_loop_test(tests, exit_and_off_spare_a_file_on_our_descriptor, 0, 2);
	tcase_add_loop_test(tests, a_child_spares_a_file_on_our_descriptor, 0, LENGTH_OF(modes));
	tcase_add_test(tests, a_file_on_descriptor_2_gets_no_message);
}
