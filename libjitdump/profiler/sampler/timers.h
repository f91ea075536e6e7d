/*
 * A timer for each thread of the process, which signals that thread as it uses CPU time: a perf
 * event where that is allowed, else a POSIX timer, which only ticks at the kernel's rate. The
 * caller holds the profiler's lock.
 */
#ifndef JD_SAMPLER_TIMERS_H
#define JD_SAMPLER_TIMERS_H

#include "base/buffer.h"

#define JD_THREAD_NAME_SIZE 16

struct jd_timers {
	uint64_t period_ns;
	uint32_t ignored_tid;
	struct jd_buffer running; /* by tid */
	struct jd_buffer ended;   /* the last few hundred, for their names */
	size_t ended_count;
	int perf_error; /* why some thread has a POSIX timer, or 0 */
};

/* Starts a timer for each new thread and frees those of threads that ended. Returns how many
 * changed. */
int jd_timers_update(struct jd_timers *timers);

/* The names stay. In a forked child the timers are the parent's, and only let go of. */
void jd_timers_stop(struct jd_timers *timers, bool is_forked_child);
void jd_timers_deinit(struct jd_timers *timers);

/* "" if it is not known. */
const char *jd_thread_name(const struct jd_timers *timers, uint32_t tid);

#endif
