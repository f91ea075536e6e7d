/* What every subcommand that reads a recording lets the user say about it. */
#ifndef MACHINE_OPTIONS_H
#define MACHINE_OPTIONS_H

#include "cli/memory.h"

struct input_options {
	const char *path;
	ARRAY(const char *) search;
	bool force; /* read dumps and maps that another user owns */
};

#endif
