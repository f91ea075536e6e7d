/* Interpreted frames, in a walk of a stack that is made by hand. */
#include "tiny_jit.h"

#include <errno.h>
#include <string.h>

#define FIRST_POSITION 5000
#define HANDLE 0x1230

static char *code;
static struct jitdump_stack_frame frames[4] = { { .struct_size = sizeof(frames[0]) } };

static struct jitdump_interpreter layout(int32_t handle_offset)
{
	return (struct jitdump_interpreter){ sizeof(struct jitdump_interpreter), code, ROUTINE_SIZE,
					     handle_offset, .position_offset = -16 };
}

static void describe(const char *name)
{
	struct jitdump_builder *lines = jitdump_begin();
	struct jitdump_function function = {
		sizeof(function),     HANDLE,   name, "a.toy", .first_position = FIRST_POSITION,
		.position_count = 10, .line = 3
	};

	jitdump_line(lines, 0, 0, NULL, 4, 0);
	jitdump_line(lines, 6, 0, NULL, 9, 0);
	require_equal(jitdump_add_function(lines, &function), 0);
}

/* The profiler comes last, and so hears of these in a replay. */
static void set_up(void)
{
	static char unreadable_as_a_prologue[ROUTINE_SIZE];

	code = unreadable_as_a_prologue;
	require_equal(jitdump_configure("track"), 0);
	require_equal(jitdump_add(code, ROUTINE_SIZE, "Interpreter"), 0);

	struct jitdump_interpreter interpreter = layout(-8);

	require_equal(jitdump_add_interpreter(&interpreter), 0);
	describe("first");
	require_equal(jitdump_profiler_enable(), 0);
}

/* The name of the function that such a frame runs, or "". */
static const char *walk(uintptr_t handle, uintptr_t position)
{
	volatile uintptr_t stack[] = { position, handle, 0, 0 };
	struct jitdump_registers registers = { sizeof(registers), .pc = (uintptr_t)code + 16,
					       .sp = (uintptr_t)stack, .fp = (uintptr_t)&stack[2] };
	int count = jitdump_walk(&registers, frames, LENGTH_OF(frames));
	bool is_named = frames[0].kind == JITDUMP_KIND_INTERPRETED;

	require(count > is_named && frames[is_named].kind == JITDUMP_KIND_JIT);
	return is_named ? frames[0].name : "";
}

START_TEST(a_frame_has_its_function_and_line)
{
	ck_assert_str_eq(walk(HANDLE, FIRST_POSITION + 5), "first");
	ck_assert_str_eq(frames[0].file, "a.toy");
	require_equal(frames[0].handle, HANDLE);
	require_equal(frames[0].line, 4);
	walk(HANDLE, FIRST_POSITION + 6);
	require_equal(frames[0].line, 9);
}
END_TEST

START_TEST(a_frame_that_fits_no_function_has_no_name)
{
	ck_assert_str_eq(walk(0, FIRST_POSITION), "");
	ck_assert_str_eq(walk(HANDLE + 8, FIRST_POSITION), "");
	ck_assert_str_eq(walk(HANDLE, FIRST_POSITION - 1), "");
	ck_assert_str_eq(walk(HANDLE, FIRST_POSITION + 10), "");
}
END_TEST

START_TEST(the_latest_word_holds)
{
	struct jitdump_interpreter no_more = layout(0);

	describe("second");
	ck_assert_str_eq(walk(HANDLE, FIRST_POSITION), "second");
	require_equal(jitdump_remove_function(HANDLE), 0);
	ck_assert_str_eq(walk(HANDLE, FIRST_POSITION), "");
	describe("third");
	require_equal(jitdump_add_interpreter(&no_more), 0);
	ck_assert_str_eq(walk(HANDLE, FIRST_POSITION), "");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
	struct jitdump_interpreter empty = layout(-8);
	struct jitdump_function function = { .struct_size = sizeof(function) };

	empty.size = 0;
	errno = EDOM;
	require_equal(jitdump_add_interpreter(&empty), -EINVAL);
	require_equal(jitdump_add_interpreter(NULL), -EINVAL);
	require_equal(jitdump_add_function(jitdump_begin(), &function), -EINVAL);
	require_equal(jitdump_add_function(NULL, NULL), -EINVAL);
	require_equal(jitdump_event(NULL, NULL, NULL), 0);
	require_equal(errno, EDOM);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, a_frame_has_its_function_and_line);
	tcase_add_test(tests, a_frame_that_fits_no_function_has_no_name);
	tcase_add_test(tests, the_latest_word_holds);
	tcase_add_test(tests, bad_arguments_are_refused);
}
