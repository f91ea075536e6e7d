#include "profiler/sampler/sampler.h"

#include "analysis/profile/profile.h"
#include "base/host.h"
#include "base/text.h"
#include "format/symbol.h"
#include "profiler/live/index.h"
#include "profiler/live/libraries.h"
#include "profiler/live/walk.h"
#include "profiler/sampler/ring.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/auxv.h>
#include <sys/resource.h>

/* The watcher looks for new threads and libraries this often, and sooner while threads come and go.
 */
#define LONGEST_WAIT_NS 8000000
#define SHORTEST_WAIT_NS 1000000

struct jd_sampler jd_sampler;
pthread_mutex_t jd_profiler_lock = PTHREAD_MUTEX_INITIALIZER;

static struct sigaction host_action;
static pthread_t watcher;
static sem_t stop_request;

static void mark_compilation(const struct jd_function *function)
{
	struct jd_buffer symbol = { 0 };

	if (!jitdump_marker_begin())
		return;
	jd_put_symbol(&symbol, function);
	jitdump_marker(JD_COMPILATION_MARKER, jd_buffer_string(&symbol));
	jd_buffer_deinit(&symbol);
}

int jd_profiler_enable(void)
{
	static bool follows_emitter;
	int error = 0;

	if (!follows_emitter) {
		jd_first_stack_top = getauxval(AT_RANDOM);
		error = jd_follow_emitter(mark_compilation);
		follows_emitter = error != -ENOTSUP;
	}
	error = jd_first_error(error, jd_refresh_libraries());
	atomic_store(&jd_walks_are_enabled, true);
	return error;
}

void jd_ring_lock(void)
{
	while (!jd_ring_try_lock())
		sched_yield();
}

static uint64_t process_user_time(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_utime.tv_sec * JD_NS_PER_SECOND + usage.ru_utime.tv_usec * UINT64_C(1000);
}

uint64_t jd_sampler_user_time(void)
{
	return jd_sampler.is_running ? process_user_time() - jd_sampler.user_ns
				     : jd_sampler.user_ns;
}

static bool handler_is_ours(void)
{
	struct sigaction action;

	return sigaction(JD_SAMPLING_SIGNAL, NULL, &action) == 0 &&
	       action.sa_sigaction == jd_take_sample;
}

/* Returns whether the threads have changed. */
static bool look_around(void)
{
	jd_sampler.timers.ignored_tid = jd_thread_id();
	if (!jd_sampler.lost_signal && !handler_is_ours()) {
		jd_sampler.lost_signal = true;
		jd_timers_stop(&jd_sampler.timers, false);
	}
	jd_refresh_libraries();
	jd_free_dead_regions();
	return !jd_sampler.lost_signal && jd_timers_update(&jd_sampler.timers) > 0;
}

/* It only tries the lock, as whoever stops it holds that. */
static void *watch(void *unused)
{
	pthread_setname_np(pthread_self(), "jitdump");
	for (uint64_t wait = SHORTEST_WAIT_NS;; wait = jd_min(2 * wait, LONGEST_WAIT_NS)) {
		uint64_t until = jd_clock_ns(CLOCK_REALTIME) + wait;

		if (!sem_timedwait(&stop_request, &(struct timespec){ until / JD_NS_PER_SECOND,
								      until % JD_NS_PER_SECOND }))
			return unused;
		if (pthread_mutex_trylock(&jd_profiler_lock))
			continue;
		if (look_around())
			wait = SHORTEST_WAIT_NS / 2;
		pthread_mutex_unlock(&jd_profiler_lock);
	}
}

/* With every signal blocked, so that none of the host's is delivered there. */
static int start_watcher(void)
{
	sigset_t all, saved;

	sem_init(&stop_request, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);

	int error = pthread_create(&watcher, NULL, watch, NULL);

	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return -error;
}

static void take_signal(void)
{
	struct sigaction action = { .sa_sigaction = jd_take_sample,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };

	/* Another handler could suspend the thread, or jump away, in the middle of a sample. */
	sigfillset(&action.sa_mask);
	sigaction(JD_SAMPLING_SIGNAL, &action, NULL);
}

/* Ignoring it first drops what is pending, which the default action would make fatal. */
static void give_back_signal(void)
{
	if (!handler_is_ours())
		return;
	sigaction(JD_SAMPLING_SIGNAL, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
	sigaction(JD_SAMPLING_SIGNAL, &host_action, NULL);
}

static void close_ring(void)
{
	atomic_store(&jd_ring.is_open, false);
	do {
		jd_ring_lock();
		jd_ring_unlock();
	} while (jd_ring_is_in_use() && sched_yield() == 0);
}

static void stop_timers(void)
{
	jd_timers_stop(&jd_sampler.timers, false);
	give_back_signal();
	close_ring();
}

void jd_sampler_discard(void)
{
	jd_ring_lock();
	jd_ring_drop_all();
	free(jd_ring.bytes);
	jd_ring.bytes = NULL;
	jd_ring.head = jd_ring.tail = jd_ring.samples = jd_ring.overwritten_samples = 0;
	atomic_store(&jd_ring.missed_samples, 0);
	jd_ring_unlock();
	jd_timers_deinit(&jd_sampler.timers);
	jd_free_dead_regions();
}

int jd_sampler_start(const struct jd_sampler_settings *settings)
{
	if (jd_sampler.is_running)
		return -EALREADY;
	sigaction(JD_SAMPLING_SIGNAL, NULL, &host_action);
	if (host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN)
		return -EBUSY;

	int error = jd_profiler_enable();

	if (error)
		return error;
	jd_sampler_discard();
	jd_sampler = (struct jd_sampler){ .settings = *settings, .user_ns = process_user_time() };
	jd_sampler.timers.period_ns = JD_NS_PER_SECOND / settings->hz;
	jd_ring.capacity = jd_max(settings->buffer_size, JD_MAX_ENTRY);
	jd_ring.bytes = malloc(jd_ring.capacity);
	if (!jd_ring.bytes)
		return -ENOMEM;
	atomic_store(&jd_ring.is_open, true);
	take_signal();
	error = jd_timers_update(&jd_sampler.timers);
	error = error < 0 ? error : start_watcher();
	jd_sampler.is_running = !error;
	if (error) {
		stop_timers();
		jd_sampler_discard();
	}
	return error;
}

int jd_sampler_stop(void)
{
	if (!jd_sampler.is_running)
		return -EALREADY;
	stop_timers();
	jd_sampler.user_ns = jd_sampler_user_time();
	jd_sampler.is_running = false;
	sem_post(&stop_request);
	pthread_join(watcher, NULL);
	sem_destroy(&stop_request);
	jd_refresh_libraries();
	return 0;
}

/* The fork held the ring's lock, so the ring is whole. */
void jd_sampler_forked(void)
{
	jd_index_forget_readers(&jd_blobs);
	jd_index_forget_readers(&jd_libraries);
	jd_index_forget_readers(&jd_interpreters);
	jd_index_forget_readers(&jd_functions);
	if (!jd_sampler.is_running)
		return;
	jd_sampler.is_running = false;
	atomic_store(&jd_ring.is_open, false);
	jd_ring_forget_writers();
	jd_timers_stop(&jd_sampler.timers, true);
	give_back_signal();
	jd_sampler.is_inherited = true;
}
