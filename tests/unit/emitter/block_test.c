/* From the builder's calls to a block, and back to rows. */
#include "suite.h"

#include "emitter/builder.h"

#define CODE_SIZE 1000

static struct jitdump_builder *b;
static struct jd_block block;

static void begin(void)
{
	b = jd_builder_create();
}

static int finish(void)
{
	jd_put_block_start(&b->block);
	jd_put_function(&b->block, &(struct jd_function){ "f", "Ion", "f.js", 3, 4, UINT64_MAX });

	int error = jd_builder_put_tables(b, CODE_SIZE);

	ck_assert_int_eq(jd_block_open(jd_buffer_span(&b->block), &block), 0);
	ck_assert_str_eq(block.function.name, "f");
	return error;
}

static uint32_t add_inlinee(const char *name, const char *file, uint32_t parent)
{
	return jitdump_inline(b,
			      &(struct jitdump_inlinee){ sizeof(struct jitdump_inlinee), name, file,
							 77, 10, parent, 20, 30, "macro.js" });
}

static void assert_line(struct jd_cursor *rows, struct jd_line_row *row, uint32_t offset,
			uint32_t frame, const char *file, uint32_t line)
{
	ck_assert(jd_next_line(rows, row));
	ck_assert_uint_eq(row->offset, offset);
	ck_assert_uint_eq(row->frame, frame);
	ck_assert_str_eq(jd_block_file(&block, row->file), file);
	ck_assert_uint_eq(row->line, line);
}

START_TEST(the_bytes_are_those_of_the_manual)
{
	static const char expected[] = "JDXT\x01"
				       "\x01\x0a"
				       "f\0Ion\0\0\x03\x00\x00"
				       "\x04\x06\x00\x05\x01\x10\x7f\x00";
	struct jd_buffer bytes = { 0 };

	jd_put_block_start(&bytes);
	jd_put_function(&bytes, &(struct jd_function){ "f", "Ion", "", 3, 0, 0 });
	jd_put_lines(&bytes, (struct jd_line_row[]){ { 0, 5, 1, 0, 0 }, { 8, 4, 0, 0, 0 } }, 2);
	ck_assert_uint_eq(bytes.size, sizeof(expected) - 1);
	ck_assert_mem_eq(bytes.data, expected, bytes.size);
	jd_buffer_deinit(&bytes);
}
END_TEST

START_TEST(lines_are_sorted_and_take_their_frames_file)
{
	uint32_t inner = add_inlinee("inner", NULL, add_inlinee("outer", "g.js", 0));

	jitdump_line(b, 900, 0, "h.js", UINT32_MAX, 0);
	jitdump_line(b, 950, 0, "", 6, 0);
	jitdump_line(b, 8, 0, NULL, 99, 0);
	jitdump_line(b, CODE_SIZE, 0, NULL, 98, 0);
	jitdump_line(b, 0, 0, NULL, 5, 0);
	jitdump_line(b, 8, inner, NULL, 2, 0);
	ck_assert_int_eq(finish(), 0);
	ck_assert_uint_eq(block.function.owner, UINT64_MAX);

	struct jd_cursor rows = jd_block_rows(&block, JD_SECTION_LINES);
	struct jd_line_row row = { 0 };
	struct jd_inlinee_row inlinee;

	assert_line(&rows, &row, 0, 0, "f.js", 5);
	assert_line(&rows, &row, 8, 2, "g.js", 2);
	assert_line(&rows, &row, 900, 0, "h.js", UINT32_MAX);
	assert_line(&rows, &row, 950, 0, "", 6);
	ck_assert(!jd_next_line(&rows, &row) && !rows.failed);
	rows = jd_block_rows(&block, JD_SECTION_INLINEES);
	ck_assert(jd_next_inlinee(&rows, &inlinee) && jd_next_inlinee(&rows, &inlinee));
	ck_assert_str_eq(jd_block_string(&block, inlinee.name), "inner");
	ck_assert(inlinee.parent == 1 && inlinee.owner == 77 && inlinee.line == 10);
	ck_assert_str_eq(jd_block_string(&block, inlinee.call_file), "macro.js");
	ck_assert(inlinee.call_line == 20 && inlinee.call_column == 30);
}
END_TEST

START_TEST(ops_share_their_text)
{
	struct jd_op_row row = { 0 };

	for (uint32_t i = 0; i < CODE_SIZE; i++)
		jitdump_op(b, i, i % 2 ? i : JITDUMP_NO_BYTECODE, i % 2 ? "add" : "mul");
	ck_assert_int_eq(finish(), 0);
	ck_assert_uint_eq(block.sections[JD_SECTION_STRINGS].size, 8);

	struct jd_cursor rows = jd_block_rows(&block, JD_SECTION_OPS);

	for (uint32_t i = 0; i < CODE_SIZE; i++) {
		ck_assert(jd_next_op(&rows, &row) && row.offset == i);
		ck_assert_uint_eq(row.bytecode_offset, i % 2 ? i : JITDUMP_NO_BYTECODE);
		ck_assert_str_eq(jd_block_string(&block, row.text), i % 2 ? "add" : "mul");
	}
}
END_TEST

START_TEST(only_the_bad_table_is_dropped)
{
	static const enum jd_section bad[] = { JD_SECTION_LINES, JD_SECTION_LINES, JD_SECTION_OPS,
					       JD_SECTION_UNWIND, JD_SECTION_UNWIND };

	jitdump_line(b, _i == 0 ? CODE_SIZE + 1 : 0, 0, NULL, 1, 0);
	jitdump_line(b, 4, _i == 1, NULL, 1, 0);
	jitdump_op(b, _i == 2 ? CODE_SIZE + 1 : 0, 0, "nop");
	jitdump_cfi(b, 1, JITDUMP_REG_CFA, _i == 3 ? 9 : JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
	if (_i == 4)
		jitdump_eh_frame(b, "not an FDE", 10, 0);
	ck_assert_int_eq(finish(), -EINVAL);
	for (enum jd_section tag = JD_SECTION_LINES; tag <= JD_SECTION_UNWIND; tag++)
		ck_assert_int_eq(jd_block_has(&block, tag), tag != bad[_i]);
}
END_TEST

START_TEST(inlining_has_a_limit)
{
	uint32_t frame = 0;

	for (int depth = 0; depth < JD_MAX_INLINE_DEPTH; depth++)
		frame = add_inlinee("g", NULL, frame);
	ck_assert_uint_eq(frame, JD_MAX_INLINE_DEPTH);
	ck_assert_uint_eq(add_inlinee("g", NULL, frame), 0);
	ck_assert_int_eq(finish(), -E2BIG);
}
END_TEST

START_TEST(rules_survive_the_way_through_an_fde)
{
	struct jd_cfi_program program;
	struct jd_buffer frames = { 0 };
	struct jd_fde fde;
	size_t offset = 0;

	ck_assert_uint_eq(jitdump_slack(b), 0);
	jitdump_cfi(b, 400, JITDUMP_REG_CFA, JITDUMP_CFI_ENTRY, 0, 0);
	jitdump_cfi(b, 1, JITDUMP_REG_FP, JITDUMP_CFI_AT, JITDUMP_REG_CFA, -16);

	size_t slack = jitdump_slack(b);

	ck_assert_int_eq(finish(), 0);
	ck_assert(jd_block_unwind(&block, &program));
	jd_put_eh_frame(&frames, &program, CODE_SIZE + 1);
	ck_assert_uint_eq(slack, 7 + frames.size);

	struct jd_frame_section section = { jd_buffer_span(&frames), 0x5000 + CODE_SIZE + 8,
					    false };

	ck_assert_int_eq(jd_read_frame_entry(&section, &offset, &fde), JD_FRAME_CIE);
	ck_assert_int_eq(jd_read_frame_entry(&section, &offset, &fde), JD_FRAME_FDE);
	ck_assert(fde.start == 0x5000 && fde.size == CODE_SIZE + 1);
	ck_assert_mem_eq(fde.program.instructions.data, program.instructions.data,
			 program.instructions.size);
	ck_assert_int_eq(jd_read_frame_entry(&section, &offset, &fde), JD_FRAME_END);
	jd_buffer_deinit(&frames);
}
END_TEST

static int open_text(const char *bytes, size_t size)
{
	return jd_block_open((struct jd_span){ (const uint8_t *)bytes, size }, &block);
}

START_TEST(unknown_sections_are_skipped_and_damage_is_refused)
{
	ck_assert_int_eq(open_text("JDXT\x01\x63\x01x\x07\x01\x05\0junk", 16), 0);
	ck_assert(jd_block_has(&block, JD_SECTION_REMOVAL));
	ck_assert_int_eq(open_text("\0\0\0\0\0\0", 6), -ENOENT);
	ck_assert_int_eq(open_text("JDXT\x02", 5), -ENOTSUP);
	ck_assert_int_eq(open_text("JDXT\x01\x04\x09\x00", 8), -EINVAL);
	ck_assert_int_eq(open_text("JDXT\x01\x02\x01x", 8), -EINVAL);
}
END_TEST

static void discard(void)
{
	jitdump_discard(b);
}

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, begin, discard);
	tcase_add_test(tests, the_bytes_are_those_of_the_manual);
	tcase_add_test(tests, lines_are_sorted_and_take_their_frames_file);
	tcase_add_test(tests, ops_share_their_text);
	tcase_add_loop_test(tests, only_the_bad_table_is_dropped, 0, 5);
	tcase_add_test(tests, inlining_has_a_limit);
	tcase_add_test(tests, rules_survive_the_way_through_an_fde);
	tcase_add_test(tests, unknown_sections_are_skipped_and_damage_is_refused);
}
