#include "base/arch.h"

#include <elf.h>

const struct jd_arch jd_arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.sp = 7,
	.fp = 6,
	.ra = 16,
	.entry_cfa = 8,
	.preserved_count = 5,
	.preserved = { 3, 12, 13, 14, 15 },
};

#ifdef __x86_64__
uint64_t jd_arch_timestamp(void)
{
	return __builtin_ia32_rdtsc();
}
#endif
