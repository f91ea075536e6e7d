/* The public calls that take the profiler's lock, and what happens at start-up, fork() and exit().
 */
#include "analysis/render/writers.h"
#include "include/jitdump_profiler.h"
#include "profiler/live/walk.h"
#include "profiler/sampler/output.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/sampler.h"
#include "profiler/live/libraries.h"

#include <pthread.h>

/* Not changed after start-up. */
static struct jd_sampler_settings from_environment;

static bool is_preloaded;

/* Forks under way in signal handlers, whose thread held the lock already. */
static unsigned interrupting_forks;
/* In the child of such a fork, until the interrupted call has ended. */
static bool has_unnoticed_fork;
/* In a forked child of a program that we were preloaded into, until it compiles. */
static _Atomic bool awaits_compilation;

struct call {
	int saved_errno, cancel_state;
	bool has_lock; /* false in a signal handler that has interrupted another call */
};

static void become_child(void)
{
	has_unnoticed_fork = false;
	jd_sampler_forked();
	jd_scopes_forked();
	atomic_store(&awaits_compilation, is_preloaded);
}

static struct call enter_with(bool (*take)(struct jd_lock *))
{
	struct call call = { .saved_errno = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call.cancel_state);
	call.has_lock = take(&jd_profiler_lock);
	return call;
}

static struct call enter(void)
{
	return enter_with(jd_lock_take);
}

static int leave(struct call call, int result)
{
	if (call.has_lock && has_unnoticed_fork)
		become_child();
	if (call.has_lock)
		jd_lock_release(&jd_profiler_lock);
	pthread_setcancelstate(call.cancel_state, NULL);
	errno = call.saved_errno;
	return call.has_lock ? result : -EDEADLK;
}

/* It only tries the lock, since the emitter's is held and that is to be taken second. */
void jd_note_compilation(void)
{
	atomic_store_explicit(&jd_has_seen_code, true, memory_order_relaxed);
	if (!atomic_load(&awaits_compilation))
		return;

	struct call call = enter_with(jd_lock_try);

	if (call.has_lock && atomic_exchange(&awaits_compilation, false))
		jd_unasked_scope_begin(&from_environment);
	leave(call, 0);
}

static void leave_sampling_to_host(void)
{
	is_preloaded = false;
	atomic_store(&awaits_compilation, false);
	jd_unasked_scope_drop();
}

int jitdump_profiler_enable(void)
{
	struct call call = enter();

	return leave(call, call.has_lock ? jd_profiler_enable() : 0);
}

void jitdump_profile_begin(const char *label)
{
	if (!from_environment.level)
		return;

	struct call call = enter();

	if (call.has_lock) {
		leave_sampling_to_host();
		jd_scope_begin(&from_environment, label);
	}
	leave(call, 0);
}

void jitdump_profile_end(void)
{
	if (!from_environment.level)
		return;

	struct call call = enter();

	if (call.has_lock)
		jd_scope_end();
	leave(call, 0);
}

int jitdump_profile_start(const char *spec)
{
	struct call call = enter();
	struct jd_sampler_settings settings;
	struct jd_word invalid;

	if (!call.has_lock ||
	    !jd_sampler_settings_parse(spec && spec[0] ? spec : "1", &settings, &invalid))
		return leave(call, -EINVAL);
	if (settings.is_sandboxed)
		atomic_store(&jd_is_sandboxed, true);
	if (settings.level)
		leave_sampling_to_host();
	return leave(call, settings.level ? jd_sampler_start(&settings) : 0);
}

int jitdump_profile_stop(void)
{
	struct call call = enter();

	return leave(call, call.has_lock ? jd_sampler_stop() : 0);
}

int jitdump_profile_write(const char *path)
{
	struct call call = enter();
	struct jd_output output = { .path = path ? path : jd_sampler.settings.out };

	if (!call.has_lock || !jd_ring.bytes || jd_sampler.is_inherited)
		return leave(call, -ENODATA);

	int error = path && !path[0] ? -EINVAL : jd_write_output(&output);

	if (!error && !output.path[0])
		jd_say_limits();
	return leave(call, error);
}

static void before_fork(void)
{
	if (jd_lock_take(&jd_profiler_lock))
		jd_ring_lock();
	else
		interrupting_forks++;
}

static void after_fork_in_parent(void)
{
	if (interrupting_forks) {
		interrupting_forks--;
		return;
	}
	jd_ring_unlock();
	jd_lock_release(&jd_profiler_lock);
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	jd_lock_inherit(&jd_profiler_lock);
	jd_libraries_forked();
	jd_is_forked_child = true;
	if (interrupting_forks) {
		has_unnoticed_fork = true;
		jd_ring_forget_writers();
	} else {
		become_child();
	}
	after_fork_in_parent();
	errno = saved_errno;
}

/* After the emitter's, so that a fork takes our lock before its lock, as we do. */
__attribute__((constructor(102))) static void set_up(void)
{
	const char *spec = secure_getenv("JITDUMP_PROFILE"),
		   *preloads = secure_getenv("LD_PRELOAD");
	struct jd_word invalid;

	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	if (!spec)
		return;
	if (!jd_sampler_settings_parse(spec, &from_environment, &invalid))
		jd_say("ignoring \"%.*s\" in JITDUMP_PROFILE; the valid words are " JD_SAMPLER_WORDS,
		       (int)jd_min(invalid.length, 200), invalid.text);
	atomic_store(&jd_is_sandboxed, from_environment.is_sandboxed);
	if (!from_environment.level)
		return;

	struct call call = enter();

	jd_profiler_enable();
	is_preloaded = preloads && strstr(preloads, "libjitdump-profiler");
	if (is_preloaded)
		jd_unasked_scope_begin(&from_environment);
	leave(call, 0);
}

/* The wait is bounded, since the holder may have been suspended. */
static bool take_within_two_seconds(struct jd_lock *lock)
{
	for (int attempt = 0; attempt < 2000; attempt++) {
		if (jd_lock_try(lock))
			return true;
		if (jd_lock_is_mine(lock))
			break;
		nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
	}
	return false;
}

/* Scripts call exit(), and so do signal handlers. */
__attribute__((destructor(102))) static void tear_down(void)
{
	if (!atomic_load(&jd_walks_are_enabled))
		return;

	struct call call = enter_with(take_within_two_seconds);

	if (call.has_lock) {
		atomic_store(&awaits_compilation, false);
		jd_scopes_finish();
		/* Samples hold their references as varints, which a leak checker can't follow. */
		jd_sampler_stop();
		jd_sampler_discard();
	} else if (from_environment.level) {
		jd_say("the program exited in the middle of a call to the profiler, so a profile may be missing");
	}
	leave(call, 0);
}
