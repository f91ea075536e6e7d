#ifndef REPLAY_COMPILATIONS_H
#define REPLAY_COMPILATIONS_H

#include "analysis/profile/profile.h"
#include "replay/machine.h"

/*
 * After the replay: counts the compilations of the profile's functions in its processes, sampled or
 * not, and marks each compilation, move and removal on a timeline.
 */
void add_compilations(struct machine *machine, struct jd_profile *profile);

#endif
