#include "base/host.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A higher number would inflate the descriptor table, which every fork() copies. */
#define HIGHEST_DESCRIPTOR 4096
#define DESCRIPTOR_HEADROOM 16

int jd_move_descriptor_high(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return fd;

	int top = jd_min(limit.rlim_cur, HIGHEST_DESCRIPTOR);

	for (int headroom = DESCRIPTOR_HEADROOM; top - headroom > fd; headroom *= 2) {
		int high = fcntl(fd, F_DUPFD_CLOEXEC, top - headroom);

		if (high >= 0) {
			close(fd);
			return high;
		}
	}
	return fd;
}

static const int write_signals[] = { SIGPIPE, SIGXFSZ, SIGTTOU };

void jd_signal_guard_begin(struct jd_signal_guard *guard)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < JD_COUNT(write_signals); i++)
		sigaddset(&blocked, write_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &guard->mask);
	sigpending(&guard->pending);
}

void jd_signal_guard_end(const struct jd_signal_guard *guard)
{
	sigset_t ours;

	sigemptyset(&ours);
	for (size_t i = 0; i < JD_COUNT(write_signals); i++) {
		if (!sigismember(&guard->pending, write_signals[i]))
			sigaddset(&ours, write_signals[i]);
	}
	while (sigtimedwait(&ours, NULL, &(struct timespec){ 0 }) > 0)
		;
	pthread_sigmask(SIG_SETMASK, &guard->mask, NULL);
}
