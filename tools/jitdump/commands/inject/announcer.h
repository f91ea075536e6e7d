/*
 * Keeps track of what perf will believe of each address as it reads our output, and puts a
 * mapping event before any sample for which that would be wrong.
 */
#ifndef INJECT_ANNOUNCER_H
#define INJECT_ANNOUNCER_H

#include "commands/inject/stubs.h"
#include "readers/perfdata/writer.h"

struct announcer {
	struct writer *writer;
	struct gallery *gallery;
	ARRAY(struct jd_range_map) shown; /* by the process's id: our mappings that still stand */
	struct jd_buffer event;
	FILE *patches; /* offsets in images are known only at the end */
};

void announcer_init(struct announcer *announcer, struct writer *writer, struct gallery *gallery);
void announcer_deinit(struct announcer *announcer);

/* Makes all these frames right at once. */
void announce_frames(struct announcer *announcer, const struct sample *sample,
		     const struct process *process, const struct frame *frames, size_t count);

void announce_stub(struct announcer *announcer, const struct sample *sample,
		   const struct process *process, const struct stub *stub);

/* One of the recording's own events has covered this range. */
void announcer_forget(struct announcer *announcer, const struct process *process, uint64_t start,
		      uint64_t end);

/* After gallery_write(). */
void announcer_finish(struct announcer *announcer);

#endif
