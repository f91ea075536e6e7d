/* Whole sections and unwind records: which FDE counts where, and what bad input does. */
#include "cfi_text.h"
#include "host.h"

#include "format/dwarf.h"

#include <link.h>

#define ARCH (&jd_arch_x86_64)
#define EH_CIE "00 00 00 00 01 7a 52 00 01 78 10 01 1b 0c 07 08 90 01"
#define DEBUG_CIE "ff ff ff ff 04 00 08 00 01 78 10 0c 07 08 90 01"
#define REAL_SIZE 4096

static struct jd_buffer eh, debug;
static uint64_t eh_address = 0x8000;
static int allocations_left = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names */
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
	return allocations_left-- ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
	return allocations_left-- ? __real_realloc(old, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static size_t begin_entry(struct jd_buffer *out)
{
	jd_put_u32(out, 0);
	return out->size;
}

static void end_entry(struct jd_buffer *out, size_t body, const char *hex)
{
	put_hex_bytes(out, hex);
	jd_patch_u32(out, body - 4, out->size - body);
}

static void eh_fde(uint64_t start, uint32_t size, const char *codes)
{
	if (!eh.size)
		end_entry(&eh, begin_entry(&eh), EH_CIE);

	size_t body = begin_entry(&eh);

	jd_put_u32(&eh, body);
	jd_put_u32(&eh, start - (eh_address + eh.size));
	jd_put_u32(&eh, size);
	jd_put_u8(&eh, 0);
	end_entry(&eh, body, codes);
}

static void debug_fde(uint64_t start, uint64_t size, const char *codes)
{
	if (!debug.size)
		end_entry(&debug, begin_entry(&debug), DEBUG_CIE);

	size_t body = begin_entry(&debug);

	jd_put_u32(&debug, 0);
	jd_put_u64(&debug, start);
	jd_put_u64(&debug, size);
	end_entry(&debug, body, codes);
}

static struct jd_unwind_table *summarise(const struct jd_cfi_log *log)
{
	struct jd_frame_section sections[] = { { jd_buffer_span(&eh), eh_address, false },
					       { jd_buffer_span(&debug), 0, true } };

	return jd_summarise_sections(ARCH, sections, JD_COUNT(sections), log);
}

static void expect(const char *rows)
{
	ck_assert_str_eq(table_text(ARCH, summarise(NULL)), rows);
}

START_TEST(unsorted_fdes_are_sorted_and_merged)
{
	expect("");
	eh_fde(0x301000, 0x10, "0e 10");
	eh_fde(0x1010, 0x10, "");
	eh_fde(0x1000, 0x10, "");
	eh_fde(0x1030, 0x10, "");
	expect("1000: sp+8; 1020: -; 1030: sp+8; 1040: -; 301000: sp+16; 301010: -");
}
END_TEST

START_TEST(an_fde_ends_where_the_next_starts)
{
	eh_fde(0x1008, 0x10, "0e 10");
	eh_fde(0x1008, 0x20, "0e 18");
	eh_fde(0x1000, 0x10, "4c 0e 20");
	eh_fde(0x1004, 0, "");
	expect("1000: sp+8; 1008: sp+16; 1018: -");
}
END_TEST

START_TEST(a_later_section_fills_gaps)
{
	eh_fde(0x1010, 0x10, "");
	debug_fde(0x1000, 0x30, "0e 10 58 0e 18");
	expect("1000: sp+16; 1010: sp+8; 1020: sp+24; 1030: -");
}
END_TEST

START_TEST(discarded_and_stray_fdes_are_left_out)
{
	debug_fde(0, 0x2000, "");
	debug_fde(UINT64_MAX, 0x10, "");
	debug_fde(0x10, 0x10, "");
	debug_fde(0x500000000, 0x10, "");
	debug_fde(0x500000020, UINT64_MAX, "");
	debug_fde(0x900000000, 0x10, "");
	expect("500000000: sp+8; 500000010: - (3 damaged)");
}
END_TEST

START_TEST(set_loc_in_both_encodings)
{
	/* The operand lies at 0x8028. */
	eh_fde(0x8100, 0x10, "01 dc 00 00 00 0e 10");
	debug_fde(0x9000, 0x10, "01 04 90 00 00 00 00 00 00 0e 18 01 02 90 00 00 00 00 00 00");
	expect("8100: sp+8; 8104: sp+16; 8110: -; 9000: sp+8; 9004: - (1 damaged)");
}
END_TEST

START_TEST(signal_frames_are_marked)
{
	end_entry(&eh, begin_entry(&eh), "00 00 00 00 01 7a 52 53 00 01 78 10 01 1b 0c 07 08");
	eh_fde(0x1000, 0x10, "90 01");
	expect("1000: sp+8 signal; 1010: -");
}
END_TEST

START_TEST(lookups_apply_the_bias)
{
	eh_fde(0x1000, 0x10, "44 0e 10");

	struct jd_unwind_table *table = summarise(NULL);

	for (uint64_t pc = 0xff0; pc < 0x1020; pc++) {
		const struct jd_rule_set *rules = jd_unwind_find(table, 0x7000, 0x7000 + pc);

		require_equal(rules ? rules->cfa.offset : 0, pc < 0x1000 || pc >= 0x1010 ? 0
							     : pc < 0x1004               ? 8
											 : 16);
	}
	require(!jd_unwind_find(table, 0, 0x100001000));
	free(table);
}
END_TEST

static void keep_note(void *context, uint64_t address, const char *problem)
{
	jd_put_hex(context, address);
	jd_put_u8(context, ' ');
	jd_put(context, problem, 11);
	jd_put_u8(context, ';');
}

START_TEST(problems_are_counted_and_logged)
{
	struct jd_buffer notes = { 0 };

	eh_fde(0x1000, 0x10, "42 0d 30 42 0d 07 42 17");

	struct jd_unwind_table *table = summarise(&(struct jd_cfi_log){ keep_note, &notes });

	jd_put_u8(&notes, 0);
	ck_assert_str_eq((char *)notes.data, "1006 an unknown ;1002 the CFA nee;");
	require_equal(table->unknown_rows, 1);
	require_equal(table->damaged_entries, 1);
	free(table);
	jd_buffer_deinit(&notes);
}
END_TEST

static void expect_record(uint32_t code_size, const char *rows)
{
	struct jd_unwind_table *table =
		jd_summarise_unwind_record(ARCH, jd_buffer_span(&eh), code_size, NULL);

	ck_assert_str_eq(table_text(ARCH, table), rows);
}

START_TEST(an_unwind_record_gives_the_fde_of_its_code)
{
	eh_address = jd_eh_frame_distance(0x1c);
	expect_record(0x1c, "");
	eh_fde(0x500, 0x40, "0e 10");
	expect_record(0x1c, "0: sp+16; 1c: -");
	eh_fde(0x600, 0x40, "");
	expect_record(0x1c, "");
	eh_fde(0x700, 0x1c, "0e 18");
	expect_record(0x1c, "0: sp+24; 1c: -");
	eh_fde(0x800, 0x1c, "");
	expect_record(0x1c, "");
	eh_fde(0, 0x18, "0e 20");
	expect_record(0x1c, "0: sp+32; 18: -");
}
END_TEST

START_TEST(a_huge_shared_cie_is_not_run)
{
	size_t body = begin_entry(&eh);

	put_hex_bytes(&eh, EH_CIE);
	jd_put_zeros(&eh, 4 << 20);
	end_entry(&eh, body, "");
	for (uint64_t i = 1; i <= 100000; i++)
		eh_fde(16 * i, 16, "");
	expect(" (100000 damaged)");
}
END_TEST

START_TEST(any_allocation_may_fail)
{
	struct jd_unwind_table *table = NULL;
	int failures = 0;

	for (uint64_t i = 100; i; i--) {
		eh_fde(0x100 * i, 0x10, "41 0e 10 41 0f 05 77 28 06 23 08");
		debug_fde(0x100 * i, 0x20, "");
	}
	for (; !table; failures += !table) {
		allocations_left = failures;
		table = summarise(NULL);
		require((allocations_left < 0) == !table);
	}
	allocations_left = -1;
	require(failures > 10);
	require_equal(table->row_count, 500);
	require_equal(table->term_count, 4);
	free(table);
}
END_TEST

/* The second word of .eh_frame_hdr leads to .eh_frame. */
static int copy_libc_frames(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	for (int i = 0; strstr(object->dlpi_name, "/libc.so") && i < object->dlpi_phnum; i++) {
		const uint8_t *header =
			(const uint8_t *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);

		if (object->dlpi_phdr[i].p_type != PT_GNU_EH_FRAME)
			continue;
		require_equal(header[1], JD_PE_PCREL | JD_PE_SDATA4);
		memcpy(context, header + 4 + ((const int32_t *)header)[1], REAL_SIZE);
		return 1;
	}
	return 0;
}

/* table_text() checks the order of rows and every index. */
START_TEST(corrupt_cfi_gives_a_sound_table)
{
	static uint8_t real[REAL_SIZE];
	unsigned seed = _i;
	size_t rows = 0, damaged = 0;

	require(dl_iterate_phdr(copy_libc_frames, real));
	for (int round = 0; round < 200; round++) {
		size_t size = REAL_SIZE - rand_r(&seed) % 64;
		uint8_t *bytes = malloc(size);
		const struct jd_arch *arch = round % 2 ? &jd_arch_aarch64 : ARCH;
		struct jd_frame_section sections[] = { { { bytes, size }, 1 << 30, false },
						       { { bytes, size }, 1 << 29, round % 3 } };

		memcpy(bytes, real, size);
		for (int left = 1 << round % 8; left; left--)
			bytes[rand_r(&seed) % size] = rand_r(&seed) >> (left % 2 ? 0 : 26);

		struct jd_unwind_table *table = jd_summarise_sections(arch, sections, 2, NULL);

		require(table && table->row_count < 2 * size);
		rows += table->row_count;
		damaged += table->damaged_entries;
		table_text(arch, table);
		table_text(arch, jd_summarise_unwind_record(arch, sections[0].bytes, round, NULL));
		free(bytes);
	}
	require(rows > 1000 && damaged > 100);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, unsorted_fdes_are_sorted_and_merged);
	tcase_add_test(tests, an_fde_ends_where_the_next_starts);
	tcase_add_test(tests, a_later_section_fills_gaps);
	tcase_add_test(tests, discarded_and_stray_fdes_are_left_out);
	tcase_add_test(tests, set_loc_in_both_encodings);
	tcase_add_test(tests, signal_frames_are_marked);
	tcase_add_test(tests, lookups_apply_the_bias);
	tcase_add_test(tests, problems_are_counted_and_logged);
	tcase_add_test(tests, an_unwind_record_gives_the_fde_of_its_code);
	tcase_add_test(tests, a_huge_shared_cie_is_not_run);
	tcase_add_test(tests, any_allocation_may_fail);
	tcase_add_loop_test(tests, corrupt_cfi_gives_a_sound_table, 0, 5);
}
