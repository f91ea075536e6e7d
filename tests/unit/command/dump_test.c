/* One story, written with each fault in turn, must read as it does when written cleanly. */
#include "format/records.h"
#include "host.h"
#include "readers/dumps/source.h"

#include <stdio.h>
#include <unistd.h>

#define SCRIPT "/a/long/enough/path/w.js"
#define INLINED_SCRIPT "/a/long/enough/path/other.js"
#define CODE_SIZE 0x100
#define BLOBS 3
#define TIME UINT64_C(5000000000)
#define NO_REPAIR REPAIR_COUNT

/* Each fault, with the one repair that it must be counted as. */
#define FAULTS(X)                                    \
	X(CLEAN, NO_REPAIR)                          \
	X(SWAPPED, NO_REPAIR)                        \
	X(SAME_FILE_MARKER, NO_REPAIR)               \
	X(V8_WITH_RIGHT_LINES, NO_REPAIR)            \
	X(TABLE_WITH_NO_ADDRESS, NO_REPAIR)          \
	X(LONG_HEADER, REPAIR_HEADER_SIZE)           \
	X(ZERO_HEADER_SIZE, REPAIR_HEADER_SIZE)      \
	X(VERSION_2, REPAIR_HEADER_VERSION)          \
	X(ODD_FLAGS, REPAIR_HEADER_FLAGS)            \
	X(EARLY_CLOSE, REPAIR_AFTER_CLOSE)           \
	X(CUT_TAIL, REPAIR_CUT_TAIL)                 \
	X(ZERO_TAIL, REPAIR_ZERO_TAIL)               \
	X(NOISE, REPAIR_JUNK)                        \
	X(ZERO_GAP, REPAIR_JUNK)                     \
	X(CUT_IN_THE_MIDDLE, REPAIR_JUNK)            \
	X(UNKNOWN_RECORD, REPAIR_UNKNOWN_RECORD)     \
	X(PADDED_AFTER, REPAIR_PADDED_LOAD)          \
	X(PADDED_BEFORE, REPAIR_PADDED_LOAD)         \
	X(REPEATED, REPAIR_REPEATED_RECORD)          \
	X(LATE_RECORD, REPAIR_TIME_ORDER)            \
	X(ONE_INDEX, REPAIR_REUSED_INDEX)            \
	X(EMPTY_LOAD, REPAIR_EMPTY_CODE)             \
	X(TABLES_FIRST, REPAIR_TABLE_ORDER)          \
	X(TABLES_LAST, REPAIR_TABLE_ORDER)           \
	X(TABLE_AFTER_LOAD, REPAIR_TABLE_ORDER)      \
	X(WRONG_OLD_ADDRESS, REPAIR_MOVE_BY_INDEX)   \
	X(SHIFTED, REPAIR_LINE_SHIFT)                \
	X(OVERWRITTEN_FILES, REPAIR_FILE_NAME)       \
	X(OVERWRITTEN_THEN_MARKER, REPAIR_FILE_NAME) \
	X(UNSORTED, REPAIR_LINE_ORDER)               \
	X(EARLY_ENTRY, REPAIR_LINE_OUTSIDE)          \
	X(UNWIND_HEADER_FIRST, REPAIR_UNWIND_ORDER)
#define AS_FAULT(fault, repair) fault,
#define AS_REPAIR(fault, repair) repair,

static enum { FAULTS(AS_FAULT) } fault;
static const enum repair expected_repairs[] = { FAULTS(AS_REPAIR) };
static struct jd_buffer out;

static void put32(uint32_t value)
{
	jd_put_u32(&out, fault == SWAPPED ? __builtin_bswap32(value) : value);
}

static void put64(uint64_t value)
{
	jd_put_u64(&out, fault == SWAPPED ? __builtin_bswap64(value) : value);
}

static size_t begin(uint32_t id, uint64_t time)
{
	put32(id);
	put32(0);
	put64(TIME + time);
	return out.size - sizeof(struct jd_record_header);
}

static void end(size_t start)
{
	uint32_t size = out.size - start;

	jd_patch_u32(&out, start + 4, fault == SWAPPED ? __builtin_bswap32(size) : size);
}

static uint64_t address_of(int blob)
{
	return UINT64_C(0x7f0000001000) + 0x1000 * blob;
}

static void put_header(void)
{
	out.size = 0;
	put32(JD_DUMP_MAGIC);
	put32(fault == VERSION_2 ? 2 : 1);
	put32(fault == LONG_HEADER ? 48 : fault == ZERO_HEADER_SIZE ? 0 : 40);
	put32(62);
	put32(fault == V8_WITH_RIGHT_LINES ? 0xdeadbeef : 0);
	put32(77);
	put64(TIME);
	put64(fault == ODD_FLAGS ? 6 : 0);
	jd_put_zeros(&out, fault == LONG_HEADER ? 8 : 0);
}

static void put_entry(uint64_t address, uint32_t line, const char *file)
{
	static const char junk[16] = "K\x10\x02\0\0\0\0\0\t^M\xe8\0\0\0";

	put64(address + (fault == SHIFTED ? 0x40 : 0));
	put32(line);
	put32(1);
	jd_put_string(&out, file);
	if ((fault == OVERWRITTEN_FILES || fault == OVERWRITTEN_THEN_MARKER) && file[1])
		memcpy(out.data + out.size - strlen(file) - 1, junk, sizeof(junk));
}

/* The table of blob 1 starts at 0x40, which alone would look shifted. */
static void put_table(int blob)
{
	size_t start = begin(JD_RECORD_DEBUG, 10 * blob);
	uint64_t address = address_of(blob);

	put64(fault == TABLE_WITH_NO_ADDRESS ? 0 : address);
	put64(3);
	if (fault == UNSORTED)
		put_entry(address + 0xf0, 30, INLINED_SCRIPT);
	put_entry(address + (blob == 1 ? 0x40 : fault == EARLY_ENTRY ? -50 : 0), 10 + blob, SCRIPT);
	put_entry(address + 0x80, 20,
		  fault == SAME_FILE_MARKER || fault == OVERWRITTEN_THEN_MARKER ? "\xff" : SCRIPT);
	if (fault != UNSORTED)
		put_entry(address + 0xf0, 30, INLINED_SCRIPT);
	jd_put_zeros(&out, blob);
	end(start);
}

/* Only blob 0 has frames; the others have V8's dummy. */
static void put_unwind(int blob)
{
	static const uint8_t header[20] = { 1, 0x1b, 3, 0x3b };
	size_t start = begin(JD_RECORD_UNWIND, 10 * blob);

	put64(sizeof(header) + (blob ? 0 : 16));
	put64(sizeof(header));
	put64(0);
	if (fault == UNWIND_HEADER_FIRST)
		jd_put(&out, header, sizeof(header));
	if (!blob) {
		put32(12);
		put32(0);
		jd_put(&out, "\1zR\0\1\x78\x10", 8);
	}
	if (fault != UNWIND_HEADER_FIRST)
		jd_put(&out, header, sizeof(header));
	end(start);
}

static void put_load(int blob, uint64_t size)
{
	static const char *const symbols[BLOBS] = { "JS:*f " SCRIPT ":1:2", "JS:^g " SCRIPT ":3:4",
						    "JS:~h " INLINED_SCRIPT ":5:6" };
	size_t start = begin(JD_RECORD_LOAD, 10 * blob);

	put32(77);
	put32(78);
	put64(address_of(blob));
	put64(address_of(blob));
	put64(size);
	put64(fault == ONE_INDEX ? 0 : blob);
	jd_put_string(&out, symbols[blob]);
	jd_put_zeros(&out, fault == PADDED_BEFORE ? 5 : 0);
	for (uint64_t i = 0; i < size; i++)
		jd_put_u8(&out, 0x90 + blob + i % 7);
	jd_put_zeros(&out, fault == PADDED_AFTER ? 5 : 0);
	end(start);
}

static void put_move(void)
{
	size_t start = begin(JD_RECORD_MOVE, 15);

	put32(77);
	put32(78);
	put64(address_of(9));
	put64(address_of(fault == WRONG_OLD_ADDRESS ? 8 : 0));
	put64(address_of(9));
	put64(CODE_SIZE);
	put64(0);
	end(start);
}

static void put_blob(int blob)
{
	if (fault != TABLES_FIRST && fault != TABLES_LAST && fault != TABLE_AFTER_LOAD)
		put_table(blob);
	put_unwind(blob);
	put_load(blob, CODE_SIZE);
	if (fault == TABLE_AFTER_LOAD)
		put_table(blob);
}

static void put_interruption(void)
{
	if (fault == EARLY_CLOSE || fault == UNKNOWN_RECORD)
		end(begin(fault == EARLY_CLOSE ? JD_RECORD_CLOSE : 99, 15));
	for (uint32_t i = 0, noise = 1; fault == NOISE && i < 300001; i++)
		jd_put_u8(&out, (noise = noise * 1103515245 + 12345) >> 24);
	jd_put_zeros(&out, fault == ZERO_GAP ? 1001 : 0);
	if (fault == CUT_IN_THE_MIDDLE) {
		put_load(2, CODE_SIZE);
		out.size -= 100;
	}
	if (fault == EMPTY_LOAD)
		put_load(2, 0);
	if (fault == REPEATED) {
		put_blob(0);
		put_blob(1);
		put_move();
	}
}

static void put_story(void)
{
	put_header();
	for (int blob = 0; fault == TABLES_FIRST && blob < BLOBS; blob++)
		put_table(blob);
	put_blob(0);
	put_blob(1);
	if (fault != LATE_RECORD)
		put_move();
	put_interruption();
	put_blob(2);
	if (fault == LATE_RECORD)
		put_move();
	for (int blob = 0; fault == TABLES_LAST && blob < BLOBS; blob++)
		put_table(blob);
	if (fault == CUT_TAIL) {
		put_load(0, CODE_SIZE);
		out.size--;
	}
	jd_put_zeros(&out, fault == ZERO_TAIL ? 5000 : 0);
}

static struct source *open_written(void)
{
	FILE *file = fopen("dump", "w");

	require(file && fwrite(out.data, out.size, 1, file) == 1 && fclose(file) == 0);
	return source_open_dump("dump");
}

static char *describe(struct source *source)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	FOR_EACH(event, source->events) {
		fprintf(stream, "%d at %d: %x+%x from %x", event->kind, (int)(event->time - TIME),
			(uint32_t)event->address, (uint32_t)event->size, (uint32_t)event->from);
		if (event->kind == CODE_LOAD || event->kind == CODE_MOVE) {
			const struct blob *blob = source_blob(source, event->load);
			const struct jd_code *code = blob->code;

			require(blob->bytes.size == code->size);
			fprintf(stream, " %s %x..%x frames %zu", code->function.name,
				blob->bytes.data[0], blob->bytes.data[code->size - 1],
				blob->eh_frame.size);
			for (uint32_t i = 0; i < code->line_count; i++)
				fprintf(stream, " %x=%s:%u", code->lines[i].offset,
					code->lines[i].file, code->lines[i].line);
		}
		fputc('\n', stream);
	}
	fclose(stream);
	return text;
}

#define LATER_LINES " 80=" SCRIPT ":20 f0=" INLINED_SCRIPT ":30\n"

START_TEST(a_fault_changes_nothing_and_is_counted)
{
	fault = _i;
	put_story();

	struct source *source = open_written();
	char *text = describe(source);

	ck_assert_str_eq(
		text, "0 at 0: 1000+100 from 0 f 90..93 frames 16 0=" SCRIPT ":10" LATER_LINES
		      "0 at 10: 2000+100 from 0 g 91..94 frames 0 40=" SCRIPT ":11" LATER_LINES
		      "1 at 15: a000+100 from 1000 f 90..93 frames 16 0=" SCRIPT ":10" LATER_LINES
		      "0 at 20: 3000+100 from 0 h 92..95 frames 0 0=" SCRIPT ":12" LATER_LINES);
	ck_assert(source->pid == 77 && source->elf_machine == 62 && source->load_count == BLOBS);
	for (enum repair repair = 0; repair < REPAIR_COUNT; repair++)
		ck_assert_msg(!!source->repairs[repair] == (repair == expected_repairs[_i]), "%s",
			      repair_description(repair));
	free(text);
	source_close(source);
}
END_TEST

START_TEST(bytes_repeated_from_any_offset_change_nothing)
{
	put_story();

	struct source *source = open_written();
	char *clean = describe(source);

	source_close(source);
	for (size_t from = sizeof(struct jd_dump_header);; from++) {
		put_header();
		put_blob(0);
		put_blob(1);
		put_move();
		if (from >= out.size)
			break;
		require(jd_buffer_reserve(&out, out.size));
		jd_put(&out, out.data + from, out.size - from);
		put_blob(2);
		source = open_written();

		char *text = describe(source);

		ck_assert_msg(!strcmp(text, clean), "from %zu: %s", from, text);
		free(text);
		source_close(source);
	}
	free(clean);
}
END_TEST

START_TEST(one_bad_byte_loses_at_most_its_own_blob)
{
	for (size_t i = sizeof(struct jd_dump_header); put_story(), i < out.size; i++) {
		out.data[i] ^= 0x81;

		struct source *source = open_written();

		ck_assert_msg(source->load_count >= BLOBS - 1, "offset %zu", i);
		free(describe(source));
		source_close(source);
	}
}
END_TEST

static void put_note(uint64_t time, enum jd_section tag, uint64_t number)
{
	size_t start = begin(JD_RECORD_DEBUG, time);

	put64(address_of(0));
	put64(0);
	jd_put_block_start(&out);
	jd_put_number_section(&out, tag, number);
	end(start);
}

START_TEST(our_block_overrides_the_symbol_and_the_entries)
{
	struct jd_function function = { "*f", "", "a: b", 7, 8, 9 };
	struct jd_buffer storage = { 0 };

	put_header();
	put_table(0);
	jd_put_block_start(&out);
	jd_put_function(&out, &function);
	jd_put_lines(&out, &(struct jd_line_row){ .line = 99 }, 1);
	end(sizeof(struct jd_dump_header));
	put_load(0, CODE_SIZE);
	put_note(1, JD_SECTION_REMOVAL, 0x20);
	put_note(2, JD_SECTION_STOP, 0x1c);

	struct source *source = open_written();
	char *text = describe(source);

	ck_assert_str_eq(text, "0 at 0: 1000+100 from 0 *f 90..93 frames 0 0=a: b:99\n"
			       "2 at 1: 1000+20 from 0\n"
			       "3 at 2: 1000+1c from 0\n");
	source_function(source, 0, &function, &storage);
	ck_assert(!function.tier[0] && function.line == 7 && function.column == 8);
	ck_assert_str_eq(function.name, "*f");
	ck_assert_str_eq(function.file, "a: b");
	ck_assert_uint_eq(source->events.items[1].pid, 77);
	jd_buffer_deinit(&storage);
	free(text);
	source_close(source);
}
END_TEST

START_TEST(a_dump_that_changes_leaves_names_and_one_warning)
{
	put_story();

	struct source *source = open_written();

	capture_stderr();
	ck_assert_int_eq(truncate("dump", 100), 0);
	ck_assert_str_eq(source_blob(source, 0)->code->function.name, "f");
	ck_assert_uint_eq(source_blob(source, 1)->bytes.size, 0);
	ck_assert_ptr_nonnull(strstr(require_messages(1), "has changed"));
	source_close(source);
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, a_fault_changes_nothing_and_is_counted, 0,
			    LENGTH_OF(expected_repairs));
	tcase_add_test(tests, bytes_repeated_from_any_offset_change_nothing);
	tcase_add_test(tests, one_bad_byte_loses_at_most_its_own_blob);
	tcase_add_test(tests, our_block_overrides_the_symbol_and_the_entries);
	tcase_add_test(tests, a_dump_that_changes_leaves_names_and_one_warning);
}
