/* Which of a recording's events a question is about, and what each sample of it weighs. */
#ifndef REPLAY_EVENT_CHOICE_H
#define REPLAY_EVENT_CHOICE_H

#include "readers/perfdata/events.h"

struct event_choice {
	bool is_wall_time; /* the waits between its samples count too */
	char *name;
	bool *has_attr;          /* a hybrid CPU has an attribute for each kind of core */
	const struct attr *attr; /* the first of them */
	struct jd_set counters;  /* their last values, in a group that its leader samples */
};

/* wanted is NULL for the first event that has samples. False has said why. */
bool choose_event(struct event_choice *choice, const struct recording *recording,
		  const char *wanted);
void event_choice_deinit(struct event_choice *choice);

/* To be given every sample, in order. 0 if it counts nothing of the chosen event. */
uint64_t weigh_sample(struct event_choice *choice, const struct recording *recording,
		      const struct sample *sample);

/* `jitdump record --wall` gives this name to the event that samples each switch off the CPU. */
#define OFF_CPU_EVENT "off-cpu"

bool is_off_cpu_event(const struct attr *attr);

/* Whether its periods are nanoseconds. */
bool counts_time(const struct attr *attr);

#endif
