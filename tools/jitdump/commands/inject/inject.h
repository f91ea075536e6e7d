#ifndef INJECT_INJECT_H
#define INJECT_INJECT_H

#include "support/options.h"

#define DEFAULT_INJECTED "perf.jit.data"

/* Zero is the default for all but the two paths. */
struct inject_options {
	struct input_options input;
	const char *output;
	bool lines_from_ops, keep_stacks, no_inline;
};

/* Writes the output and its images, and prints the summary. On failure it says why. */
bool inject(const struct inject_options *options);

#endif
