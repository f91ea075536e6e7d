#include "analysis/code/code.h"
#include "suite.h"

#define STRINGS "callee\0other.js\0add"
enum { CALLEE = 1, OTHER_FILE = 8, ADD = 17, SIZE = 32 };

static struct jd_buffer block_with(uint32_t parent, uint32_t frame)
{
	const struct jd_inlinee_row inlinees[] = { { .name = CALLEE, .file = OTHER_FILE },
						   { .name = CALLEE, .parent = parent } };
	const struct jd_line_row lines[] = { { .offset = 4, .line = 1 },
					     { .offset = 4, .line = 2 },
					     { 8, 3, 7, frame, OTHER_FILE },
					     { .offset = SIZE, .line = 4 } };
	const struct jd_op_row ops[] = { { 0, 5, ADD }, { 16, 6, 0 } };
	struct jd_buffer block = { 0 };

	jd_put_block_start(&block);
	jd_put_function(&block, &(struct jd_function){ "f", "Ion", "f.js", 1, 2, 3 });
	jd_put_section(&block, JD_SECTION_STRINGS,
		       (struct jd_span){ (const uint8_t *)STRINGS, sizeof(STRINGS) });
	jd_put_inlinees(&block, inlinees, JD_COUNT(inlinees));
	jd_put_lines(&block, lines, JD_COUNT(lines));
	jd_put_ops(&block, ops, JD_COUNT(ops));
	return block;
}

static struct jd_code *code_with(uint32_t parent, uint32_t frame)
{
	struct jd_buffer block = block_with(parent, frame);
	struct jd_code *code = jd_code_create(jd_buffer_span(&block), SIZE);

	memset(block.data, 0, block.size);
	jd_buffer_deinit(&block);
	return code;
}

START_TEST(a_row_holds_up_to_the_next_or_the_end)
{
	struct jd_code *code = code_with(1, 2);

	ck_assert(!code->is_damaged);
	ck_assert_uint_eq(code->line_count, 2);
	ck_assert_ptr_null(jd_code_line_at(code, 3));
	ck_assert_uint_eq(jd_code_line_at(code, 4)->line, 2);
	ck_assert_str_eq(jd_code_line_at(code, 7)->file, "f.js");
	ck_assert_str_eq(jd_code_line_at(code, SIZE - 1)->file, "other.js");
	ck_assert_ptr_null(jd_code_line_at(code, SIZE));
	ck_assert_str_eq(jd_code_op_at(code, 15)->text, "add");
	ck_assert_uint_eq(jd_code_op_at(code, 16)->bytecode_offset, 6);
	ck_assert_ptr_null(jd_code_op_at(code, SIZE));
	ck_assert_uint_eq(code->inlinees[1].depth, 2);
	ck_assert_str_eq(code->inlinees[1].file, "f.js");
	free(code);
}
END_TEST

START_TEST(a_table_that_makes_no_sense_is_left_out)
{
	struct jd_code *own_parent = code_with(2, 0), *no_such_frame = code_with(1, 3);

	ck_assert(own_parent->is_damaged && no_such_frame->is_damaged);
	ck_assert_uint_eq(own_parent->inlinee_count, 0);
	ck_assert_uint_eq(own_parent->line_count, 2);
	ck_assert_uint_eq(no_such_frame->line_count, 0);
	ck_assert_uint_eq(no_such_frame->op_count, 2);
	free(own_parent);
	free(no_such_frame);
}
END_TEST

START_TEST(any_damage_keeps_the_promises)
{
	struct jd_buffer block = block_with(1, 2);

	for (size_t i = 0; i < block.size * 8; i++) {
		block.data[i / 8] ^= 1 << i % 8;

		struct jd_code *code = jd_code_create(jd_buffer_span(&block), SIZE);

		ck_assert(!code == (i / 8 <= strlen(JD_BLOCK_MAGIC)));
		for (uint32_t row = 0; code && row < code->line_count; row++) {
			ck_assert(jd_code_line_at(code, code->lines[row].offset) ==
				  &code->lines[row]);
			ck_assert_uint_le(code->lines[row].frame, code->inlinee_count);
		}
		free(code);
		block.data[i / 8] ^= 1 << i % 8;
	}
	jd_buffer_deinit(&block);
}
END_TEST

START_TEST(tables_built_from_rows_come_back_from_their_block)
{
	struct jd_code *built =
		jd_code_allocate(&(struct jd_function){ "f", "Ion", "f.js", 1, 2, 3 }, SIZE,
				 (struct jd_row_counts){ .inlinees = 1, .lines = 4, .ops = 1 });
	struct jd_buffer block = { 0 };

	ck_assert(!jd_code_add_inlinee(built, (struct jd_code_inlinee){ .parent = 1 }));
	ck_assert(jd_code_add_inlinee(
		built, (struct jd_code_inlinee){ "g", "g.js", "f.js", .call_line = 6 }));
	ck_assert(jd_code_add_line(built, (struct jd_code_line){ 0, 5, 0, 0, "f.js" }));
	ck_assert(jd_code_add_line(built, (struct jd_code_line){ 8, 7, 0, 0, "" }));
	ck_assert(jd_code_add_line(built, (struct jd_code_line){ 8, 9, 4, 1, "g.js" }));
	ck_assert(!jd_code_add_line(built, (struct jd_code_line){ 4, 1, 0, 0, "" }));
	ck_assert(!jd_code_add_line(built, (struct jd_code_line){ 12, 1, 0, 2, "" }));
	ck_assert(jd_code_add_line(built, (struct jd_code_line){ SIZE, 1, 0, 0, "" }));
	ck_assert(jd_code_add_op(built, (struct jd_code_op){ 4, 11, "add" }));
	jd_put_code(&block, built);

	struct jd_code *code = jd_code_create(jd_buffer_span(&block), SIZE);

	ck_assert(!code->is_damaged);
	ck_assert_str_eq(code->function.name, "f");
	ck_assert_uint_eq(code->line_count, 2);
	ck_assert_uint_eq(jd_code_line_at(code, 7)->line, 5);
	ck_assert_uint_eq(jd_code_line_at(code, 8)->line, 9);
	ck_assert_uint_eq(jd_code_line_at(code, 8)->frame, 1);
	ck_assert_str_eq(jd_code_line_at(code, 8)->file, "g.js");
	ck_assert_str_eq(code->inlinees[0].call_file, "f.js");
	ck_assert_uint_eq(code->inlinees[0].call_line, 6);
	ck_assert_str_eq(jd_code_op_at(code, 4)->text, "add");
	free(code);
	free(built);
	jd_buffer_deinit(&block);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, tables_built_from_rows_come_back_from_their_block);
	tcase_add_test(tests, a_row_holds_up_to_the_next_or_the_end);
	tcase_add_test(tests, a_table_that_makes_no_sense_is_left_out);
	tcase_add_test(tests, any_damage_keeps_the_promises);
}
