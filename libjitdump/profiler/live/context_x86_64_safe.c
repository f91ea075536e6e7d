/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#ifdef __x86_64__
#include <ucontext.h>

struct jd_registers jd_registers_of(const void *ucontext)
{
	const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;

	return (struct jd_registers){ saved[REG_RIP], saved[REG_RSP], saved[REG_RBP], 0 };
}
#endif
