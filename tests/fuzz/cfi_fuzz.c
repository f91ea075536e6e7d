/* Call frame information, in each container and for each machine: summarised, then unwound. */
#include "fuzz.h"

#include "analysis/unwind/summariser.h"

#define CODE_SIZE 4096

static void summarise_and_unwind(const struct jd_arch *arch, struct jd_span bytes)
{
	struct jd_frame_section sections[] = { { bytes, CODE_SIZE, false }, { bytes, 0, true } };
	struct jd_cfi_program program = { 1, -8, arch->ra, .instructions = bytes };

	exercise_unwind_table(arch, jd_summarise_sections(arch, sections, JD_COUNT(sections), NULL),
			      bytes);
	exercise_unwind_table(arch, jd_summarise_unwind_record(arch, bytes, CODE_SIZE, NULL),
			      bytes);
	exercise_unwind_table(arch, jd_summarise_program(arch, &program, CODE_SIZE, NULL), bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	summarise_and_unwind(&jd_arch_x86_64, (struct jd_span){ data, size });
	summarise_and_unwind(&jd_arch_aarch64, (struct jd_span){ data, size });
	return 0;
}
