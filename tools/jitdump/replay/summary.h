/* How much of a recording could be named, and how far the names can be trusted. On stderr. */
#ifndef REPLAY_SUMMARY_H
#define REPLAY_SUMMARY_H

#include "replay/machine.h"

void print_summary(const struct machine *machine);

/* For a result that has no summary. */
void warn_of_unnamed(const struct machine *machine);
void warn_of_cut_stacks(const struct machine *machine);

/* The warnings that belong with any result. */
void warn_of_doubts(const struct machine *machine);

#endif
