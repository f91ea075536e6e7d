/* Starts and stops sampling. But for the lock itself, the caller holds the profiler's lock. */
#ifndef JD_SAMPLER_SAMPLER_H
#define JD_SAMPLER_SAMPLER_H

#include "base/lock.h"
#include "profiler/sampler/settings.h"
#include "profiler/sampler/timers.h"

struct jd_sampler {
	bool is_running;
	struct jd_sampler_settings settings;
	struct jd_timers timers;
	uint64_t user_ns;         /* of the process: at the start, and after the stop, in between */
	unsigned unknown_percent; /* of the samples in the last profile of all scopes */
	bool is_inherited;        /* the samples are a parent process's */
	bool lost_signal;         /* the host took them all over */
};

extern struct jd_sampler jd_sampler;
extern struct jd_lock jd_profiler_lock;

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

/* Without the lock, from the emitter: the JIT has recorded some code. */
void jd_note_compilation(void);

/* Samples a program that was not written to be, until it uses the sampler itself. */
void jd_unasked_scope_begin(const struct jd_sampler_settings *settings);
void jd_unasked_scope_drop(void);

void jd_scope_begin(const struct jd_sampler_settings *settings, const char *label);
void jd_scope_end(void);

/* At exit: writes the profile of scopes that are still open. */
void jd_scopes_finish(void);
void jd_scopes_forked(void);

#endif
