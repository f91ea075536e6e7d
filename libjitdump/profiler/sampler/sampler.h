/* Starts and stops sampling. But for the lock itself, the caller holds the profiler's lock. */
#ifndef JD_SAMPLER_SAMPLER_H
#define JD_SAMPLER_SAMPLER_H

#include "base/base.h"
#include "profiler/sampler/settings.h"
#include "profiler/sampler/timers.h"

#include <pthread.h>
#include <signal.h>

struct jd_sampler {
	bool is_running;
	struct jd_sampler_settings settings;
	struct jd_timers timers;
	uint64_t user_ns;  /* of the process: at the start, and after the stop, in between */
	bool is_inherited; /* the samples are a parent process's */
	bool lost_signal;  /* the host took it over */
};

extern struct jd_sampler jd_sampler;
extern pthread_mutex_t jd_profiler_lock;

/* These are the public calls' bodies. */
int jd_profiler_enable(void);
int jd_sampler_start(const struct jd_sampler_settings *settings);
int jd_sampler_stop(void);

/* Frees the samples of a sampler that has stopped. */
void jd_sampler_discard(void);
void jd_sampler_forked(void);

/* The process's user time while it ran. */
uint64_t jd_sampler_user_time(void);

/* Waits for it; handlers hold it only for a moment. */
void jd_ring_lock(void);

#define JD_SAMPLING_SIGNAL SIGPROF

void jd_take_sample(int number, siginfo_t *info, void *ucontext);

void jd_scope_begin(const struct jd_sampler_settings *settings, const char *label);
void jd_scope_end(void);

/* At exit: writes the profile of scopes that are still open. */
void jd_scopes_finish(void);
void jd_scopes_forked(void);

#endif
