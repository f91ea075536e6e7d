#include "tiny_jit.h"

#include <errno.h>
#include <string.h>

#define SIZE 64

static char arena[4 * SIZE];
static struct jitdump_frame frames[4];

static int look_up(const void *pc, size_t count, char *text, size_t text_size)
{
	memset(frames, 0, sizeof(frames));
	frames[0].struct_size = sizeof(frames[0]);
	return jitdump_lookup(pc, frames, count, text, text_size);
}

/* From 8 its own line, from 16 and again from 48 two inlined calls deep, from 32 one. */
static void record_outer(const char *at)
{
	struct jitdump_builder *builder = jitdump_begin();
	struct jitdump_inlinee middle = { sizeof(middle),  "middle",   "middle.js",
					  .owner = 2,      .line = 20, .call_line = 12,
					  .call_column = 5 };
	struct jitdump_inlinee inner = { sizeof(inner), "inner",         .owner = 3,
					 .line = 30,    .call_line = 21, .call_column = 6 };
	struct jitdump_code code = { sizeof(code), at,         SIZE,       "outer",    "Ion",
				     "outer.js",   .owner = 1, .line = 10, .column = 2 };

	inner.parent = jitdump_inline(builder, &middle);

	uint32_t innermost = jitdump_inline(builder, &inner);

	jitdump_line(builder, 8, 0, NULL, 11, 4);
	jitdump_op(builder, 8, 0, "enter");
	for (uint32_t offset = 16; offset < SIZE; offset += 32) {
		jitdump_line(builder, offset, innermost, NULL, 31, 7);
		jitdump_op(builder, offset, 99, "add r1, r2");
	}
	jitdump_line(builder, 32, inner.parent, "macro.js", 22, 8);
	jitdump_op(builder, 40, JITDUMP_NO_BYTECODE, "spill");
	require_equal(jitdump_commit(builder, &code), 0);
}

static void set_up(void)
{
	require_equal(jitdump_profiler_enable(), 0);
	record_outer(arena);
}

static void require_frame(int index, struct jitdump_frame expected)
{
	const struct jitdump_frame *frame = &frames[index];

	ck_assert_uint_eq(frame->struct_size, sizeof(*frame));
	ck_assert_str_eq(frame->name, expected.name);
	ck_assert_str_eq(frame->tier, expected.tier);
	ck_assert_str_eq(frame->file, expected.file);
	ck_assert_str_eq(frame->op, expected.op);
	ck_assert_ptr_eq(frame->canonical, expected.canonical);
	ck_assert_uint_eq(frame->owner, expected.owner);
	ck_assert_uint_eq(frame->line, expected.line);
	ck_assert_uint_eq(frame->column, expected.column);
	ck_assert_uint_eq(frame->bytecode_offset, expected.bytecode_offset);
	ck_assert_uint_eq(frame->inline_depth, expected.inline_depth);
}

static void require_inlined_frames(const char *blob, int offset)
{
	const void *canonical = blob + 16;

	require_equal(look_up(blob + offset, 4, NULL, 0), 3);
	require_frame(0, (struct jitdump_frame){ 0, "inner", "Ion", "middle.js", "add r1, r2",
						 canonical, 3, 31, 7, 99, 2 });
	require_frame(1, (struct jitdump_frame){ 0, "middle", "Ion", "middle.js", "", canonical, 2,
						 21, 6, JITDUMP_NO_BYTECODE, 1 });
	require_frame(2, (struct jitdump_frame){ 0, "outer", "Ion", "outer.js", "", canonical, 1,
						 12, 5, JITDUMP_NO_BYTECODE, 0 });
	ck_assert_ptr_null(frames[3].name);
}

START_TEST(enabling_asks_for_every_table)
{
	require_equal(jitdump_enabled(), 0);
	require_equal(look_up(arena, 1, NULL, 0), 0);
	set_up();
	require_equal(jitdump_configure("off"), 0);
	require_equal(jitdump_enabled(),
		      JITDUMP_NAMES | JITDUMP_LINES | JITDUMP_OPS | JITDUMP_UNWIND);
	require_inlined_frames(arena, 16);
}
END_TEST

START_TEST(every_field_of_every_frame)
{
	set_up();
	require_equal(look_up(arena + 15, 4, NULL, 0), 1);
	require_frame(0, (struct jitdump_frame){ 0, "outer", "Ion", "outer.js", "enter", arena + 8,
						 1, 11, 4, 0, 0 });
	require_inlined_frames(arena, 31);
	require_equal(look_up(arena + 47, 4, NULL, 0), 2);
	require_frame(0, (struct jitdump_frame){ 0, "middle", "Ion", "macro.js", "spill",
						 arena + 40, 2, 22, 8, JITDUMP_NO_BYTECODE, 1 });
}
END_TEST

START_TEST(absent_fields_are_empty)
{
	set_up();
	require_equal(jitdump_add(arena + SIZE, 1, NULL), 0);
	require_equal(look_up(arena + SIZE, 4, NULL, 0), 1);
	require_frame(0, (struct jitdump_frame){ 0, "", "", "", "", arena + SIZE,
						 .bytecode_offset = JITDUMP_NO_BYTECODE });
	require_equal(look_up(arena + SIZE + 1, 4, NULL, 0), 0);
	require_equal(look_up(NULL, 4, NULL, 0), 0);
	require_equal(look_up((void *)UINTPTR_MAX, 4, NULL, 0), 0);
}
END_TEST

START_TEST(equal_frames_share_a_canonical_address)
{
	static const int of_each_eight[] = { 0, 8, 16, 16, 32, 40, 16, 16 };

	set_up();
	for (int offset = 0; offset < SIZE; offset++) {
		require(look_up(arena + offset, 1, NULL, 0) > 0);
		require_equal((const char *)frames[0].canonical - arena, of_each_eight[offset / 8]);
	}
}
END_TEST

START_TEST(a_short_array_still_gets_the_count)
{
	set_up();
	require_equal(jitdump_lookup(arena + 16, NULL, 0, NULL, 0), 3);
	require_equal(look_up(arena + 16, 2, NULL, 0), 3);
	ck_assert_str_eq(frames[1].name, "middle");
	ck_assert_ptr_null(frames[2].name);
}
END_TEST

START_TEST(copied_text_outlasts_the_code)
{
	char text[128];

	set_up();
	require_equal(look_up(arena + 16, 4, text, sizeof(text)), 3);
	require_equal(jitdump_remove(arena, SIZE), 0);
	require(frames[2].file >= text && frames[2].file < text + sizeof(text));
	ck_assert_str_eq(frames[0].op, "add r1, r2");
	ck_assert_str_eq(frames[2].file, "outer.js");
}
END_TEST

static bool is_prefix(const char *part, const char *whole)
{
	return !strncmp(part, whole, strlen(part));
}

START_TEST(text_is_cut_at_every_size)
{
	char text[128];

	set_up();
	for (size_t size = 0; size < sizeof(text); size++) {
		memset(text, '#', sizeof(text));
		require_equal(look_up(arena + 16, 4, text, size), 3);
		require(is_prefix(frames[0].name, "inner") &&
			is_prefix(frames[0].op, "add r1, r2"));
		require(is_prefix(frames[1].tier, "Ion") && is_prefix(frames[2].file, "outer.js"));
		require_equal(frames[2].line, 12);
		for (size_t i = size; i < sizeof(text); i++)
			require_equal(text[i], '#');
	}
}
END_TEST

START_TEST(older_and_newer_structs)
{
	struct {
		size_t struct_size;
		const char *name;
	} older[4] = { { .struct_size = sizeof(older[0]) } };
	struct {
		struct jitdump_frame known;
		uint64_t unknown;
	} newer[3] = { { .known.struct_size = sizeof(newer[0]) }, { .unknown = 7 } };

	set_up();
	require_equal(jitdump_lookup(arena + 16, (void *)older, 3, NULL, 0), 3);
	ck_assert_str_eq(older[2].name, "outer");
	require(!older[3].struct_size && !older[3].name);
	require_equal(jitdump_lookup(arena + 16, &newer[0].known, 3, NULL, 0), 3);
	ck_assert_str_eq(newer[2].known.name, "outer");
	require_equal(newer[1].unknown, 0);
	require_equal(jitdump_lookup(arena, &(struct jitdump_frame){ 0 }, 1, NULL, 0), -EINVAL);
	require_equal(jitdump_lookup(arena, NULL, 1, NULL, 0), -EINVAL);
}
END_TEST

static const int distances[] = { 2 * SIZE, SIZE, 8, -8, 0 };

START_TEST(a_move_takes_the_tables_along)
{
	const char *from = arena + SIZE, *to = from + distances[_i];

	require_equal(jitdump_profiler_enable(), 0);
	record_outer(from);
	require_equal(jitdump_move(from, to), 0);
	require_inlined_frames(to, 48);
	for (const char *pc = arena; pc < arena + sizeof(arena); pc++)
		require_equal(name_at(pc)[0] != '\0', pc >= to && pc < to + SIZE);
}
END_TEST

static void cut_holes(void)
{
	require_equal(jitdump_remove(arena, 4), 0);
	require_equal(jitdump_add(arena + 32, 8, "patch"), 0);
}

static void require_holes(void)
{
	ck_assert_str_eq(name_at(arena + 3), "");
	ck_assert_str_eq(name_at(arena + 4), "outer");
	ck_assert_str_eq(name_at(arena + 32), "patch");
	ck_assert_str_eq(name_at(arena + 39), "patch");
}

START_TEST(the_rest_of_a_blob_keeps_its_tables)
{
	set_up();
	cut_holes();
	require_holes();
	require_inlined_frames(arena, 31);
	ck_assert_str_eq(name_at(arena + 40), "middle");
	require_inlined_frames(arena, 63);
	require_equal(jitdump_remove(arena, sizeof(arena)), 0);
	for (int offset = 0; offset < SIZE; offset++)
		require_equal(look_up(arena + offset, 1, NULL, 0), 0);
}
END_TEST

START_TEST(tracked_code_is_replayed)
{
	require_equal(jitdump_add(arena + SIZE, SIZE, "untracked"), 0);
	require_equal(jitdump_configure("track"), 0);
	record_outer(arena + 2 * SIZE);
	require_equal(jitdump_move(arena + 2 * SIZE, arena), 0);
	require_equal(jitdump_profiler_enable(), 0);
	require_inlined_frames(arena, 16);
	ck_assert_str_eq(name_at(arena + SIZE), "");
	ck_assert_str_eq(name_at(arena + 2 * SIZE), "");
}
END_TEST

START_TEST(parts_of_tracked_code_keep_their_names)
{
	require_equal(jitdump_configure("track"), 0);
	record_outer(arena);
	cut_holes();
	require_equal(jitdump_profiler_enable(), 0);
	require_holes();
	for (int offset = 40; offset < SIZE; offset++) {
		int found = look_up(arena + offset, 4, NULL, 0);

		require(found > 0);
		ck_assert_str_eq(frames[found - 1].name, "outer");
	}
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_test(tests, enabling_asks_for_every_table);
	tcase_add_test(tests, every_field_of_every_frame);
	tcase_add_test(tests, absent_fields_are_empty);
	tcase_add_test(tests, equal_frames_share_a_canonical_address);
	tcase_add_test(tests, a_short_array_still_gets_the_count);
	tcase_add_test(tests, copied_text_outlasts_the_code);
	tcase_add_test(tests, text_is_cut_at_every_size);
	tcase_add_test(tests, older_and_newer_structs);
	tcase_add_loop_test(tests, a_move_takes_the_tables_along, 0, LENGTH_OF(distances));
	tcase_add_test(tests, the_rest_of_a_blob_keeps_its_tables);
	tcase_add_test(tests, tracked_code_is_replayed);
	tcase_add_test(tests, parts_of_tracked_code_keep_their_names);
}
