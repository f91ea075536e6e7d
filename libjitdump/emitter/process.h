/* The emitter's one lock, and what happens at the first call, at fork(), exit() and dlclose(). */
#ifndef JD_EMITTER_PROCESS_H
#define JD_EMITTER_PROCESS_H

#include "emitter/settings.h"
#include "emitter/observer.h"

#include <stdatomic.h>

/* Set in jd_features until the first call in this process has done its work. */
#define JD_FEATURES_PENDING 0x80000000u

extern _Atomic uint32_t jd_features __attribute__((visibility("hidden")));

/* What jd_leave() restores. */
struct jd_call {
	int saved_errno, cancel_state;
	bool locked;
	bool has_interrupted; /* another call, from a signal handler */
};

/* Takes the lock, and returns the features that are on: none if it has interrupted another call. */
uint32_t jd_enter(struct jd_call *call);
/* Returns result, or -EDEADLK for a call that has interrupted another. */
int jd_leave(const struct jd_call *call, int result);

/* With the lock held. */
JD_COLD void jd_apply_settings(const struct jd_settings *settings);
bool jd_has_settings(void); /* from the environment or a call */
JD_COLD int jd_observe(const struct jd_observer *observer);

#endif
