/* Runs a program, compiling each function on its first call and again when it gets hot. */
#ifndef MINIJIT_RUNTIME_H
#define MINIJIT_RUNTIME_H

#include "bytecode.h"

struct options {
	enum { TIER_UP, ONLY_BASELINE, ONLY_OPTIMIZED } tiers;
	bool no_slack, print_stats;
};

void run_program(struct program program, struct options options);

#endif
