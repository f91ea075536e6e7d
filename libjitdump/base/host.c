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

#define PARENT_FIELD 4
#define START_TIME_FIELD 22

uint64_t jd_process_start_time(const char *path, uint32_t *parent)
{
	char text[1024];
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return 0;

	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[size > 0 ? size : 0] = '\0';

	/* The second field is the command in brackets, and may hold anything. */
	const char *field = strrchr(text, ')');

	for (int number = 2; field && number < START_TIME_FIELD; number++) {
		if (number == PARENT_FIELD)
			*parent = strtoull(field, NULL, 10);
		field = strchr(field + 1, ' ');
	}
	if (!field)
		return 0;

	uint64_t since_boot = strtoull(field, NULL, 10) * (JD_NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	uint64_t now = jd_clock_ns(CLOCK_REALTIME);

	return now - jd_clock_ns(CLOCK_BOOTTIME) + since_boot;
}

void jd_block_signals(sigset_t *saved)
{
	static const uint8_t faults[] = { SIGSYS, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < JD_COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, saved);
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
