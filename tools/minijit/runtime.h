/* Runs a program, moving each function to a higher tier as its calls add up. */
#ifndef MINIJIT_RUNTIME_H
#define MINIJIT_RUNTIME_H

#include "bytecode.h"

struct options {
	enum { TIER_UP, ONLY_INTERPRETER, ONLY_BASELINE, ONLY_OPTIMIZED } tiers;
	uint64_t calls_to_interpret; /* of each function, before it is compiled */
	bool no_slack, print_stats;
};

void run_program(struct program program, struct options options);

#endif
