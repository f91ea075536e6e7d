/* What differs between machines. Recordings may come from either, so both are always known. */
#ifndef JD_BASE_ARCH_H
#define JD_BASE_ARCH_H

#include "base/base.h"

#define JD_MAX_PRESERVED 10

struct jd_arch {
	uint16_t elf_machine;
	uint8_t sp, fp, ra;     /* DWARF register numbers */
	uint8_t entry_cfa;      /* at a function's entry the CFA is sp + this */
	bool has_link_register; /* else the call pushes the return address */
	uint8_t preserved_count;
	uint8_t preserved[JD_MAX_PRESERVED]; /* the callee-saved registers, but for sp and fp */
};

extern const struct jd_arch jd_arch_x86_64, jd_arch_aarch64;

#if defined(__x86_64__)
#define JD_HOST_ARCH (&jd_arch_x86_64)
#elif defined(__aarch64__)
#define JD_HOST_ARCH (&jd_arch_aarch64)
#endif

/* On any other machine the emitter records no unwind rules, and there is no profiler. */
#ifdef JD_HOST_ARCH
#define JD_KNOWS_HOST_ARCH 1
#else
#define JD_KNOWS_HOST_ARCH 0
#define JD_HOST_ARCH (&jd_arch_other)
extern const struct jd_arch jd_arch_other;
#endif

uint16_t jd_host_elf_machine(void);

/* The counter that hardware traces use for their timestamps. */
uint64_t jd_arch_timestamp(void);

#endif
