/*
 * Writes a perf.data with the attributes and features that a recording has at the end, as a file
 * or, where the output can't seek, in the pipe form. The events can be patched until then.
 */
#ifndef PERFDATA_WRITER_H
#define PERFDATA_WRITER_H

#include "readers/perfdata/recording.h"
#include "support/staging.h"

struct writer {
	struct jd_output_file output;
	FILE *events; /* the output itself, or a scratch file */
	uint64_t start, offset;
	uint64_t round_start;
	struct jd_buffer
		patched; /* a stretch of the events that is being changed; the owner frees it */
	uint64_t patched_start;
};

/* A function that returns false has said why. A full disk ends the program. */
bool writer_open(struct writer *writer, const struct recording *recording, const char *path);

/* Events must come in time order. Returns where this one lies, for writer_patch(). */
uint64_t writer_put(struct writer *writer, struct jd_span event);
/* After the last event, with offsets that ascend. */
void writer_patch(struct writer *writer, uint64_t offset, uint64_t value);

/* What is left to do is staged_publish(&writer->output). */
bool writer_close(struct writer *writer, const struct recording *recording);

#endif
