#include "profiler/sampler/timers.h"

#include "base/host.h"
#include "profiler/live/thread.h"
#include "profiler/sampler/signals.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each takes a descriptor. */
#define MAX_PERF_EVENTS 128
#define REMEMBERED_THREADS 1024
/* Threads mostly get their names and signal masks just after they start. */
#define FIRST_INSPECTIONS 3
/* After that, they take turns: one at every so many looks. */
#define LOOKS_PER_INSPECTION 2

/*
 * Listing takes about a microsecond for each thread. These pauses for each thread bound its share
 * of a core: to 0.3% while their number stays the same, and to 3% while it changes.
 */
#define CALM_PAUSE_NS 300000
#define BUSY_PAUSE_NS 30000

struct timer {
	uint32_t tid;
	enum { NONE, PERF, POSIX } kind;
	int handle; /* a descriptor, or the kernel's id of a timer */
	uint64_t perf_id;
	int signal;
	unsigned inspections_left;
	struct jd_thread_status status;
};

static size_t count_of(const struct jd_buffer *timers)
{
	return timers->size / sizeof(struct timer);
}

/*
 * User time only: a signal that is raised in the kernel would cut short the calls that SA_RESTART
 * does not restart.
 */
static int start_perf_event(struct jd_timers *timers, struct timer *timer)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = timers->period_ns,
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
	if (timers->folder.is_among_hosts)
		fd = jd_move_descriptor_high(fd);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &timer->perf_id) || fcntl(fd, F_SETSIG, timer->signal) ||
	    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, (pid_t)timer->tid }) ||
	    fcntl(fd, F_SETFL, O_ASYNC)) {
		int error = -errno;

		syscall(SYS_close, fd);
		return error;
	}
	timers->perf_events++;
	timer->kind = PERF;
	timer->handle = fd;
	return 0;
}

static void start_posix_timer(struct timer *timer, uint64_t period)
{
	/* As in jd_thread_id(); 6 is a thread's scheduler time. */
	clockid_t clock = (clockid_t)(~timer->tid << 3 | 6);
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = timer->signal };
	struct timespec interval = { period / JD_NS_PER_SECOND, period % JD_NS_PER_SECOND };

	event._sigev_un._tid = timer->tid;
	if (syscall(SYS_timer_create, clock, &event, &timer->handle))
		return;
	timer->kind = POSIX;
	syscall(SYS_timer_settime, timer->handle, 0, &(struct itimerspec){ interval, interval },
		NULL);
}

static void start(struct jd_timers *timers, struct timer *timer)
{
	if (!timer->signal)
		return;

	int error = atomic_load(&jd_is_sandboxed)           ? -EPERM
		    : timers->perf_events < MAX_PERF_EVENTS ? start_perf_event(timers, timer)
							    : -EMFILE;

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

static void stop(struct jd_timers *timers, struct timer *timer, bool is_forked_child)
{
	timers->perf_events -= timer->kind == PERF;
	if (timer->kind == POSIX && !is_forked_child)
		syscall(SYS_timer_delete, timer->handle);
	if (timer->kind == PERF && is_our_event(timer)) {
		/* A child that has not yet reached its exec may hold it open. */
		if (!is_forked_child)
			ioctl(timer->handle, PERF_EVENT_IOC_DISABLE, 0);
		syscall(SYS_close, timer->handle);
	}
	timer->kind = NONE;
}

static void choose_signal(struct jd_timers *timers, struct timer *timer)
{
	int signal = timer->status.has_ended ? 0 : jd_signal_for(timer->status.blocked);

	if (signal == timer->signal)
		return;
	stop(timers, timer, false);
	timer->signal = signal;
	start(timers, timer);
}

static void inspect(struct jd_timers *timers, struct timer *timer)
{
	jd_read_thread_status(timer->tid, &timer->status);
	choose_signal(timers, timer);
}

static void end(struct jd_timers *timers, struct timer *timer)
{
	stop(timers, timer, false);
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

static bool is_own(const struct jd_timers *timers, uint32_t tid)
{
	return tid == timers->own_tids[0] || tid == timers->own_tids[1];
}

static int list_threads(const struct jd_timers *timers, struct jd_buffer *list)
{
	size_t kept = 0;
	int error = 0;

	if (timers->folder.is_open)
		error = jd_thread_folder_list(&timers->folder, list, sizeof(struct timer));
	else
		jd_put(list, &(struct timer){ .tid = timers->starter_tid }, sizeof(struct timer));
	if (error || list->failed)
		return jd_first_error(error, -ENOMEM);

	struct timer *listed = (struct timer *)list->data;

	for (size_t i = 0; i < count_of(list); i++) {
		if (!is_own(timers, listed[i].tid))
			listed[kept++] = listed[i];
	}
	list->size = kept * sizeof(*listed);
	if (kept)
		qsort(listed, kept, sizeof(*listed), compare_tids);
	return 0;
}

/* Of a crowd that comes at once, most are idle, and wait for their turn to be inspected. */
static void welcome(struct jd_timers *timers, struct timer *timer)
{
	if (timers->newcomers < MAX_PERF_EVENTS) {
		timer->inspections_left = FIRST_INSPECTIONS;
		timers->newcomers++;
	} else {
		choose_signal(timers, timer);
	}
}

static int follow_threads(struct jd_timers *timers)
{
	struct jd_buffer list = { 0 };
	int changes = list_threads(timers, &list);
	struct timer *before = (struct timer *)timers->running.data,
		     *now = (struct timer *)list.data;
	size_t old = 0, old_count = count_of(&timers->running);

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
			welcome(timers, &now[i]);
			changes++;
		}
	}
	for (; old < old_count; changes++)
		end(timers, &before[old++]);
	jd_buffer_deinit(&timers->running);
	timers->running = list;
	return changes;
}

static void inspect_some(struct jd_timers *timers)
{
	struct timer *running = (struct timer *)timers->running.data;
	size_t count = count_of(&timers->running), newcomers = 0;

	for (size_t i = 0; timers->newcomers && i < count; i++) {
		if (!running[i].inspections_left)
			continue;
		inspect(timers, &running[i]);
		newcomers += --running[i].inspections_left > 0;
	}
	timers->newcomers = newcomers;
	if (count && ++timers->looks % LOOKS_PER_INSPECTION == 0)
		inspect(timers, &running[timers->looks / LOOKS_PER_INSPECTION % count]);
}

int jd_timers_update(struct jd_timers *timers)
{
	size_t count = jd_thread_folder_count(&timers->folder);
	uint64_t now = jd_clock_ns(CLOCK_MONOTONIC);
	uint64_t pause = count * (count == timers->thread_count ? CALM_PAUSE_NS : BUSY_PAUSE_NS);
	int changes = 0;

	if (!timers->last_listing || (count && now - timers->last_listing >= pause)) {
		timers->last_listing = now;
		timers->thread_count = count;
		changes = follow_threads(timers);
	}
	inspect_some(timers);
	return changes;
}

void jd_timers_change_signals(struct jd_timers *timers)
{
	for (size_t i = 0; i < count_of(&timers->running); i++)
		choose_signal(timers, &((struct timer *)timers->running.data)[i]);
}

/* A process's first thread stays listed until the last has ended. */
bool jd_timers_are_alone(struct jd_timers *timers)
{
	const struct timer *first = (const struct timer *)timers->running.data;

	return count_of(&timers->running) == 1 && first->status.has_ended &&
	       jd_thread_folder_count(&timers->folder) == 1 + JD_COUNT(timers->own_tids);
}

void jd_timers_stop(struct jd_timers *timers, bool is_forked_child)
{
	/* A child has none of the watcher's own descriptors, and no POSIX timer. */
	if (is_forked_child && !timers->folder.is_among_hosts)
		return;
	for (size_t i = 0; i < count_of(&timers->running); i++)
		stop(timers, &((struct timer *)timers->running.data)[i], is_forked_child);
	jd_thread_folder_close(&timers->folder);
}

void jd_timers_deinit(struct jd_timers *timers)
{
	jd_buffer_deinit(&timers->running);
	jd_buffer_deinit(&timers->ended);
	*timers = (struct jd_timers){ 0 };
}

struct jd_thread_status jd_thread_status(const struct jd_timers *timers, uint32_t tid)
{
	struct jd_thread_status status = { 0 };
	const struct jd_buffer *lists[] = { &timers->running, &timers->ended };

	for (size_t list = 0; list < JD_COUNT(lists); list++) {
		const struct timer *timer = (const struct timer *)lists[list]->data;

		for (size_t i = 0; i < count_of(lists[list]); i++) {
			if (timer[i].tid == tid)
				status = timer[i].status;
		}
	}
	jd_read_thread_status(tid, &status);
	return status;
}
