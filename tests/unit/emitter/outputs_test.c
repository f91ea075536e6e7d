/* Which files each word of $JITDUMP and jitdump_configure() makes, and what goes into them. */
#include "host.h"
#include "numbered.h"

#include <errno.h>
#include <jitdump.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define EVERYTHING (JITDUMP_NAMES | JITDUMP_LINES | JITDUMP_OPS | JITDUMP_UNWIND)

static bool has_map(void)
{
	return count_paths(map_of(getpid()));
}

static const char *default_folders(void)
{
	static char pattern[64];

	snprintf(pattern, sizeof(pattern), "/tmp/jitdump-%d.*", getpid());
	return pattern;
}

static const char *const off_words[] = { NULL, "", "0", "off", " OFF " };

START_TEST(off_makes_no_file)
{
	size_t folders = count_paths(default_folders());

	if (off_words[_i])
		setenv("JITDUMP", off_words[_i], 1);
	capture_stderr();
	require_equal(jitdump_enabled(), 0);
	require(!jitdump_begin());
	require_equal(commit_numbered(0), 0);
	require_equal(jitdump_move(numbered_code(0), numbered_code(1)), 0);
	require_equal(jitdump_remove(numbered_code(1), NUMBERED_SIZE), 0);
	require_equal(jitdump_configure(NULL), 0);
	require(!has_map());
	require_equal(count_paths(default_folders()), folders);
	require_messages(0);
}
END_TEST

static const struct {
	const char *words;
	bool map, dump;
} choices[] = {
	{ "1", true, true },        { "on", true, true },  { "map", true, false },
	{ "dump", false, true },    { "src", true, true }, { " Map , DUMP ", true, true },
	{ "max=9999", true, true },
};

START_TEST(words_choose_the_outputs)
{
	set_jitdump(choices[_i].words);
	capture_stderr();
	require(jitdump_enabled() & JITDUMP_NAMES);
	require(!has_map() && !dump_of(getpid()));
	commit_numbered_range(0, 3);
	require_equal(has_map(), choices[_i].map);
	require_equal(dump_of(getpid()) != NULL, choices[_i].dump);
	require(!listing_of(getpid()));
	if (choices[_i].map && choices[_i].dump)
		require_numbered_files(getpid(), ENDS_EXACTLY, 3);
	require_messages(0);
}
END_TEST

START_TEST(a_default_yields_to_the_variable_and_to_earlier_settings)
{
	if (_i == 1)
		setenv("JITDUMP", "off", 1);
	if (_i == 2)
		require_equal(jitdump_configure("off"), 0);
	require_equal(jitdump_configure_default(here("dump")), 0);
	require_equal(dump_of(getpid()) != NULL, _i == 0);
	require_equal(jitdump_configure_default("map"), 0);
	require(!has_map());
}
END_TEST

START_TEST(the_dump_defaults_to_a_folder_in_tmp)
{
	char path[PATH_MAX];

	setenv("JITDUMP", "1", 1);
	commit_numbered_range(0, 1);
	require_equal(chdir("/tmp"), 0);
	require_numbered_files(getpid(), ENDS_EXACTLY, 1);
	snprintf(path, sizeof(path), "%s", dump_of(getpid()));
	require_equal(unlink(path), 0);
	path[strcspn(path, "/")] = '\0';

	char *folder = realpath(path, NULL);

	require(!strncmp(folder, "/tmp/jitted-", strlen("/tmp/jitted-")));
	require_equal(unlink(path), 0);
	require_equal(rmdir(folder), 0);
	free(folder);
}
END_TEST

START_TEST(files_are_private)
{
	struct stat status;

	umask(0);
	set_jitdump("ir");
	commit_numbered_range(0, 1);

	const char *paths[] = { map_of(getpid()), dump_of(getpid()), listing_of(getpid()) };

	for (int i = 0; i < LENGTH_OF(paths); i++) {
		require(paths[i] && stat(paths[i], &status) == 0);
		require_equal(status.st_mode, S_IFREG | 0600);
	}
}
END_TEST

START_TEST(the_dump_is_mapped_executable_once)
{
	char line[PATH_MAX + 128];
	int markers = 0;

	set_jitdump(_i ? "dump,fast" : "dump");
	commit_numbered_range(0, 10000);

	const char *path = dump_of(getpid());
	FILE *maps = fopen("/proc/self/maps", "r");

	require(path && maps);
	while (fgets(line, sizeof(line), maps))
		markers += strstr(line, path) && line[strcspn(line, " ") + 3] == 'x';
	fclose(maps);
	require_equal(markers, 1);
}
END_TEST

static const char *flat_dump(void)
{
	static char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	return path;
}

START_TEST(flat_makes_no_folder)
{
	set_jitdump("flat");
	commit_numbered_range(0, 2);

	struct seen_dump dump = see_dump_at(flat_dump(), getpid(), ENDS_EXACTLY);

	require_numbered_dump(&dump, 2);
	require_equal(count_paths("*"), 1);
}
END_TEST

START_TEST(flat_spares_the_dump_of_another_runtime)
{
	append_to_file(flat_dump(), "theirs");
	require_equal(jitdump_configure(here("flat")), -EEXIST);
	require_equal(commit_numbered(0), -EEXIST);
	ck_assert_str_eq(contents_of(flat_dump(), NULL), "theirs");
	require_equal(see_map(getpid(), ENDS_EXACTLY).count, 1);
}
END_TEST

START_TEST(func_records_names_only)
{
	set_jitdump("func");
	require_equal(jitdump_enabled(), JITDUMP_NAMES);
	commit_numbered_range(0, 1);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_equal(dump.load_count, 1);
	ck_assert_str_eq(dump.loads[0].name, "Ion: blob0 (file0.js:1:3)");
	require_equal(dump.loads[0].row_count, 0);
	require(!block_holds(&dump.loads[0], "push"));
}
END_TEST

static const char *line_of_text(const char *text, uint32_t line)
{
	while (--line) {
		text = strchr(text, '\n');
		require(text);
		text++;
	}
	return text;
}

START_TEST(ir_rows_point_into_one_listing)
{
	set_jitdump(_i ? "ir,fast" : "ir");
	require_equal(jitdump_enabled(), EVERYTHING);
	commit_numbered_range(0, 20);
	require_equal(count_paths("*/*"), 2);

	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);
	const char *listing = contents_of(listing_of(getpid()), NULL);
	char path[PATH_MAX], op[24];

	require(realpath(listing_of(getpid()), path));
	require_equal(dump.load_count, 20);
	for (int i = 0; i < 20; i++) {
		require(dump.loads[i].row_count >= 2);
		ck_assert_str_eq(dump.loads[i].rows[0].file, path);

		const char *line = line_of_text(listing, dump.loads[i].rows[0].line);

		snprintf(op, sizeof(op), "push %d;", i);
		require(memmem(line, strcspn(line, "\n"), op, strlen(op)));
	}
}
END_TEST

START_TEST(track_replays_live_code_only)
{
	setenv("JITDUMP", "track", 1);
	commit_numbered_range(0, 10);
	require_equal(jitdump_remove(numbered_code(6), 4 * NUMBERED_SIZE), 0);
	require(!has_map());
	require_equal(jitdump_configure(here("on")), 0);
	require_numbered_files(getpid(), ENDS_EXACTLY, 6);
}
END_TEST

START_TEST(replay_survives_unmapped_code)
{
	char *code = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require_equal(jitdump_configure("track"), 0);
	require_equal(jitdump_add(code, 4096, "gone"), 0);
	commit_numbered_range(0, 1);
	/* Unlike munmap(), this leaves no hole that the library's own mappings could fill. */
	require_equal(mprotect(code, 4096, PROT_NONE), 0);

	int result = jitdump_configure(here(_i ? "fast" : "on"));

	require(result == 0 || result == -EFAULT);
	commit_numbered_range(1, 2);

	struct seen_dump dump = see_dump(getpid(), ENDS_IN_ZEROS);

	require_equal(dump.load_count, 3);
	require(load_at(&dump, code));
	require_numbered_load(load_at(&dump, numbered_code(0)));
	require_numbered_load(load_at(&dump, numbered_code(1)));
}
END_TEST

START_TEST(a_new_output_alone_gets_the_replay)
{
	set_jitdump(_i ? "map" : "dump");
	commit_numbered_range(0, 3);
	require_equal(jitdump_configure(here("map,dump")), 0);
	require_equal(see_dump(getpid(), ENDS_EXACTLY).load_count, 3);
	require_equal(see_map(getpid(), ENDS_EXACTLY).count, 3);
}
END_TEST

START_TEST(off_and_on_continues_the_dump)
{
	const char *words = _i ? "fast" : "on";

	require_equal(jitdump_configure(here(words)), 0);
	commit_numbered_range(0, 2);
	require_equal(jitdump_configure("off"), 0);
	require_equal(jitdump_enabled(), 0);
	commit_numbered_range(9, 10);
	require_equal(jitdump_configure(here(words)), 0);
	commit_numbered_range(2, 4);
	require_numbered_files(getpid(), ENDS_IN_ZEROS, 4);
}
END_TEST

START_TEST(another_folder_gets_a_dump_of_its_own)
{
	set_jitdump("on");
	commit_numbered_range(0, 2);
	require(mkdir("second", 0700) == 0 && chdir("second") == 0);
	require_equal(jitdump_configure(here("on")), 0);
	commit_numbered_range(2, 3);
	require_numbered_files(getpid(), ENDS_EXACTLY, 3);
	require_equal(chdir(".."), 0);
	require_equal(see_dump(getpid(), ENDS_EXACTLY).load_count, 2);
}
END_TEST

START_TEST(an_unknown_word_is_named_with_the_valid_ones)
{
	static const char *const words[] = { "bogus", "map",  "dump", "func", "src",   "ir",
					     "dir=",  "flat", "fast", "max=", "track", "help" };

	set_jitdump("bogus,map");
	capture_stderr();
	commit_numbered_range(0, 2);

	const char *message = require_messages(1) + strlen("jitdump: ");

	for (int i = 0; i < LENGTH_OF(words); i++)
		ck_assert_msg(strstr(message, words[i]), "no %s in: %s", words[i], message);
	require(has_map() && !dump_of(getpid()));
}
END_TEST

START_TEST(configure_refuses_an_unknown_word_in_silence)
{
	capture_stderr();
	require_equal(jitdump_configure(here("dump")), 0);
	require_equal(jitdump_configure("map,bogus"), -EINVAL);
	commit_numbered_range(0, 1);
	require(!has_map());
	require_equal(see_dump(getpid(), ENDS_EXACTLY).load_count, 1);
	require_messages(0);
}
END_TEST

START_TEST(help_prints_and_switches_nothing_on)
{
	setenv("JITDUMP", "help", 1);
	capture_stderr();
	require_equal(jitdump_enabled(), 0);
	require(strstr(contents_of("stderr", NULL), "max="));
}
END_TEST

static uint64_t read_clock(bool arch)
{
	struct timespec now;
	uint64_t ticks;

	if (!arch) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		return now.tv_sec * 1000000000ULL + now.tv_nsec;
	}
#ifdef __aarch64__
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
#else
	ticks = __builtin_ia32_rdtsc();
#endif
	return ticks;
}

START_TEST(stamps_come_from_the_clock_that_the_header_names)
{
	setenv("JITDUMP_USE_ARCH_TIMESTAMP", _i ? "1" : "0", 1);
	set_jitdump("dump");

	uint64_t before = read_clock(_i);

	commit_numbered_range(0, 1);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_equal(dump.flags, _i);
	require(before <= dump.time && dump.time <= read_clock(_i));
	require(before <= dump.loads[0].time && dump.loads[0].time <= read_clock(_i));
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, off_makes_no_file, 0, LENGTH_OF(off_words));
	tcase_add_loop_test(tests, words_choose_the_outputs, 0, LENGTH_OF(choices));
	tcase_add_loop_test(tests, a_default_yields_to_the_variable_and_to_earlier_settings, 0, 3);
	tcase_add_test(tests, the_dump_defaults_to_a_folder_in_tmp);
	tcase_add_test(tests, files_are_private);
	tcase_add_loop_test(tests, the_dump_is_mapped_executable_once, 0, 2);
	tcase_add_test(tests, flat_makes_no_folder);
	tcase_add_test(tests, flat_spares_the_dump_of_another_runtime);
	tcase_add_test(tests, func_records_names_only);
	tcase_add_loop_test(tests, ir_rows_point_into_one_listing, 0, 2);
	tcase_add_test(tests, track_replays_live_code_only);
	tcase_add_loop_test(tests, replay_survives_unmapped_code, 0, 2);
	tcase_add_loop_test(tests, a_new_output_alone_gets_the_replay, 0, 2);
	tcase_add_loop_test(tests, off_and_on_continues_the_dump, 0, 2);
	tcase_add_test(tests, another_folder_gets_a_dump_of_its_own);
	tcase_add_test(tests, an_unknown_word_is_named_with_the_valid_ones);
	tcase_add_test(tests, configure_refuses_an_unknown_word_in_silence);
	tcase_add_test(tests, help_prints_and_switches_nothing_on);
	tcase_add_loop_test(tests, stamps_come_from_the_clock_that_the_header_names, 0, 2);
}
