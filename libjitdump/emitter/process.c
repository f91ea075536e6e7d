#include "emitter/process.h"

#include "emitter/messages.h"
#include "emitter/recorder.h"
#include "base/lock.h"
#include "emitter/builder.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

_Atomic uint32_t jd_features = JD_FEATURES_PENDING;

static struct jd_lock lock;
static bool has_read_environment, has_settings;
static uint32_t features, observed_features;

/* The thread that holds the lock for a fork(). The host's own fork handlers may call us. */
static _Atomic(pthread_t) forking_thread;
static bool fork_was_noticed;
/* Forks under way in signal handlers, whose thread held the lock already. */
static unsigned interrupting_forks;

static bool has_exit_begun, is_unloading;

/* The kernel zeroes this page in a child, which shows a fork that ran no handlers. */
static volatile bool *is_same_process;

JD_COLD static void note_exit(void)
{
	has_exit_begun = true;
}

static void watch_for_forks_and_exit(void)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	madvise(page, 1, MADV_WIPEONFORK);
	is_same_process = page;
	*is_same_process = true;
	atexit(note_exit);
}

void jd_apply_settings(const struct jd_settings *settings)
{
	has_settings = true;
	if (settings->help)
		jd_print(jd_settings_help);
	features = jd_settings_features(settings) | observed_features;
	if (features && !is_same_process)
		watch_for_forks_and_exit();
	jd_recorder_configure(settings);
	atomic_store(&jd_features, features);
}

int jd_observe(const struct jd_observer *observer)
{
	features = observed_features = JD_ALL_FEATURES;
	atomic_store(&jd_features, features);
	return jd_recorder_observe(observer);
}

JD_COLD static void read_environment(void)
{
	const char *spec = secure_getenv("JITDUMP");
	struct jd_settings settings;
	struct jd_word invalid;
	bool valid = jd_settings_parse(spec ? spec : "", &settings, &invalid);

	has_read_environment = true;
	if (!valid || jd_settings_features(&settings))
		jd_allow_warnings();
	if (!valid)
		jd_warn(0, "ignoring \"%.*s\" in JITDUMP; the valid words are " JD_SETTINGS_WORDS,
			(int)jd_min(invalid.length, 200), invalid.text);
	jd_apply_settings(&settings);
	has_settings = spec != NULL;

	const struct jd_observer *observer =
		jitdump_private_observer ? jitdump_private_observer(JD_OBSERVER_VERSION) : NULL;

	if (observer) {
		jd_observe(observer);
		if (!is_same_process)
			watch_for_forks_and_exit();
	}
}

bool jd_has_settings(void)
{
	return has_settings;
}

JD_COLD static void become_child(void)
{
	fork_was_noticed = true;
	jd_recorder_forked();
	if (is_same_process)
		*is_same_process = true;
	if (features)
		atomic_store(&jd_features, features | JD_FEATURES_PENDING);
}

static void take_lock(struct jd_call *call)
{
	call->saved_errno = errno;
	/* Being cancelled in a write would leave the lock held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
	call->locked =
		atomic_load_explicit(&forking_thread, memory_order_relaxed) != pthread_self();
	call->has_interrupted = call->locked && !jd_lock_take(&lock);
}

uint32_t jd_enter(struct jd_call *call)
{
	take_lock(call);
	if (call->has_interrupted)
		return 0;
	if (is_same_process && !*is_same_process)
		become_child();
	if (!has_read_environment) {
		read_environment();
	} else if (atomic_load_explicit(&jd_features, memory_order_relaxed) & JD_FEATURES_PENDING) {
		atomic_store(&jd_features, features);
		jd_recorder_open();
	}
	return features;
}

int jd_leave(const struct jd_call *call, int result)
{
	if (call->locked && !call->has_interrupted)
		jd_lock_release(&lock);
	pthread_setcancelstate(call->cancel_state, NULL);
	errno = call->saved_errno;
	return call->has_interrupted ? -EDEADLK : result;
}

JD_COLD static void before_fork(void)
{
	if (!jd_lock_take(&lock)) {
		interrupting_forks++;
		return;
	}
	atomic_store(&forking_thread, pthread_self());
	fork_was_noticed = false;
}

JD_COLD static void after_fork_in_parent(void)
{
	if (interrupting_forks) {
		interrupting_forks--;
		return;
	}
	atomic_store(&forking_thread, 0);
	jd_lock_release(&lock);
}

JD_COLD static void after_fork_in_child(void)
{
	int saved_errno = errno;

	jd_lock_inherit(&lock);
	if (interrupting_forks && is_same_process) {
		*is_same_process = false;
		jd_recorder_disown();
	} else if (!interrupting_forks && !fork_was_noticed) {
		/* Unless an earlier handler of the host has called us, and so has done this. */
		become_child();
	}
	errno = saved_errno;
	after_fork_in_parent();
}

/*
 * Registered early, so that our lock is taken after those of the host's own fork handlers: a JIT
 * calls us with its locks held.
 */
__attribute__((constructor(101))) static void register_fork_handlers(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* exit() runs what atexit() was given before this, and dlclose() runs it afterwards. */
__attribute__((destructor)) static void tell_unloading_from_exit(void)
{
	is_unloading = !has_exit_begun;
}

/* At an exit, other threads may go on compiling. It gives way to a call in progress. */
__attribute__((destructor(101))) static void finish(void)
{
	if (!is_same_process || !jd_lock_try(&lock))
		return;
	if (!*is_same_process)
		jd_recorder_forked();
	jd_recorder_trim();
	if (is_unloading) {
		features = 0;
		atomic_store(&jd_features, 0);
		jd_recorder_release();
		jd_builder_release_spares();
		munmap((void *)is_same_process, 1);
		is_same_process = NULL;
	}
	jd_lock_release(&lock);
}
