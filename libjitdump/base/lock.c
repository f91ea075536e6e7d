#include "base/lock.h"

#include "base/host.h"

#include <sys/syscall.h>
#include <unistd.h>

/* The word is the holder's thread id, and this bit if another thread may be waiting. */
#define HAS_WAITERS 0x80000000u

/* From linux/futex.h, which a musl toolchain may lack. */
#define WAIT_PRIVATE 128
#define WAKE_PRIVATE 129

#if !defined(SYS_futex) && defined(SYS_futex_time64)
#define SYS_futex SYS_futex_time64
#endif

bool jd_lock_is_mine(const struct jd_lock *lock)
{
	return (atomic_load(&lock->word) & ~HAS_WAITERS) == jd_thread_id();
}

JD_COLD static bool wait_for_lock(struct jd_lock *lock, uint32_t self)
{
	for (;;) {
		uint32_t seen = atomic_load(&lock->word);

		if ((seen & ~HAS_WAITERS) == self)
			return false;
		if (!atomic_compare_exchange_strong(&lock->word, &seen,
						    (seen ? seen : self) | HAS_WAITERS))
			continue;
		if (!seen)
			return true;
		syscall(SYS_futex, &lock->word, WAIT_PRIVATE, seen | HAS_WAITERS, NULL);
	}
}

bool jd_lock_take(struct jd_lock *lock)
{
	uint32_t self = jd_thread_id(), nobody = 0;

	return atomic_compare_exchange_strong(&lock->word, &nobody, self) ||
	       wait_for_lock(lock, self);
}

bool jd_lock_try(struct jd_lock *lock)
{
	uint32_t nobody = 0;

	return atomic_compare_exchange_strong(&lock->word, &nobody, jd_thread_id());
}

void jd_lock_release(struct jd_lock *lock)
{
	if (atomic_exchange(&lock->word, 0) & HAS_WAITERS)
		syscall(SYS_futex, &lock->word, WAKE_PRIVATE, 1);
}

void jd_lock_inherit(struct jd_lock *lock)
{
	atomic_store(&lock->word, jd_thread_id());
}
