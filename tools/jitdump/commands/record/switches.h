/* Applies a runtime's row of the table to a command. */
#ifndef RECORD_SWITCHES_H
#define RECORD_SWITCHES_H

#include "commands/record/launch.h"
#include "runtimes/runtimes.h"

/* Adds to the user's settings, and prints what it has set. It may run the runtime, briefly. */
void switch_on(const struct runtime *runtime, struct launch *command, const char *dump_folder);

#endif
