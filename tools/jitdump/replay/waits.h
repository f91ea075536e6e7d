/* The time that threads spend off the CPU, in a recording of `jitdump record --wall`. */
#ifndef REPLAY_WAITS_H
#define REPLAY_WAITS_H

#include "analysis/profile/profile.h"
#include "replay/machine.h"

struct waits {
	struct jd_set
		threads; /* of struct wait: each one's current wait, with no start if it runs */
	uint64_t first_time;
	void (*report)(void *context, struct wait wait);
	void *context;
};

/* Fill in the rest afterwards. */
void waits_init(struct waits *waits);

/* The stack of the wait that this thread is about to begin. */
void note_wait_stack(struct waits *waits, uint32_t tid, uint32_t stack);
void note_wait_event(struct waits *waits, const struct event *event);

/* Reports the waits that outlast the recording, and releases all. */
void waits_finish(struct waits *waits, uint64_t last_time);

/* Leaves out the waits of threads that only wait for work. Returns how many threads had some. */
uint32_t drop_idle_waits(struct jd_profile *profile);

#endif
