/* Sets the switches that make a command describe its code. */
#ifndef RECORD_SWITCHES_H
#define RECORD_SWITCHES_H

#include "commands/record/detect.h"
#include "commands/record/launch.h"
#include "runtimes/runtimes.h"

/* For a JIT that links libjitdump. dump_folder is absolute, and has no comma. */
void enable_dumps(struct launch *command, const char *dump_folder);

/*
 * Adds to the user's settings, and prints what it has set. If the command may start other runtimes,
 * those get their harmless switches. It may run each runtime, briefly.
 */
void switch_on(const struct found_runtimes *found, struct launch *command, const char *dump_folder);

/* Where our file for the runtime is, or NULL. The caller frees it. */
char *find_adapter_file(const struct runtime *runtime);

/*
 * The first of these words that is in the command's arguments, its environment, the script that it
 * runs or a file of options that it reads; else NULL. words ends in NULL, and may be NULL.
 */
const char *first_mentioned(const struct launch *command, const char *const *words);

#endif
