/*
 * RECORDING.dumps/ holds a folder per run. A recording names its dumps by their full paths, so the
 * folder keeps its name when perf renames the recording to RECORDING.old. A mark in it, the
 * recording's inode number, says whose it is.
 */
#ifndef RECORD_DUMP_FOLDER_H
#define RECORD_DUMP_FOLDER_H

#include "base/base.h"
#include "runtimes/runtimes.h"

struct dump_folder {
	char *home; /* RECORDING.dumps, absolute */
	char *path; /* this run's: in home, or in a temporary place if a JIT could not use that */
	bool is_away;
};

/* On failure it says why. */
bool dump_folder_init(struct dump_folder *folder, const char *recording);

/* Once perf has made the recording. Removes the earlier runs that RECORDING.old does not need. */
void dump_folder_claim(struct dump_folder *folder, const char *recording);

/* For a dump that was moved into this run's folder: readers look for it by name in home. */
void dump_folder_link(const struct dump_folder *folder, const char *name);

/* Brings the dumps home. With no dumps, no folder stays. */
void dump_folder_deinit(struct dump_folder *folder);

/* Moves the dumps that it wrote during this recording, and the logs that nobody asked for, to the
 * run's folder. */
void gather_stray_files(const struct runtime *runtime, const struct dump_folder *folder,
			const char *recording);

#endif
