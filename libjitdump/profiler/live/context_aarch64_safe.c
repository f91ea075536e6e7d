/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#ifdef __aarch64__
#include <ucontext.h>

struct jd_registers jd_registers_of(const void *ucontext, uint64_t others[JD_GENERAL_REGISTERS])
{
	const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;

	memcpy(others, saved->regs, sizeof(saved->regs));
	return (struct jd_registers){
		saved->pc,       saved->sp, saved->regs[29],
		saved->regs[30], others,    (1u << JD_COUNT(saved->regs)) - 1
	};
}
#endif
