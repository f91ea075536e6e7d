#include "profiler/sampler/timers.h"

#include "base/host.h"
#include "profiler/sampler/sampler.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each takes one of the host's descriptors. */
#define MAX_PERF_EVENTS 128
#define REMEMBERED_THREADS 1024
/* Threads mostly get their names just after they start. */
#define NAME_READS 3

struct timer {
	uint32_t tid;
	enum { NONE, PERF, POSIX } kind;
	int handle; /* a descriptor, or the kernel's id of a timer */
	uint64_t perf_id;
	unsigned name_reads;
	char name[JD_THREAD_NAME_SIZE];
};

static size_t count_of(const struct jd_buffer *timers)
{
	return timers->size / sizeof(struct timer);
}

/*
 * User time only: a signal that is raised in the kernel would cut short the calls that SA_RESTART
 * does not restart, and could be pending at an exec, where it kills.
 */
static int start_perf_event(struct timer *timer, uint64_t period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.remove_on_exec = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, timer->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	/* Linux before 5.13. */
	attr.remove_on_exec = 0;
	if (fd < 0 && errno == EINVAL)
		fd = syscall(SYS_perf_event_open, &attr, timer->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;
	fd = jd_move_descriptor_high(fd);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &timer->perf_id) ||
	    fcntl(fd, F_SETSIG, JD_SAMPLING_SIGNAL) ||
	    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, (pid_t)timer->tid }) ||
	    fcntl(fd, F_SETFL, O_ASYNC)) {
		int error = -errno;

		close(fd);
		return error;
	}
	timer->kind = PERF;
	timer->handle = fd;
	return 0;
}

static void start_posix_timer(struct timer *timer, uint64_t period)
{
	/* As in jd_thread_id(); 6 is a thread's scheduler time. */
	clockid_t clock = (clockid_t)(~timer->tid << 3 | 6);
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = JD_SAMPLING_SIGNAL };
	struct timespec interval = { period / JD_NS_PER_SECOND, period % JD_NS_PER_SECOND };

	event._sigev_un._tid = timer->tid;
	if (syscall(SYS_timer_create, clock, &event, &timer->handle))
		return;
	timer->kind = POSIX;
	syscall(SYS_timer_settime, timer->handle, 0, &(struct itimerspec){ interval, interval },
		NULL);
}

static void start(struct jd_timers *timers, struct timer *timer, size_t running)
{
	int error =
		running < MAX_PERF_EVENTS ? start_perf_event(timer, timers->period_ns) : -EMFILE;

	if (!error || error == -ESRCH)
		return;
	timers->perf_error = error;
	start_posix_timer(timer, timers->period_ns);
}

/* The host may have closed the descriptor, and have a file of its own there now. */
static bool is_our_event(const struct timer *timer)
{
	uint64_t id;

	return ioctl(timer->handle, PERF_EVENT_IOC_ID, &id) == 0 && id == timer->perf_id;
}

static void stop(struct timer *timer, bool is_forked_child)
{
	if (timer->kind == POSIX && !is_forked_child)
		syscall(SYS_timer_delete, timer->handle);
	if (timer->kind == PERF && is_our_event(timer)) {
		/* A child that has not yet reached its exec may hold it open. */
		if (!is_forked_child)
			ioctl(timer->handle, PERF_EVENT_IOC_DISABLE, 0);
		close(timer->handle);
	}
	timer->kind = NONE;
}

static void read_name(struct timer *timer)
{
	char path[64], name[JD_THREAD_NAME_SIZE];

	snprintf(path, sizeof(path), "/proc/self/task/%u/comm", timer->tid);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd >= 0 ? read(fd, name, sizeof(name)) : 0;

	if (size > 0) {
		name[size - 1] = '\0';
		memcpy(timer->name, name, size);
	}
	if (fd >= 0)
		close(fd);
}

static void end(struct jd_timers *timers, struct timer *timer)
{
	stop(timer, false);
	if (count_of(&timers->ended) < REMEMBERED_THREADS)
		jd_put(&timers->ended, timer, sizeof(*timer));
	else
		((struct timer *)timers->ended.data)[timers->ended_count++ % REMEMBERED_THREADS] =
			*timer;
}

static int compare_tids(const void *a, const void *b)
{
	return jd_compare(((const struct timer *)a)->tid, ((const struct timer *)b)->tid);
}

/* Without /proc, the calling thread is the only one that can be known. */
static int list_threads(const struct jd_timers *timers, struct jd_buffer *list)
{
	DIR *folder = opendir("/proc/self/task");

	if (!folder && (errno != ENOENT || timers->running.size))
		return -errno;
	if (!folder)
		jd_put(list, &(struct timer){ .tid = jd_thread_id() }, sizeof(struct timer));
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		struct timer timer = { .tid = strtoul(entry->d_name, NULL, 10) };

		if (timer.tid && timer.tid != timers->ignored_tid)
			jd_put(list, &timer, sizeof(timer));
	}
	if (folder)
		closedir(folder);
	if (list->failed)
		return -ENOMEM;
	if (list->size)
		qsort(list->data, count_of(list), sizeof(struct timer), compare_tids);
	return 0;
}

int jd_timers_update(struct jd_timers *timers)
{
	struct jd_buffer list = { 0 };
	int changes = list_threads(timers, &list);
	struct timer *before = (struct timer *)timers->running.data,
		     *now = (struct timer *)list.data;
	size_t old = 0, old_count = count_of(&timers->running), started = 0;

	if (changes < 0) {
		jd_buffer_deinit(&list);
		return changes;
	}
	for (size_t i = 0; i < count_of(&list); i++) {
		for (; old < old_count && before[old].tid < now[i].tid; changes++)
			end(timers, &before[old++]);
		if (old < old_count && before[old].tid == now[i].tid) {
			now[i] = before[old++];
		} else {
			start(timers, &now[i], old_count + started++);
			changes++;
		}
		if (now[i].name_reads < NAME_READS) {
			now[i].name_reads++;
			read_name(&now[i]);
		}
	}
	for (; old < old_count; changes++)
		end(timers, &before[old++]);
	jd_buffer_deinit(&timers->running);
	timers->running = list;
	return changes;
}

void jd_timers_stop(struct jd_timers *timers, bool is_forked_child)
{
	for (size_t i = 0; i < count_of(&timers->running); i++) {
		struct timer *timer = &((struct timer *)timers->running.data)[i];

		stop(timer, is_forked_child);
		if (!is_forked_child)
			read_name(timer);
	}
}

void jd_timers_deinit(struct jd_timers *timers)
{
	jd_buffer_deinit(&timers->running);
	jd_buffer_deinit(&timers->ended);
	*timers = (struct jd_timers){ 0 };
}

const char *jd_thread_name(const struct jd_timers *timers, uint32_t tid)
{
	const struct jd_buffer *lists[] = { &timers->running, &timers->ended };

	for (size_t list = 0; list < JD_COUNT(lists); list++) {
		const struct timer *timer = (const struct timer *)lists[list]->data;

		for (size_t i = 0; i < count_of(lists[list]); i++) {
			if (timer[i].tid == tid)
				return timer[i].name;
		}
	}
	return "";
}
