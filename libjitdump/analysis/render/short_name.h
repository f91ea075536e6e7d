/* A function's name gives up its least useful parts first, so that its own word stays. */
#ifndef JD_ANALYSIS_RENDER_SHORT_NAME_H
#define JD_ANALYSIS_RENDER_SHORT_NAME_H

#include "base/buffer.h"

/*
 * Appends the name, less as many of these as it takes to fit: template arguments, the return type,
 * parameters. The result may still be too wide.
 */
void jd_put_bare_name(struct jd_buffer *out, const char *name, size_t width);

/* Skips leading namespaces and classes until the rest fits, or is the last part. */
const char *jd_skip_qualifiers(const char *name, size_t width);

#endif
