#ifndef QUERY_COMPILATIONS_H
#define QUERY_COMPILATIONS_H

#include "machine/machine.h"
#include "profile/profile.h"

/*
 * After the replay: counts the compilations of the profile's functions in its processes, sampled or
 * not, and marks each compilation, move and removal on a timeline.
 */
void add_compilations(struct machine *machine, struct jd_profile *profile);

#endif
