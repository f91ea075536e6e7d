/*
 * A source in small: all its events and names, and the code and tables of only those blobs that
 * have been read. It is how an injected recording does without its dumps. docs/formats.md has
 * the layout.
 */
#ifndef DUMPS_DIGEST_H
#define DUMPS_DIGEST_H

#include "readers/dumps/source.h"

#include <stdio.h>

/* A failed write is left for ferror(). */
void write_digest(const struct source *source, FILE *out);

/* NULL, with the cursor failed, if it is damaged. */
struct source *read_digest(struct jd_cursor *in);

#endif
