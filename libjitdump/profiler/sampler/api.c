/* The public calls that take the profiler's lock, and what happens at start-up, fork() and exit().
 */
#include "analysis/render/writers.h"
#include "include/jitdump_profiler.h"
#include "profiler/live/walk.h"
#include "profiler/sampler/output.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/sampler.h"

/* Not changed after start-up. */
static struct jd_sampler_settings from_environment;

struct call {
	int saved_errno, cancel_state;
};

static struct call enter(void)
{
	struct call call = { .saved_errno = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call.cancel_state);
	pthread_mutex_lock(&jd_profiler_lock);
	return call;
}

static int leave(struct call call, int result)
{
	pthread_mutex_unlock(&jd_profiler_lock);
	pthread_setcancelstate(call.cancel_state, NULL);
	errno = call.saved_errno;
	return result;
}

int jitdump_profiler_enable(void)
{
	struct call call = enter();

	return leave(call, jd_profiler_enable());
}

void jitdump_profile_begin(const char *label)
{
	if (!from_environment.level)
		return;

	struct call call = enter();

	jd_scope_begin(&from_environment, label);
	leave(call, 0);
}

void jitdump_profile_end(void)
{
	if (!from_environment.level)
		return;

	struct call call = enter();

	jd_scope_end();
	leave(call, 0);
}

int jitdump_profile_start(const char *spec)
{
	struct call call = enter();
	struct jd_sampler_settings settings;
	struct jd_word invalid;

	if (!jd_sampler_settings_parse(spec && spec[0] ? spec : "1", &settings, &invalid))
		return leave(call, -EINVAL);
	return leave(call, settings.level ? jd_sampler_start(&settings) : 0);
}

int jitdump_profile_stop(void)
{
	struct call call = enter();

	return leave(call, jd_sampler_stop());
}

int jitdump_profile_write(const char *path)
{
	struct call call = enter();
	struct jd_output output = { path ? path : jd_sampler.settings.out,
				    .scopes = JD_ALL_SCOPES };

	if (!jd_ring.bytes || jd_sampler.is_inherited)
		return leave(call, -ENODATA);

	int error = path && !path[0] ? -EINVAL : jd_write_output(&output);

	if (!error && !output.path[0])
		jd_say_limits();
	return leave(call, error);
}

static void before_fork(void)
{
	pthread_mutex_lock(&jd_profiler_lock);
	jd_ring_lock();
}

static void after_fork_in_parent(void)
{
	jd_ring_unlock();
	pthread_mutex_unlock(&jd_profiler_lock);
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	jd_sampler_forked();
	jd_scopes_forked();
	after_fork_in_parent();
	errno = saved_errno;
}

/* After the emitter's, so that a fork takes our lock before its lock, as we do. */
__attribute__((constructor(102))) static void set_up(void)
{
	const char *spec = secure_getenv("JITDUMP_PROFILE");
	struct jd_word invalid;

	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	if (!spec)
		return;
	if (!jd_sampler_settings_parse(spec, &from_environment, &invalid))
		jd_say("ignoring \"%.*s\" in JITDUMP_PROFILE; the valid words are " JD_SAMPLER_WORDS,
		       (int)jd_min(invalid.length, 200), invalid.text);
	if (from_environment.level)
		jitdump_profiler_enable();
}

/* Scripts call exit(). The wait is bounded, since this may be a handler that interrupted us. */
__attribute__((destructor(102))) static void tear_down(void)
{
	struct timespec until;

	if (!atomic_load(&jd_walks_are_enabled))
		return;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += 2;
	if (pthread_mutex_timedlock(&jd_profiler_lock, &until))
		return;
	jd_scopes_finish();
	/* Samples hold their references as varints, which a leak checker can't follow. */
	jd_sampler_stop();
	jd_sampler_discard();
	pthread_mutex_unlock(&jd_profiler_lock);
}
