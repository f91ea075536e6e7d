/* A clean dump and a clean map, spoilt in one way at a time, must give just that finding. */
#include "base/host.h"
#include "commands/check/check.h"
#include "format/block.h"
#include "format/records.h"
#include "host.h"

#include <stdio.h>
#include <unistd.h>

#define SCRIPT "/a/long/enough/path/w.js"
#define PID 77
#define TIME UINT64_C(5000000000)
#define CODE UINT64_C(0x7f0000001000)
#define CODE_SIZE 0x100
#define SPACING 0x1000
#define CLEAN FINDING_COUNT
#define IS(name) (fault == FINDING_##name)

static enum finding fault;
static struct jd_buffer out;

/* What can't be had without the fault, or CLEAN. */
static enum finding companion(void)
{
	if (IS(FALSE_TICKS))
		return FINDING_ARCH_TIMESTAMPS;
	return IS(MOVE_INDEX) || IS(MOVE_SIZE) || IS(MOVE_ORIGIN) ? FINDING_MOVE : CLEAN;
}

static size_t begin(const void *record, size_t size)
{
	jd_put(&out, record, size);
	return out.size - size;
}

static void end(size_t start)
{
	jd_patch_u32(&out, start + offsetof(struct jd_record_header, size), out.size - start);
}

static void put_header(void)
{
	struct jd_dump_header header = {
		.magic = JD_DUMP_MAGIC,
		.version = IS(HEADER_VERSION) ? 2 : 1,
		.size = IS(HEADER_SIZE) ? 0 : sizeof(header),
		.pid = PID,
		.timestamp = IS(HEADER_CLOCK) ? 1000 * TIME : TIME,
		.flags = IS(HEADER_FLAGS) ? 2 : IS(ARCH_TIMESTAMPS) || IS(FALSE_TICKS),
	};

	jd_put(&out, &header, sizeof(header));
}

static void put_entry(uint64_t address, uint32_t line, const char *file)
{
	static const char junk[16] = "K\x10\x02\0\0\0\0\0\t^M\xe8\0\0\0";
	struct jd_debug_entry entry = { address + (IS(LINE_SHIFT) ? 0x40 : 0), line, 1 };

	jd_put(&out, &entry, sizeof(entry));
	jd_put_string(&out, file);
	if (IS(SOURCE_JUNK))
		memcpy(out.data + out.size - strlen(file) - 1, junk, sizeof(junk));
}

static void put_table(uint64_t address)
{
	struct jd_debug_record record = { { JD_RECORD_DEBUG, 0, TIME },
					  address + (IS(TABLE_MISPLACED) ? 9 * SPACING : 0),
					  IS(TABLE_DAMAGED) ? 5 : 4 };
	size_t start = begin(&record, sizeof(record));
	uint64_t base = IS(LINES_ELSEWHERE) ? 0 : address;

	put_entry(base + (IS(LINES_START_LATE) ? 4 : 0) - (IS(LINES_OUTSIDE) ? 4 : 0), 1, SCRIPT);
	put_entry(base + 0x20, IS(LINE_ZERO) ? 0 : 2, IS(SOURCE_MARKER) ? "\xff" : SCRIPT);
	put_entry(base + (IS(LINES_UNSORTED) ? 0x10 : 0x30), 3, SCRIPT);
	put_entry(base + CODE_SIZE - IS(LINES_UNCLOSED), 3, SCRIPT);
	if (IS(BLOCK_DAMAGED))
		jd_put_text(&out, JD_BLOCK_MAGIC "\x01\x04\x7f");
	end(start);
}

static void put_unwind(void)
{
	struct jd_cfi_program program = { .code_alignment = 1, .data_alignment = -8 };
	struct jd_buffer data = { 0 };

	jd_put_eh_frame(&data, &program, CODE_SIZE + (IS(UNWIND_POINTERS) ? 8 : 0));

	size_t hdr = data.size - JD_EH_FRAME_HDR_SIZE, frames = IS(UNWIND_DUMMY) ? 0 : hdr;
	uint64_t size = frames + IS(UNWIND_SIZE) + JD_EH_FRAME_HDR_SIZE;
	struct jd_unwind_record record = { { JD_RECORD_UNWIND, 0, TIME },
					   size,
					   JD_EH_FRAME_HDR_SIZE,
					   IS(UNWIND_UNMAPPED) ? 0 : size };
	size_t start = begin(&record, sizeof(record));

	data.data[hdr] += IS(UNWIND_DAMAGED);
	if (IS(UNWIND_ORDER))
		jd_put(&out, data.data + hdr, JD_EH_FRAME_HDR_SIZE);
	jd_put(&out, data.data, frames);
	jd_put_zeros(&out, IS(UNWIND_SIZE));
	if (!IS(UNWIND_ORDER))
		jd_put(&out, data.data + hdr, JD_EH_FRAME_HDR_SIZE);
	end(start);
	jd_buffer_deinit(&data);
}

static uint64_t time_of(int blob)
{
	if (IS(TIME_MISSING))
		return 0;
	if (IS(WALL_CLOCK))
		return UINT64_C(1700000000000000000) + blob;
	if (IS(FALSE_TICKS))
		return jd_clock_ns(CLOCK_MONOTONIC);
	return TIME + (IS(TIME_ORDER) ? 9 - blob : blob);
}

static void put_load(int blob, uint64_t address)
{
	struct jd_load_record record = {
		.header = { JD_RECORD_LOAD, 0, time_of(blob) },
		.pid = PID + IS(FOREIGN_PID),
		.vma = address,
		.address = address,
		.size = IS(EMPTY_CODE) ? 0 : CODE_SIZE,
		.index = IS(INDEX_REUSED) ? 0 : (uint64_t)blob << (IS(INDEX_WIDE) ? 32 : 0),
	};
	size_t start = begin(&record, sizeof(record));
	const char *symbol = blob ? "JS:*f " SCRIPT ":1:2" : "JS:^g " SCRIPT ":3:4";

	jd_put_string(&out, IS(NAME_MISSING) ? "" : IS(NAME_NOT_TEXT) ? "a\nb" : symbol);
	jd_put_zeros(&out, IS(PADDING_BEFORE_CODE) ? 5 : 0);
	for (uint64_t i = 0; i < record.size; i++)
		jd_put_u8(&out, IS(ZERO_CODE) && blob
					? 0
					: 0x90 + i % 7 + (IS(IDENTICAL_CODE) ? 0 : blob));
	jd_put_zeros(&out, IS(PADDING_AFTER_CODE) ? 5 : 0);
	end(start);
}

static void put_blob(int blob, uint64_t address)
{
	put_table(address);
	if (IS(TABLE_UNUSED))
		put_table(address);
	put_unwind();
	if (IS(UNWIND_UNUSED))
		put_unwind();
	put_load(blob, address);
}

static void put_note(uint64_t address, enum jd_section tag, uint64_t number)
{
	struct jd_debug_record record = { { JD_RECORD_DEBUG, 0, TIME }, address, 0 };
	size_t start = begin(&record, sizeof(record));

	jd_put_block_start(&out);
	jd_put_number_section(&out, tag, number);
	end(start);
}

static void put_interruption(void)
{
	struct jd_record_header bare = { IS(EARLY_END) ? JD_RECORD_CLOSE : 99, 0, TIME };
	struct jd_move_record move = { .header = { JD_RECORD_MOVE, sizeof(move), TIME },
				       .pid = PID,
				       .from = IS(MOVE_ORIGIN) ? 0 : CODE,
				       .to = CODE - SPACING,
				       .size = IS(MOVE_SIZE) ? 0 : CODE_SIZE,
				       .index = IS(MOVE_INDEX) ? 5 : 0 };

	if (IS(EARLY_END) || IS(UNKNOWN_RECORD)) {
		size_t start = begin(&bare, sizeof(bare));

		jd_put_zeros(&out, IS(UNKNOWN_RECORD) ? 8 : 0);
		end(start);
	}
	if (IS(MOVE) || companion() == FINDING_MOVE)
		jd_put(&out, &move, sizeof(move));
	if (IS(JUNK))
		jd_put_text(&out, "these bytes are no record at all");
	if (IS(DUMP_STOPPED))
		put_note(0, JD_SECTION_STOP, ENOSPC);
}

static void put_dump(void)
{
	put_header();
	put_blob(0, CODE);
	put_interruption();
	put_blob(1, CODE + (IS(UNWIND_OVERLAP) ? CODE_SIZE + 16 : SPACING));
	jd_put_zeros(&out, IS(ZERO_TAIL) ? 4096 : 0);
	out.size -= IS(CUT_RECORD);
}

static struct verdict check_written(const char *path)
{
	FILE *file = fopen(path, "w");
	struct verdict verdict;

	ck_assert_ptr_nonnull(file);
	ck_assert_uint_eq(fwrite(out.data, 1, out.size, file), out.size);
	ck_assert_int_eq(fclose(file), 0);
	check_file(path, &verdict);
	unlink(path);
	return verdict;
}

static void require_only(struct verdict verdict, enum finding expected)
{
	ck_assert_pstr_eq(verdict.failure, NULL);
	for (enum finding i = 0; i < FINDING_COUNT; i++)
		ck_assert_msg(!!verdict.tallies[i].count == (i == expected || i == companion()),
			      "with %s, %s was found %d times",
			      expected == CLEAN ? "no fault" : rules[expected].name, rules[i].name,
			      (int)verdict.tallies[i].count);
	verdict_deinit(&verdict);
}

static const char *const faulty_maps[FINDING_COUNT] = {
	[FINDING_MAP_BAD_LINE] = "10 8 one\nnonsense\n",
	[FINDING_MAP_BYTE_ORDER_MARK] = "\357\273\27710 8 one\n",
	[FINDING_MAP_LINE_END] = "10 8 one\r\n",
	[FINDING_MAP_LAST_NEWLINE] = "10 8 one",
	[FINDING_MAP_BROKEN_NAME] = "10 8 JS:*one\ntwo w.js:1:2\n",
	[FINDING_MAP_SHORT_NAME] = "10 8 ab\n",
	[FINDING_MAP_INVALID_UTF8] = "10 8 one\xff\n",
	[FINDING_MAP_OVERLAP] = "10 8 one\n17 8 two\n",
	[FINDING_MAP_SPELLING] = "0x10 8 one\n",
	[FINDING_MAP_BLANK_LINE] = "10 8 one\n\n",
};

static struct verdict check_in_map_folder(void)
{
	char folder[] = "/tmp/perf-check.XXXXXX", path[64];

	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/jit-77.dump", folder);

	struct verdict verdict = check_written(path);

	rmdir(folder);
	return verdict;
}

START_TEST(each_fault_gives_its_finding_and_no_other)
{
	fault = _i;
	/* This one needs a file that grows as a process runs, and an end-to-end test has that. */
	if (IS(CLOCK_OFFSET))
		fault = CLEAN;
	if (fault != CLEAN && faulty_maps[fault]) {
		jd_put_text(&out, faulty_maps[fault]);
		require_only(check_written("perf-77.map"), fault);
		return;
	}

	const char *name = IS(FILE_NAME)  ? "jit77.dump"
			   : IS(FILE_PID) ? "jit-78.dump"
					  : "jit-77.dump";

	put_dump();
	require_only(IS(DUMP_FOLDER) ? check_in_map_folder() : check_written(name), fault);
}
END_TEST

START_TEST(maps_share_the_rules_on_names_and_sizes)
{
	static const struct {
		const char *name, *text;
		enum finding finding;
	} cases[] = {
		{ "perf-77.map", "10 8 f  \n18 8 neighbour\n", CLEAN },
		{ "perf-77.map", "", CLEAN },
		{ "jit-77.dump", "10 8 one\n", FINDING_FILE_NAME },
		{ "perf-77.map", "10 0 one\n", FINDING_EMPTY_CODE },
		{ "perf-77.map", "10 8 \033[2J\n", FINDING_NAME_NOT_TEXT },
	};

	fault = CLEAN;
	for (int i = 0; i < LENGTH_OF(cases); i++) {
		out.size = 0;
		jd_put_text(&out, cases[i].text);
		require_only(check_written(cases[i].name), cases[i].finding);
	}
}
END_TEST

START_TEST(unwind_data_may_cover_only_code_that_has_gone)
{
	fault = CLEAN;
	put_header();
	put_blob(0, CODE);
	if (_i)
		put_note(CODE, JD_SECTION_REMOVAL, CODE_SIZE);
	put_blob(1, CODE - CODE_SIZE);
	require_only(check_written("jit-77.dump"), _i ? CLEAN : FINDING_UNWIND_OVERLAP);
}
END_TEST

START_TEST(repeats_fold_into_a_count_at_the_first_offset)
{
	fault = FINDING_LINES_UNCLOSED;
	put_dump();

	struct verdict verdict = check_written("jit-77.dump");

	ck_assert_uint_eq(verdict.tallies[fault].count, 2);
	ck_assert_uint_eq(verdict.tallies[fault].offset, sizeof(struct jd_dump_header));
	ck_assert_str_eq(verdict.tallies[fault].symbol, "JS:^g " SCRIPT ":3:4");
	verdict_deinit(&verdict);
}
END_TEST

START_TEST(one_bad_byte_hides_at_most_one_function)
{
	fault = FINDING_MOVE;
	put_dump();
	for (size_t i = sizeof(struct jd_dump_header); i < out.size; i++) {
		out.data[i] ^= 0xff;

		struct verdict verdict = check_written("jit-77.dump");

		require(!verdict.failure && verdict.functions >= 1);
		verdict_deinit(&verdict);
		out.data[i] ^= 0xff;
	}
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, each_fault_gives_its_finding_and_no_other, 0, CLEAN + 1);
	tcase_add_test(tests, maps_share_the_rules_on_names_and_sizes);
	tcase_add_loop_test(tests, unwind_data_may_cover_only_code_that_has_gone, 0, 2);
	tcase_add_test(tests, repeats_fold_into_a_count_at_the_first_offset);
	tcase_add_test(tests, one_bad_byte_hides_at_most_one_function);
}
