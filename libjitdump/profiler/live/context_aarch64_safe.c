/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#ifdef __aarch64__
#include <ucontext.h>

struct jd_registers jd_registers_of(const void *ucontext)
{
	const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;

	return (struct jd_registers){ saved->pc, saved->sp, saved->regs[29], saved->regs[30] };
}
#endif
