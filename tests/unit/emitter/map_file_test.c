/* The map's path is predictable and shared, so anything may be there already. */
#include "host.h"
#include "numbered.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NOBODY 65534
#define FOREIGN_LINE "1000 10 foreign\n"

static void require_dump_alone(void)
{
	capture_stderr();
	set_jitdump("on");

	int error = commit_numbered(0);

	require(error < 0);
	require_equal(commit_numbered(1), error);
	require_messages(1);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_numbered_dump(&dump, 2);
}

static void backdate(const char *path)
{
	const struct timespec long_ago[2] = { { .tv_sec = time(NULL) - 3600 },
					      { .tv_sec = time(NULL) - 3600 } };

	require_equal(utimensat(AT_FDCWD, path, long_ago, 0), 0);
}

START_TEST(a_symlink_is_refused)
{
	char target[PATH_MAX];

	append_to_file("target", FOREIGN_LINE);
	require(realpath("target", target));
	require_equal(symlink(target, map_of(getpid())), 0);
	if (_i)
		require_equal(unlink(target), 0);
	require_dump_alone();
	if (_i)
		require_equal(count_paths(target), 0);
	else
		ck_assert_str_eq(contents_of(target, NULL), FOREIGN_LINE);
}
END_TEST

START_TEST(a_fifo_without_a_reader_is_refused)
{
	require_equal(mkfifo(map_of(getpid()), 0600), 0);
	require_dump_alone();
}
END_TEST

START_TEST(a_fifo_with_a_reader_is_refused)
{
	char byte;

	require_equal(mkfifo(map_of(getpid()), 0600), 0);

	int reader = open(map_of(getpid()), O_RDONLY | O_NONBLOCK);

	require_dump_alone();
	require_equal(read(reader, &byte, 1), 0);
}
END_TEST

START_TEST(a_folder_is_refused)
{
	require_equal(mkdir(map_of(getpid()), 0700), 0);
	require_dump_alone();
}
END_TEST

START_TEST(the_file_of_another_user_is_refused)
{
	skip_unless_root("giving a file away needs root");
	append_to_file(map_of(getpid()), FOREIGN_LINE);
	require_equal(chmod(map_of(getpid()), 0666), 0);
	require_equal(chown(map_of(getpid()), NOBODY, NOBODY), 0);
	if (_i)
		backdate(map_of(getpid()));
	require_dump_alone();
	ck_assert_str_eq(contents_of(map_of(getpid()), NULL), FOREIGN_LINE);
}
END_TEST

START_TEST(a_stale_map_is_replaced)
{
	struct stat status;

	append_to_file(map_of(getpid()), FOREIGN_LINE);
	require_equal(chmod(map_of(getpid()), 0644), 0);
	backdate(map_of(getpid()));
	set_jitdump("on");
	commit_numbered_range(0, 2);
	require_numbered_files(getpid(), ENDS_EXACTLY, 2);
	require_equal(stat(map_of(getpid()), &status), 0);
	require_equal(status.st_mode, S_IFREG | 0600);
}
END_TEST

START_TEST(a_live_map_is_only_appended_to)
{
	set_jitdump("map");
	for (int number = 0; number < 3; number++) {
		append_to_file(map_of(getpid()), FOREIGN_LINE);
		require_equal(commit_numbered(number), 0);
	}

	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	require_equal(map.count, 6);
	for (int number = 0; number < 3; number++) {
		ck_assert_str_eq(map.lines[2 * number].name, "foreign");
		require_equal(map.lines[2 * number + 1].addr, (uintptr_t)numbered_code(number));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, a_symlink_is_refused, 0, 2);
	tcase_add_test(tests, a_fifo_without_a_reader_is_refused);
	tcase_add_test(tests, a_fifo_with_a_reader_is_refused);
	tcase_add_test(tests, a_folder_is_refused);
	tcase_add_loop_test(tests, the_file_of_another_user_is_refused, 0, 2);
	tcase_add_test(tests, a_stale_map_is_replaced);
	tcase_add_test(tests, a_live_map_is_only_appended_to);
}
