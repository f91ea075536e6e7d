/* The contracts in jitdump.h: what each call records, and the errors that it returns. */
#include "host.h"
#include "numbered.h"

#include <errno.h>
#include <jitdump.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char text[256];
static const struct jitdump_code plain = {
	.struct_size = sizeof(plain),
	.addr = text,
	.size = 64,
	.name = "plain",
};

static void switch_on(void)
{
	require_equal(jitdump_configure(here("on")), 0);
}

static struct seen_load only_load(void)
{
	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_equal(dump.load_count, 1);
	require_equal(see_map(getpid(), ENDS_EXACTLY).count, 1);
	return dump.loads[0];
}

START_TEST(bad_ranges_record_nothing)
{
	require_equal(jitdump_add(text, 0, "empty"), -EINVAL);
	require_equal(jitdump_add((void *)(UINTPTR_MAX - 7), 16, "wraps"), -EINVAL);
	require_equal(jitdump_add(text, 1 << 30, "huge"), -EINVAL);
	require_equal(jitdump_move(text, text + 64), -ENOENT);
	require_numbered_files(getpid(), ENDS_EXACTLY, 0);
}
END_TEST

START_TEST(unreadable_code_keeps_its_name)
{
	static const char zeros[64];
	size_t page = getpagesize();
	char *code = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	/* Wholly unreadable, then readable at first, so that the write is cut short. */
	char *start = code + (_i ? 0 : 2 * page);
	size_t size = code + 3 * page - start;

	require_equal(mprotect(code + 2 * page, page, PROT_NONE), 0);
	commit_numbered_range(0, 1);
	require_equal(jitdump_add(start, size, "hidden"), -EFAULT);
	commit_numbered_range(1, 2);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);

	require_equal(dump.load_count, 3);
	ck_assert_str_eq(dump.loads[1].name, "hidden");
	require_equal(dump.loads[1].size, size);
	ck_assert_mem_eq(dump.loads[1].code + size - sizeof(zeros), zeros, sizeof(zeros));
	require_equal(require_numbered_load(&dump.loads[2]), 1);
	require_equal(see_map(getpid(), ENDS_EXACTLY).count, 3);
}
END_TEST

START_TEST(bytes_stand_in_for_unreadable_code)
{
	static const char copy[64] = "a readable copy";
	struct jitdump_code code = plain;

	code.addr = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	code.bytes = copy;
	require_equal(jitdump_commit(NULL, &code), 0);
	require_equal(only_load().addr, (uintptr_t)code.addr);
	ck_assert_mem_eq(only_load().code, copy, sizeof(copy));
}
END_TEST

START_TEST(a_move_names_the_load_and_takes_its_tables)
{
	commit_numbered_range(0, 1);
	require_equal(jitdump_move(numbered_code(0) + 1, text), -ENOENT);
	require_equal(jitdump_move(numbered_code(0), text), 0);
	require_equal(jitdump_move(numbered_code(0), text), -ENOENT);

	struct seen_dump dump = see_dump(getpid(), ENDS_EXACTLY);
	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	require_equal(dump.move_count, 1);
	require_equal(dump.moves[0].from, (uintptr_t)numbered_code(0));
	require_equal(dump.moves[0].to, (uintptr_t)text);
	require_equal(dump.moves[0].size, NUMBERED_SIZE);
	require_equal(dump.moves[0].index, dump.loads[0].index);
	require(line_at(&map, text));
	ck_assert_str_eq(line_at(&map, text)->name, dump.loads[0].name);

	require_equal(jitdump_configure("track"), 0);
	switch_on();
	dump = see_dump(getpid(), ENDS_EXACTLY);
	require_equal(dump.load_count, 2);
	require_equal(dump.loads[1].addr, (uintptr_t)text);
	require_equal(dump.loads[1].row_count, 3);
}
END_TEST

START_TEST(a_removal_is_noted_and_forgotten)
{
	commit_numbered_range(0, 3);
	require_equal(jitdump_remove(numbered_code(0), 2 * NUMBERED_SIZE), 0);
	require_equal(see_dump(getpid(), ENDS_EXACTLY).note_count, 1);
	require_equal(jitdump_remove(text, sizeof(text)), 0);
	require_equal(jitdump_move(numbered_code(1), text), -ENOENT);
	require_equal(jitdump_move(numbered_code(2), text), 0);
}
END_TEST

START_TEST(the_rest_of_an_overlapped_blob_keeps_its_name)
{
	require_equal(jitdump_configure("track"), 0);
	require_equal(jitdump_add(text, 192, "older"), 0);
	require_equal(jitdump_add(text + 64, 64, "newer"), 0);
	switch_on();

	struct seen_map map = see_map(getpid(), ENDS_EXACTLY);

	for (int offset = 0; offset < 192; offset += 32) {
		const char *name = "";

		for (size_t i = 0; i < map.count; i++)
			if ((uintptr_t)text + offset - map.lines[i].addr < map.lines[i].size)
				name = map.lines[i].name;
		ck_assert_str_eq(name, offset / 64 == 1 ? "newer" : "older");
	}
}
END_TEST

START_TEST(rows_are_sorted_and_the_last_at_an_offset_wins)
{
	struct jitdump_builder *builder = jitdump_begin();

	jitdump_line(builder, 32, 0, "a.js", 99, 0);
	jitdump_line(builder, 64, 0, "a.js", 98, 0);
	jitdump_line(builder, 0, 0, "a.js", 1, 0);
	jitdump_line(builder, 32, 0, "b.js", 2, 0);
	require_equal(jitdump_commit(builder, &plain), 0);

	struct seen_load load = only_load();

	require_equal(load.row_count, 3);
	require_equal(load.rows[0].line, 1);
	require_equal(load.rows[1].line, 2);
	ck_assert_str_eq(load.rows[1].file, "b.js");
}
END_TEST

START_TEST(a_bad_table_is_dropped_and_the_name_kept)
{
	static const char damaged[32] = "\xff\xff\xff\x7f";
	struct jitdump_builder *builder = jitdump_begin();
	struct jitdump_code code = plain;

	/* With a listing and slack, a table of any kind would show in the standard records. */
	require_equal(jitdump_configure(here("ir")), 0);
	code.slack = 4096;
	if (_i == 0)
		jitdump_line(builder, 65, 0, "a.js", 1, 0);
	else if (_i == 1)
		jitdump_line(builder, 0, 7, "a.js", 1, 0);
	else if (_i == 2)
		jitdump_op(builder, 65, 0, "stray");
	else if (_i == 3)
		jitdump_cfi(builder, 0, JITDUMP_REG_CFA, 99, JITDUMP_REG_SP, 8);
	else
		jitdump_eh_frame(builder, damaged, sizeof(damaged), 0);
	require_equal(jitdump_commit(builder, &code), -EINVAL);

	struct seen_load load = only_load();

	ck_assert_str_eq(load.name, "plain");
	require(!load.row_count && !load.unwind_size && !listing_of(getpid()));
}
END_TEST

START_TEST(calls_nest_1024_deep)
{
	struct jitdump_inlinee call = { .struct_size = sizeof(call), .name = "callee" };
	struct jitdump_builder *builder = jitdump_begin();

	for (int depth = 0; depth < 1024; depth++) {
		call.parent = jitdump_inline(builder, &call);
		require(call.parent);
	}
	if (_i)
		require_equal(jitdump_inline(builder, &call), 0);
	require_equal(jitdump_commit(builder, &plain), _i ? -E2BIG : 0);
	ck_assert_str_eq(only_load().name, "plain");
}
END_TEST

START_TEST(unwind_data_is_mapped_only_over_slack)
{
	struct jitdump_builder *builder = jitdump_begin();
	struct jitdump_code code = plain;

	require_equal(jitdump_slack(builder), 0);
	jitdump_cfi(builder, 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
	require(jitdump_slack(builder) > 0);
	code.slack = _i ? jitdump_slack(builder) : 8;
	require_equal(jitdump_commit(builder, &code), 0);
	require_equal(only_load().mapped_size != 0, _i);
	require(only_load().mapped_size <= code.slack);
}
END_TEST

START_TEST(a_null_builder_is_accepted)
{
	struct jitdump_inlinee call = { .struct_size = sizeof(call), .name = "callee" };

	jitdump_op(NULL, 0, 0, "nop");
	jitdump_line(NULL, 0, 0, "a.js", 1, 1);
	jitdump_cfi(NULL, 0, JITDUMP_REG_RA, JITDUMP_CFI_NONE, 0, 0);
	jitdump_eh_frame(NULL, text, sizeof(text), 0);
	jitdump_discard(NULL);
	require_equal(jitdump_inline(NULL, &call), 0);
	require_equal(jitdump_slack(NULL), 0);
	require_equal(jitdump_commit(NULL, &plain), 0);
	ck_assert_str_eq(only_load().name, "plain");
}
END_TEST

START_TEST(discarded_rows_reach_no_later_blob)
{
	struct jitdump_builder *builder = jitdump_begin();

	jitdump_line(builder, 8, 0, "discarded.js", 1, 1);
	jitdump_discard(builder);
	commit_numbered_range(0, 1);
	require_numbered_files(getpid(), ENDS_EXACTLY, 1);
}
END_TEST

START_TEST(a_shorter_struct_ends_in_defaults)
{
	struct jitdump_code code = plain;

	code.struct_size = offsetof(struct jitdump_code, tier);
	code.tier = "Unseen";
	require_equal(jitdump_commit(NULL, &code), 0);
	ck_assert_str_eq(only_load().name, "plain");
}
END_TEST

START_TEST(the_tail_of_a_longer_struct_is_ignored)
{
	struct {
		struct jitdump_code code;
		char future[64];
	} longer = { plain, "not zero" };

	longer.code.struct_size = sizeof(longer);
	longer.code.tier = "IC";
	require_equal(jitdump_commit(NULL, &longer.code), 0);
	ck_assert_str_eq(only_load().name, "IC: plain");
}
END_TEST

static const struct {
	const char *name, *in_map; /* NULL: anything that the oracle accepts */
} names[] = {
	{ NULL, "<anonymous>" },
	{ "", "<anonymous>" },
	{ "f", "f  " },
	{ "fn", "fn " },
	{ "caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80" },
	{ "one\n1000 10 two\r\n", NULL },
	{ "\n", NULL },
	{ "\xff\xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82", NULL },
};

START_TEST(any_name_makes_one_map_line)
{
	require_equal(jitdump_add(text, 64, names[_i].name), 0);
	require(*only_load().name);
	if (names[_i].in_map)
		ck_assert_str_eq(see_map(getpid(), ENDS_EXACTLY).lines[0].name, names[_i].in_map);
}
END_TEST

START_TEST(a_long_name_is_cut_between_characters)
{
	static char name[65536 + 8];

	memset(name, 'x', _i);
	for (int i = 0; i < 65536; i++)
		name[_i + i] = "\xf0\x9f\x98\x80"[i % 4];
	require_equal(jitdump_add(text, 64, name), 0);

	const char *symbol = only_load().name;
	size_t length = strlen(symbol);

	require(labs((long)length - 3 - 16384) < 4);
	ck_assert_str_eq(symbol + length - 3, "...");
	require(!memcmp(symbol, name, length - 3));
}
END_TEST

#define require_errno_kept(call, result) \
	(errno = EDOM, require_equal(call, result), require_equal(errno, EDOM))

START_TEST(errno_is_preserved)
{
	require_errno_kept(commit_numbered(0), 0);
	require_errno_kept(jitdump_add((void *)16, 16, "unreadable"), -EFAULT);
	require_errno_kept(jitdump_configure("dir=/dev/null/missing"), -ENOTDIR);
	require_errno_kept(jitdump_configure("bogus"), -EINVAL);
	require_errno_kept(jitdump_configure(here("ir,fast")), 0);
	require_errno_kept(jitdump_move(numbered_code(0), text), 0);
	require_errno_kept(jitdump_remove(text, 64), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_checked_fixture(tests, switch_on, NULL);
	tcase_add_test(tests, bad_ranges_record_nothing);
	tcase_add_loop_test(tests, unreadable_code_keeps_its_name, 0, 2);
	tcase_add_test(tests, bytes_stand_in_for_unreadable_code);
	tcase_add_test(tests, a_move_names_the_load_and_takes_its_tables);
	tcase_add_test(tests, a_removal_is_noted_and_forgotten);
	tcase_add_test(tests, the_rest_of_an_overlapped_blob_keeps_its_name);
	tcase_add_test(tests, rows_are_sorted_and_the_last_at_an_offset_wins);
	tcase_add_loop_test(tests, a_bad_table_is_dropped_and_the_name_kept, 0, 5);
	tcase_add_loop_test(tests, calls_nest_1024_deep, 0, 2);
	tcase_add_loop_test(tests, unwind_data_is_mapped_only_over_slack, 0, 2);
	tcase_add_test(tests, a_null_builder_is_accepted);
	tcase_add_test(tests, discarded_rows_reach_no_later_blob);
	tcase_add_test(tests, a_shorter_struct_ends_in_defaults);
	tcase_add_test(tests, the_tail_of_a_longer_struct_is_ignored);
	tcase_add_loop_test(tests, any_name_makes_one_map_line, 0, LENGTH_OF(names));
	tcase_add_loop_test(tests, a_long_name_is_cut_between_characters, 0, 4);
	tcase_add_test(tests, errno_is_preserved);
}
