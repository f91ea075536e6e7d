/* How perf is asked to sample. The user's own options follow ours, and so win. */
#ifndef COMMANDS_RECORD_PERF_ARGUMENTS_H
#define COMMANDS_RECORD_PERF_ARGUMENTS_H

#include "commands/record/launch.h"
#include "commands/record/options.h"

#include <sys/types.h>

/* command is the process to profile, unless the options name others. */
void add_perf_arguments(struct launch *launch, char *perf, const struct record_options *options,
			pid_t command);

#endif
