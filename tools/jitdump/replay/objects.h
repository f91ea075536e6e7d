#ifndef REPLAY_OBJECTS_H
#define REPLAY_OBJECTS_H

#include "replay/machine.h"

/* Takes in the build ids of the recording's header. */
void add_recorded_objects(struct machine *machine);

struct object *object_for(struct machine *machine, const struct mapping_event *mapping);

#endif
