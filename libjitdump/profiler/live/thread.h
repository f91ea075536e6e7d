/* What the profiler keeps per thread, and how it reads this process's memory without faulting. */
#ifndef JD_LIVE_THREAD_H
#define JD_LIVE_THREAD_H

#include "analysis/unwind/unwinder.h"
#include "include/jitdump_profiler.h"

struct jd_thread {
	const struct jitdump_label *volatile label;
	/* The part of its own stack that is known to be mapped, and a page below it that is not. */
	uintptr_t stack_low, stack_high, stack_floor;
	volatile uint32_t scope; /* the sampler's */
};

/* Initial-exec, since the other models may allocate at the first access. */
extern _Thread_local struct jd_thread jd_this_thread __attribute__((tls_model("initial-exec")));

/* Above all of the first thread's frames. Set before any walk. */
extern uintptr_t jd_first_stack_top;

/* For good, once a seccomp filter may kill for perf_event_open() or process_vm_readv(). */
extern _Atomic bool jd_is_sandboxed;

/* Reads the calling thread's stack directly, and anything else through the kernel. */
struct jd_live_memory {
	struct jd_memory memory;
	uint8_t copy[256];
};

/* All are async-signal-safe, and may change errno. */
void jd_live_memory_init(struct jd_live_memory *live, uint64_t sp);
bool jd_read_safely(uint64_t address, size_t size, void *out);

/* Where the label stands on the stack, and the next one out. NULL for one that has been
 * overwritten. */
const struct jitdump_label *jd_checked_label(const struct jitdump_label *label);
enum { JD_LABEL_OUTER, JD_LABEL_STACK, JD_LABEL_CHECK };

/* One file per architecture. */
struct jd_registers jd_registers_of(const void *ucontext, uint64_t others[JD_GENERAL_REGISTERS]);
__attribute__((visibility("hidden"))) void
jd_call_on_stack(void *first, void *second, void (*function)(void *, void *), void *top);

#endif
