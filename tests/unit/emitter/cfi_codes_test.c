/* Each DW_CFA code and each form of expression, in a function of 0x20000 bytes. */
#include "cfi_text.h"
#include "host.h"

#define END "; 20000: -"
#define FOUR(codes) codes " " codes " " codes " " codes

struct example {
	const char *codes, *rows;
};

static const struct example x86_64[] = {
	{ "", "0: sp+8" END },
	{ "00 2e 10 41 83 02 41 c3", "0: sp+8; 1: sp+8 r3=[cfa-16]; 2: sp+8" END },
	{ "41 0e 10 86 02 43 0d 06 44 0c 07 08 c6",
	  "0: sp+8; 1: sp+16 fp=[cfa-16]; 4: fp+16 fp=[cfa-16]; 8: sp+8" END },
	{ "02 80 0e 10 03 00 01 0e 18 04 00 00 01 00 0e 20",
	  "0: sp+8; 80: sp+16; 180: sp+24; 10180: sp+32" END },
	{ "0e 10 40 0e 18 04 ff ff ff ff 0e 20", "0: sp+24" END },
	{ "12 06 7e 41 13 7c", "0: fp+16; 1: fp+32" END },
	{ "05 06 03 41 11 06 7f 41 2f 06 02",
	  "0: sp+8 fp=[cfa-24]; 1: sp+8 fp=[cfa+8]; 2: sp+8 fp=[cfa+16]" END },
	{ "14 07 01 15 06 7e", "0: sp+8 sp=cfa-8 fp=cfa+16" END },
	{ "07 10 41 06 10", "0: sp+8 ra=undefined; 1: sp+8" END },
	{ "86 02 41 08 06 08 07", "0: sp+8 fp=[cfa-16]; 1: sp+8 sp=sp+0" END },
	{ "09 07 06 09 10 05", "0: sp+8 ra=r5+0 sp=fp+0" END },
	{ "08 10", "0: sp+8 ra=?" END },
	{ "0c 0a 20 41 0d 07", "0: r10+32; 1: sp+32" END },
	{ "0c 30 20 41 0d 07", "0: ?; 1: sp+32" END },
	{ "0e 80 80 80 80 08 86 ff ff ff ff ff ff ff ff 7f", "0: ? fp=?" END },
	{ "0a 0e 10 86 02 0a 0e 18 41 0b 41 0b",
	  "0: sp+24 fp=[cfa-16]; 1: sp+16 fp=[cfa-16]; 2: sp+8" END },
	/* A PLT, a signal frame, a realigned stack, and two of OpenSSL's. */
	{ "0f 0b 77 08 80 00 3f 1a 3b 2a 33 24 22", "0: (+ sp+8 << >= & pc+0 15 11 3)" END },
	{ "0f 04 77 a0 01 06 10 10 03 77 a8 01", "0: [sp+160] ra=[sp+168]" END },
	{ "10 06 02 76 00 0f 03 76 78 06", "0: [fp-8] fp=[fp+0]" END },
	{ "0f 05 77 28 06 23 08 41 0e 10 41 0d 07", "0: (+ load sp+40 8); 2: sp+16" END },
	{ "0f 0a 77 08 79 00 38 1e 22 06 23 08", "0: (+ load + sp+8 * r9+0 8 8)" END },
	/* The emitter's. */
	{ "16 06 03 11 70 22 10 10 02 76 08 16 07 02 76 10",
	  "0: sp+8 ra=[fp+8] sp=fp+16 fp=cfa-16" END },
	{ "10 06 08 38 1c 0d e0 ff ff ff 1a", "0: sp+8 fp=(load & cfa-8 -32)" END },
	{ "10 06 00", "0: sp+8 fp=[cfa+0]" END },
	{ "16 06 0c 08 ff 22 09 ff 22 0a 00 80 22 96 96", "0: sp+8 fp=cfa+33022" END },
	{ "16 06 0d 0b 00 80 22 0c 01 00 00 00 22 10 02 22", "0: sp+8 fp=cfa-32765" END },
	{ "16 06 0a 0f fe ff ff ff ff ff ff ff 22", "0: sp+8 fp=cfa-2" END },
	{ "16 06 0a 0e 00 00 00 00 01 00 00 00 22", "0: sp+8 fp=?" END },
	{ "0f 08 77 01 0c ff ff ff 7f 22", "0: (+ sp+1 2147483647)" END },
	{ "0f 07 38 92 07 08 22 94 08", "0: [sp+16]" END },
	{ "0f 06 38 77 00 1c 32 1e", "0: (* - 8 sp+0 2)" END },
	{ "0f 08 77 00 31 25 32 21 33 2c", "0: (>= 3 | >> sp+0 1 2)" END },
	{ "0f 0b 77 00 76 00 14 15 01 12 13 16 1c", "0: (- fp+0 sp+0)" END },
	/* A short load, a branch, too few values, too many, too many terms, and a cut operand. */
	{ "0f 04 77 00 94 04", "0: ?" END },
	{ "0f 05 77 00 2f fd ff", "0: ?" END },
	{ "0f 00 16 06 01 22 16 07 02 13 13", "0: ? sp=? fp=?" END },
	{ "16 06 10 " FOUR(FOUR("12")), "0: sp+8 fp=?" END },
	{ "16 06 10 " FOUR(FOUR("06")), "0: sp+8 fp=?" END },
	{ "0f 01 77", "0: ?" END },
	/* Damage keeps the rows before it. */
	{ "44 17", "0: sp+8; 4: - (1 damaged)" },
	{ "44 0b", "0: sp+8; 4: - (1 damaged)" },
	{ "44 0e", "0: sp+8; 4: - (1 damaged)" },
	{ "44 2d", "0: sp+8; 4: - (1 damaged)" },
	{ "44 0f 7f 00", "0: sp+8; 4: - (1 damaged)" },
	{ "44 01 08 00 00 00", "0: sp+8; 4: - (1 damaged)" },
	{ "44 " FOUR(FOUR(FOUR("0a"))), "0: sp+8; 4: - (1 damaged)" },
};

static const struct example aarch64[] = {
	{ "41 0e 20 9d 04 9e 03 42 de dd 0e 00",
	  "0: sp+0; 4: sp+32 ra=[cfa-24] fp=[cfa-32]; c: sp+0" END },
	{ "41 2d 41 0a 2d 41 0b 41 2c",
	  "0: sp+0; 4: sp+0 signed; 8: sp+0; c: sp+0 signed; 10: sp+0" END },
	{ "16 22 01 31", "0: sp+0 signed" END },
	{ "0c 1d 10 09 1e 0f 09 1d 1e", "0: fp+16 ra=r15+0 fp=lr+0" END },
	{ "0f 03 92 20 04", "0: pc+4" END },
	/* A frame whose size depends on that of SVE vectors. */
	{ "0f 08 8f 00 92 2e 00 38 1e 22", "0: ?" END },
};

static void check_example(const struct jd_arch *arch, const struct example *example)
{
	struct jd_buffer initial = { 0 }, codes = { 0 };

	put_hex_bytes(&initial, arch->has_link_register ? "0c 1f 00" : "0c 07 08 90 01");
	put_hex_bytes(&codes, example->codes);

	struct jd_cfi_program program = { .code_alignment = arch->has_link_register ? 4 : 1,
					  .data_alignment = -8,
					  .return_column = arch->ra,
					  .initial = jd_buffer_span(&initial),
					  .instructions = jd_buffer_span(&codes) };
	const char *rows = table_text(arch, jd_summarise_program(arch, &program, 0x20000, NULL));

	ck_assert_str_eq(rows, example->rows);
	jd_buffer_deinit(&initial);
	jd_buffer_deinit(&codes);
}

START_TEST(x86_64_codes)
{
	check_example(&jd_arch_x86_64, &x86_64[_i]);
}
END_TEST

START_TEST(aarch64_codes)
{
	check_example(&jd_arch_aarch64, &aarch64[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, x86_64_codes, 0, LENGTH_OF(x86_64));
	tcase_add_loop_test(tests, aarch64_codes, 0, LENGTH_OF(aarch64));
}
