/*
 * RECORDING.dumps/ holds a folder for each run, and a recording names its run's folder. Nothing can
 * show that a recording has not been copied or renamed, so no earlier run's dumps are ever deleted.
 */
#ifndef RECORD_DUMP_FOLDER_H
#define RECORD_DUMP_FOLDER_H

#include "runtimes/runtimes.h"

struct dump_folder {
	char *home; /* RECORDING.dumps, absolute */
	char *path; /* this run's: in home, or in a temporary place if a JIT could not use that */
	char *final_path; /* in home */
	int lock;
};

/* It refuses a recording that another `jitdump record` is making. On failure it says why. */
bool dump_folder_init(struct dump_folder *folder, const char *recording);

/* Says how to delete the runs that neither RECORDING nor RECORDING.old needs, if there are any. */
void tell_of_earlier_runs(const struct dump_folder *folder, const char *recording);

/* Brings the dumps home. With no dumps, no folder stays. */
void dump_folder_deinit(struct dump_folder *folder);

/*
 * For a runtime that writes to its working folder whatever we set. Moves the dumps that it wrote
 * during this recording, and the logs that nobody asked for, to the run's folder.
 */
void gather_stray_files(const struct runtime *runtime, const struct dump_folder *folder,
			const char *recording, bool keeps_logs);

/* A path as one word for a shell. The caller frees it. */
char *shell_word(const char *text);

#endif
