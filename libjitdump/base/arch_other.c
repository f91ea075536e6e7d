#include "base/arch.h"

#if JD_KNOWS_HOST_ARCH
uint16_t jd_host_elf_machine(void)
{
	return JD_HOST_ARCH->elf_machine;
}
#else
#include <elf.h>

const struct jd_arch jd_arch_other = { 0 };

/* The linker's name for our own ELF header. Up to e_machine, both classes are alike. */
extern const Elf32_Ehdr __ehdr_start __attribute__((weak, visibility("hidden")));

uint16_t jd_host_elf_machine(void)
{
	return &__ehdr_start ? __ehdr_start.e_machine : EM_NONE;
}

uint64_t jd_arch_timestamp(void)
{
	return 0;
}
#endif
