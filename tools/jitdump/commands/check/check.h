/* Judges a dump or a map by what stock perf and samply will make of it. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "commands/check/verdict.h"

/* The content tells a dump from a map. verdict_deinit() releases the result. */
void check_file(const char *path, struct verdict *verdict);

/* Its two halves. They return NULL, or why the file can't be checked. */
const char *check_dump(struct verdict *verdict);
const char *check_map(struct verdict *verdict);

#endif
