/*
 * The signals that bring samples. Timers send SIGURG, whose default is to be ignored, so that one
 * does no harm after the host has reset its handlers or called exec. If the host uses SIGURG, they
 * send SIGWINCH, which is ignored too. SIGPROF serves only where the host uses both, or a thread
 * blocks them and lets SIGPROF through.
 */
#ifndef JD_PROFILER_SAMPLER_SIGNALS_H
#define JD_PROFILER_SAMPLER_SIGNALS_H

#include "base/base.h"

#include <signal.h>

/* -EBUSY if the host has a handler for SIGPROF. */
int jd_signals_take(void);
void jd_signals_give_back(void);

/* Follows what the host has done to the handlers. Returns whether that changes jd_signal_for(). */
bool jd_signals_check(void);

/* For a thread with this mask, whose bit 0 is signal 1. It is 0 when the host has taken all three.
 */
int jd_signal_for(uint64_t blocked);

/* The handler. */
void jd_take_sample(int number, siginfo_t *info, void *ucontext);

/* In a forked child, where other threads' handlers will never return. */
void jd_forget_sample_stacks(void);

#endif
