/*
 * Outputs appear whole or not at all. They are written under a temporary name beside their final
 * one, and whatever has not been published is deleted at exit and on a fatal signal.
 */
#ifndef SUPPORT_STAGING_H
#define SUPPORT_STAGING_H

#include "analysis/render/output_file.h"
#include "base/base.h"

#include <signal.h>
#include <stdio.h>

/*
 * "-" is standard output. That, a device and a FIFO are written directly, and get no temporary
 * name. The umask applies to mode. On failure these say why.
 */
bool staged_open(struct jd_output_file *file, const char *path, mode_t mode);
bool staged_close(struct jd_output_file *file);
bool staged_publish(struct jd_output_file *file); /* after the close */

/* Creates the folders above path, which it changes only for the moment. */
bool make_parents(char *path);

/* An output must never replace an input. */
bool is_same_file(const char *a, const char *b);

/* A new folder beside path, or NULL. The names that these two return last until exit. */
const char *stage_folder(const char *path);
const char *stage_in_folder(const char *folder, const char *name);

/* Swaps it with what is at path. That is deleted, as far as it holds files that is_ours() knows. */
bool publish_folder(const char *folder, const char *path, bool (*is_ours)(const char *name));

/* For publishing several things as one. */
void hold_signals(sigset_t *saved);
void release_signals(const sigset_t *saved);

/* A file with no name, in $TMPDIR. */
FILE *open_scratch_file(void);

#endif
