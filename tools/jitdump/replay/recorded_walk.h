/* The state of a walk over one sample's stack dump. */
#ifndef REPLAY_RECORDED_WALK_H
#define REPLAY_RECORDED_WALK_H

#include "replay/stack.h"

struct recorded_walk {
	struct jd_walker walker;
	struct machine *machine;
	struct process *process;
	uint64_t time;
	struct frame frame; /* the one whose code was found last */
	struct jd_site site;
	struct jd_rule_set own_rules;
	int32_t callers_frame_size; /* 0 unless the next frame is still being built */
};

/* Gives the frame in hand rules of our own, where the frame pointer or its table would mislead. */
void add_missing_rules(struct recorded_walk *walk, struct jd_walked_code *code);

#endif
