/* node has no setting that reaches a wrapper's children and says where its files go. */
#ifndef RECORD_LITTER_H
#define RECORD_LITTER_H

#include "commands/record/dump_folder.h"

/* Moves the dumps that V8 wrote during this recording, and its stray logs, to the run's folder. */
void gather_litter(const struct dump_folder *folder, const char *recording);

#endif
