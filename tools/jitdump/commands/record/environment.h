/* What makes the profiled command describe its code. */
#ifndef RECORD_ENVIRONMENT_H
#define RECORD_ENVIRONMENT_H

#include "commands/record/launch.h"

/* dump_folder is absolute, and has no comma. */
void enable_dumps(struct launch *command, const char *dump_folder);

#endif
