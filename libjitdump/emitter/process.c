#include "emitter/process.h"

#include "emitter/messages.h"
#include "emitter/recorder.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

_Atomic uint32_t jd_features = JD_FEATURES_PENDING;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_read_environment, has_settings;
static uint32_t features, observed_features;

/* The thread that holds the lock for a fork(). The host's own fork handlers may call us. */
static _Atomic(pthread_t) forking_thread;
static bool fork_was_noticed;

/* The kernel zeroes this page in a child, which shows a fork that ran no handlers. */
static volatile bool *is_same_process;

static void watch_for_forks(void)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	madvise(page, 1, MADV_WIPEONFORK);
	is_same_process = page;
	*is_same_process = true;
}

void jd_apply_settings(const struct jd_settings *settings)
{
	has_settings = true;
	if (settings->help)
		jd_print(jd_settings_help);
	features = jd_settings_features(settings) | observed_features;
	if (features && !is_same_process)
		watch_for_forks();
	jd_recorder_configure(settings);
	atomic_store(&jd_features, features);
}

void jd_want_every_table(void)
{
	features = observed_features = JD_ALL_FEATURES;
	atomic_store(&jd_features, features);
}

static void read_environment(void)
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
}

bool jd_has_settings(void)
{
	return has_settings;
}

static void become_child(void)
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
	if (call->locked)
		pthread_mutex_lock(&lock);
	if (is_same_process && !*is_same_process)
		become_child();
}

uint32_t jd_enter(struct jd_call *call)
{
	take_lock(call);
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
	if (call->locked)
		pthread_mutex_unlock(&lock);
	pthread_setcancelstate(call->cancel_state, NULL);
	errno = call->saved_errno;
	return result;
}

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
	atomic_store(&forking_thread, pthread_self());
	fork_was_noticed = false;
}

static void after_fork_in_parent(void)
{
	atomic_store(&forking_thread, 0);
	pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	/* An earlier handler of the host may have called us, and so have done this already. */
	if (!fork_was_noticed)
		become_child();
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

/* Gives way to a call in progress: exit() may come from a signal handler that interrupted one. */
__attribute__((destructor(101))) static void trim_at_exit(void)
{
	if (pthread_mutex_trylock(&lock))
		return;
	if (is_same_process && *is_same_process)
		jd_recorder_trim();
	pthread_mutex_unlock(&lock);
}
