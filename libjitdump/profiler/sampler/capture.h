/* Puts samples and markers into the ring. */
#ifndef JD_SAMPLER_CAPTURE_H
#define JD_SAMPLER_CAPTURE_H

#include "base/base.h"

#include <signal.h>

#define JD_SAMPLING_SIGNAL SIGPROF

void jd_take_sample(int number, siginfo_t *info, void *ucontext);

#endif
