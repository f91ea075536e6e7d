/* What a guest library needs from the process that it lives in. */
#ifndef JD_BASE_HOST_H
#define JD_BASE_HOST_H

#include "base/base.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

static inline uint64_t jd_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * JD_NS_PER_SECOND + now.tv_nsec;
}

/* The kernel's id of a thread, with no system call and no thread-local storage. */
static inline uint32_t jd_id_of_thread(pthread_t thread)
{
	clockid_t clock = 0;

	/* Linux names a thread's CPU clock ~tid << 3 | kind. */
	pthread_getcpuclockid(thread, &clock);
	return (uint32_t)~clock >> 3;
}

static inline uint32_t jd_thread_id(void)
{
	return jd_id_of_thread(pthread_self());
}

/* From its file /proc/PID/stat. On the wall clock and rounded down to a tick; 0 if unknown. */
JD_COLD uint64_t jd_process_start_time(const char *path, uint32_t *parent);

/* All but those that an instruction or a seccomp filter raises, which kill when blocked. */
JD_COLD void jd_block_signals(sigset_t *saved);

/*
 * Returns a close-on-exec copy of fd at a number that the host is unlikely to reach, and closes
 * fd. Where there is no such number it returns fd.
 */
JD_COLD int jd_move_descriptor_high(int fd);

/* Between the two calls, a write that fails raises no SIGPIPE or SIGXFSZ in the host. */
struct jd_signal_guard {
	sigset_t mask, pending;
};
JD_COLD void jd_signal_guard_begin(struct jd_signal_guard *guard);
JD_COLD void jd_signal_guard_end(const struct jd_signal_guard *guard);

#endif
