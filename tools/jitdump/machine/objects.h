#ifndef MACHINE_OBJECTS_H
#define MACHINE_OBJECTS_H

#include "machine/machine.h"

/* Takes in the build ids of the recording's header. */
void add_recorded_objects(struct machine *machine);

/* build_id may be empty. */
struct object *object_for(struct machine *machine, const char *path, struct jd_span build_id);

#endif
