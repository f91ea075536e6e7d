#include "base/arch.h"

#include <elf.h>

const struct jd_arch jd_arch_aarch64 = {
	.elf_machine = EM_AARCH64,
	.sp = 31,
	.fp = 29,
	.ra = 30,
	.has_link_register = true,
	.preserved_count = 10,
	.preserved = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28 },
};

#ifdef __aarch64__
uint64_t jd_arch_timestamp(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}
#endif
