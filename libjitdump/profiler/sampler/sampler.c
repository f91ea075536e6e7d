#include "profiler/sampler/sampler.h"

#include "analysis/profile/profile.h"
#include "base/host.h"
#include "base/text.h"
#include "format/symbol.h"
#include "profiler/live/index.h"
#include "profiler/live/libraries.h"
#include "profiler/live/walk.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/signals.h"
#include "profiler/sampler/watcher.h"

#include <sched.h>

#include <sys/auxv.h>
#include <sys/resource.h>

struct jd_sampler jd_sampler;
struct jd_lock jd_profiler_lock;

static void mark_compilation(const struct jd_function *function)
{
	struct jd_buffer symbol = { 0 };

	jd_note_compilation();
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
	error = jd_first_error(error, jd_refresh_libraries(false));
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

static void close_ring(void)
{
	atomic_store(&jd_ring.is_open, false);
	do {
		jd_ring_lock();
		jd_ring_unlock();
	} while (jd_ring_is_in_use() && sched_yield() == 0);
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

	int error = jd_signals_take();

	if (error)
		return error;
	error = jd_profiler_enable();
	if (error) {
		jd_signals_give_back();
		return error;
	}
	jd_sampler_discard();
	jd_sampler = (struct jd_sampler){ .settings = *settings, .user_ns = process_user_time() };
	jd_sampler.timers.period_ns = JD_NS_PER_SECOND / settings->hz;
	jd_ring.capacity = jd_max(settings->buffer_size, JD_MAX_ENTRY);
	jd_ring.bytes = malloc(jd_ring.capacity);
	atomic_store(&jd_ring.is_open, jd_ring.bytes != NULL);
	error = jd_ring.bytes ? jd_watcher_start() : -ENOMEM;
	jd_sampler.is_running = !error;
	if (error) {
		jd_signals_give_back();
		close_ring();
		jd_sampler_discard();
	}
	return error;
}

int jd_sampler_stop(void)
{
	if (!jd_sampler.is_running)
		return -EALREADY;
	jd_watcher_stop();
	jd_signals_give_back();
	close_ring();
	jd_sampler.user_ns = jd_sampler_user_time();
	jd_sampler.is_running = false;

	jd_refresh_libraries(false);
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
	jd_forget_sample_stacks();
	jd_watcher_forked();
	jd_signals_give_back();
	jd_sampler.is_inherited = true;
}
