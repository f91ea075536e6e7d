#include "profiler/sampler/watcher.h"

#include "base/host.h"
#include "profiler/live/libraries.h"
#include "profiler/sampler/sampler.h"
#include "profiler/sampler/signals.h"

#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The longer the threads have stayed the same, the less often it looks: waking is most of its cost.
 */
#define SHORTEST_WAIT_NS 1000000
#define LONGEST_WAIT_NS 32000000
#define WAIT_GROWTH 8

/* Linux 5.9. Before that, the watcher's descriptors are among the host's. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#define UNSHARE_BEFORE_CLOSING 2

static pthread_t keeper;
static pid_t owner;
static sigset_t hosts_mask;
static sem_t has_started, stop_request;
static int start_error;

/* With no /proc, the thread that started the sampler is the only one known. */
static pthread_key_t starter_key;
static _Atomic bool has_starter_ended;

static void note_starters_end(void *unused)
{
	(void)unused;
	atomic_store(&has_starter_ended, true);
}

static bool wait_for(sem_t *semaphore, uint64_t ns)
{
	uint64_t until = jd_clock_ns(CLOCK_REALTIME) + ns;

	return !sem_timedwait(semaphore, &(struct timespec){ until / JD_NS_PER_SECOND,
							     until % JD_NS_PER_SECOND });
}

/* Returns whether the threads have changed. */
static bool look_around(struct jd_timers *timers)
{
	if (jd_signals_check())
		jd_timers_change_signals(timers);
	jd_sampler.lost_signal |= !jd_signal_for(0);
	jd_refresh_libraries(true);
	jd_free_dead_regions();
	return jd_timers_update(timers) > 0;
}

static bool is_alone(struct jd_timers *timers)
{
	return timers->folder.is_open ? jd_timers_are_alone(timers)
				      : atomic_load(&has_starter_ended);
}

/* Returns whether the host has ended. It only tries the lock, as whoever stops it holds that. */
static bool keep_looking(struct jd_timers *timers)
{
	for (uint64_t wait = SHORTEST_WAIT_NS; !wait_for(&stop_request, wait);
	     wait = jd_min(wait + wait / WAIT_GROWTH, LONGEST_WAIT_NS)) {
		if (!jd_lock_try(&jd_profiler_lock))
			continue;
		if (look_around(timers))
			wait = SHORTEST_WAIT_NS;

		bool is_done = is_alone(timers);

		if (is_done)
			jd_timers_stop(timers, false);
		jd_lock_release(&jd_profiler_lock);
		if (is_done)
			return true;
	}
	jd_timers_stop(timers, false);
	return false;
}

static void *watch(void *unused)
{
	struct jd_timers *timers = &jd_sampler.timers;

	pthread_setname_np(pthread_self(), "jitdump");
	timers->own_tids[1] = jd_thread_id();
	timers->folder.is_among_hosts =
		syscall(SYS_close_range, 0, ~0u, UNSHARE_BEFORE_CLOSING) != 0;

	int changes = jd_timers_update(timers);

	start_error = changes < 0 ? changes : 0;
	sem_post(&has_started);
	return keep_looking(timers) ? timers : unused;
}

static void *keep(void *unused)
{
	pthread_t watcher;
	void *has_host_ended;

	pthread_setname_np(pthread_self(), "jitdump");
	jd_sampler.timers.own_tids[0] = jd_thread_id();

	int error = pthread_create(&watcher, NULL, watch, NULL);

	if (error) {
		start_error = -error;
		sem_post(&has_started);
		return unused;
	}
	pthread_join(watcher, &has_host_ended);
	/* The host's exit handlers are about to run here, and must hear SIGTERM. */
	if (has_host_ended)
		pthread_sigmask(SIG_SETMASK, &hosts_mask, NULL);
	return unused;
}

static void forget_watcher(void)
{
	pthread_key_delete(starter_key);
	sem_destroy(&has_started);
	sem_destroy(&stop_request);
}

int jd_watcher_start(void)
{
	int error = pthread_key_create(&starter_key, note_starters_end);

	if (error)
		return -error;
	pthread_setspecific(starter_key, &starter_key);
	atomic_store(&has_starter_ended, false);
	jd_sampler.timers.starter_tid = jd_thread_id();
	owner = getpid();
	sem_init(&has_started, 0, 0);
	sem_init(&stop_request, 0, 0);
	/* So that none of the host's signals is delivered to these threads. */
	jd_block_signals(&hosts_mask);
	error = pthread_create(&keeper, NULL, keep, NULL);
	pthread_sigmask(SIG_SETMASK, &hosts_mask, NULL);
	if (error) {
		forget_watcher();
		return -error;
	}
	/* A signal handler may fork meanwhile. */
	while (!wait_for(&has_started, LONGEST_WAIT_NS) && getpid() == owner)
		;
	if (start_error)
		jd_watcher_stop();
	return start_error;
}

void jd_watcher_stop(void)
{

	sem_post(&stop_request);
	if (getpid() == owner && !pthread_equal(keeper, pthread_self()))
		pthread_join(keeper, NULL);
	forget_watcher();
}

void jd_watcher_forked(void)
{
	jd_timers_stop(&jd_sampler.timers, true);
	forget_watcher();
}
