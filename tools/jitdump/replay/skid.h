/*
 * An interrupt waits for the current instruction to finish, so unless an event is precise, its
 * sample has the address of the instruction after the one that took the time.
 */
#ifndef REPLAY_SKID_H
#define REPLAY_SKID_H

#include "readers/code/disassembly.h"
#include "readers/perfdata/events.h"
#include "readers/perfdata/recording.h"

/* Zeroed is ready. */
struct skid {
	ARRAY(struct disassembly) of_blobs; /* by id */
	bool was_corrected;
};

/* The offset that a sample at this one counts for. */
uint32_t correct_skid(struct skid *skid, const struct recording *recording,
		      const struct sample *sample, const struct blob *blob, uint32_t offset);
void skid_deinit(struct skid *skid);

#endif
