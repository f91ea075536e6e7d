/*
 * A timer for each thread of the process, which signals that thread as it uses CPU time: a perf
 * event where that is allowed, else a POSIX timer, which only ticks at the kernel's rate. Only
 * the watcher starts and stops them, since the descriptors are its own.
 */
#ifndef JD_SAMPLER_TIMERS_H
#define JD_SAMPLER_TIMERS_H

#include "profiler/sampler/threads.h"

struct jd_timers {
	uint64_t period_ns;
	uint32_t own_tids[2]; /* of the sampler's threads */
	uint32_t starter_tid; /* the only thread that is known with no /proc */
	struct jd_thread_folder folder;
	size_t thread_count;
	uint64_t last_listing;
	size_t newcomers; /* how many of the running ones are still to be inspected */
	size_t looks, perf_events;
	struct jd_buffer running; /* by tid */
	struct jd_buffer ended;   /* the last few hundred, for their names */
	size_t ended_count;
	int perf_error; /* why some thread has a POSIX timer, or 0 */
};

/* Starts a timer for each new thread and frees those of threads that ended. Returns how many
 * changed. */
int jd_timers_update(struct jd_timers *timers);

/* After jd_signal_for() has changed its mind. */
void jd_timers_change_signals(struct jd_timers *timers);

/* Whether all of the host's threads have ended. */
bool jd_timers_are_alone(struct jd_timers *timers);

/* The names stay. In a forked child the timers are the parent's, and only let go of. */
void jd_timers_stop(struct jd_timers *timers, bool is_forked_child);
void jd_timers_deinit(struct jd_timers *timers);

/* Gives its name, or "" if that is not known. */
struct jd_thread_status jd_thread_status(const struct jd_timers *timers, uint32_t tid);

#endif
