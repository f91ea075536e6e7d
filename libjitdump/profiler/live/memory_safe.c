/* Runs in signal handlers. */
#include "profiler/live/thread.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <stdatomic.h>

/* The smallest page of either machine. */
#define PAGE 4096
#define LARGEST_STACK (UINT64_C(1) << 30)

/* GCC takes the model from the definition alone. */
_Thread_local struct jd_thread jd_this_thread __attribute__((tls_model("initial-exec")));
uintptr_t jd_first_stack_top;
_Atomic bool jd_is_sandboxed;

/* The kernel copies the signal set before it looks at the invalid request. */
static bool is_readable(uintptr_t address)
{
	return address >= PAGE &&
	       syscall(SYS_rt_sigprocmask, -1, address & -sizeof(uint64_t), NULL,
		       sizeof(uint64_t)) &&
	       errno == EINVAL;
}

__attribute__((no_sanitize("address", "thread"))) bool jd_read_safely(uint64_t address, size_t size,
								      void *out)
{
	struct iovec local = { out, size }, remote = { (void *)(uintptr_t)address, size };

	if (!atomic_load_explicit(&jd_is_sandboxed, memory_order_relaxed)) {
		/* Not the pid, whose thread may have ended. */
		long got = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1, &remote, 1,
				   0);

		if (got >= 0 || errno == EFAULT)
			return got == (long)size;
	}
	/* Where that call is forbidden, only an unmapping at this very moment could hurt. */
	if (!is_readable(address) || !is_readable(address + size - 1))
		return false;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)out)[i] = ((const volatile uint8_t *)(uintptr_t)address)[i];
	return true;
}

/*
 * A thread's descriptor lies at the top of its stack, and a guard page below it. So what is
 * readable all the way from sp up to there is its stack, and stays mapped while it runs.
 */
static void learn_stack(struct jd_thread *thread, uintptr_t sp)
{
	if (!thread->stack_high) {
		bool is_first =
			jd_first_stack_top - sp < LARGEST_STACK && syscall(SYS_gettid) == getpid();

		thread->stack_low = is_first ? jd_first_stack_top : (uintptr_t)pthread_self();
		thread->stack_high = thread->stack_low;
	}
	if (sp >= thread->stack_low || sp <= thread->stack_floor ||
	    thread->stack_high - sp > LARGEST_STACK || !is_readable(sp))
		return;
	while (thread->stack_low > sp) {
		uintptr_t page = (thread->stack_low - 1) & -(uintptr_t)PAGE;

		if (!is_readable(page)) {
			thread->stack_floor = thread->stack_low - 1;
			return;
		}
		thread->stack_low = page;
	}
}

static void use_own_stack(struct jd_memory *memory, const struct jd_thread *thread)
{
	memory->start = thread->stack_low;
	memory->size = thread->stack_high - thread->stack_low;
	memory->bytes = (const uint8_t *)thread->stack_low;
}

static bool extend(struct jd_memory *memory, uint64_t address)
{
	struct jd_live_memory *live = (struct jd_live_memory *)memory;
	struct jd_thread *thread = &jd_this_thread;

	/* A walk that began on a signal stack goes on here. */
	learn_stack(thread, address);
	if (address >= thread->stack_low && address <= thread->stack_high - sizeof(uint64_t)) {
		use_own_stack(memory, thread);
		return true;
	}

	size_t size = jd_max(jd_min(sizeof(live->copy), PAGE - address % PAGE), sizeof(uint64_t));

	*memory = (struct jd_memory){ address, 0, live->copy, extend };
	if (jd_read_safely(address, size, live->copy))
		memory->size = size;
	return memory->size != 0;
}

void jd_live_memory_init(struct jd_live_memory *live, uint64_t sp)
{
	struct jd_thread *thread = &jd_this_thread;

	if (!thread->stack_high || sp < thread->stack_low)
		learn_stack(thread, sp);
	use_own_stack(&live->memory, thread);
	live->memory.extend = extend;
}
