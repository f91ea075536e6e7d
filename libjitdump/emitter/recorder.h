/*
 * The table of live code and the outputs that mirror it. The caller holds the emitter's lock.
 * Results are those of the public calls.
 */
#ifndef JD_EMITTER_RECORDER_H
#define JD_EMITTER_RECORDER_H

#include "emitter/blob.h"
#include "emitter/observer.h"
#include "emitter/settings.h"

/* Closes what the settings no longer name. Nothing is opened before jd_recorder_open(). */
JD_COLD void jd_recorder_configure(const struct jd_settings *settings);

/* Opens the outputs that are wanted and not yet open, and replays the live code into them. */
JD_COLD int jd_recorder_open(void);

/* Replays the live code to it first. */
JD_COLD int jd_recorder_observe(const struct jd_observer *observer);

int jd_recorder_add(const struct jd_load *load, bool keep_code_copy);
int jd_recorder_move(uint64_t from, uint64_t to);
int jd_recorder_remove(uint64_t start, uint64_t end);

/*
 * Records an interpreter, a handle, an object or an event. All but the last replace what was said
 * of the range, and are kept for replays if they last. An object goes when the code in its range
 * does.
 */
JD_COLD int jd_recorder_note(enum jd_section tag, struct jd_span payload, uint64_t start,
			     uint64_t end, bool lasts);

/* It reads the bytes only once it has found their blob. */
JD_COLD int jd_recorder_patch(uint64_t address, struct jd_span bytes, struct jd_buffer *scratch);

/* The block of the tracked blob at an address, until the next change; empty if there is none. */
JD_COLD struct jd_span jd_recorder_block_at(uint64_t address);

/* The outputs belong to the parent. The live code stays, for the child's own. */
JD_COLD void jd_recorder_forked(void);

/*
 * For the child of a fork() that interrupted a call. Nothing may change under that call, so it is
 * left to finish with no files, and jd_recorder_forked() comes before the next.
 */
JD_COLD void jd_recorder_disown(void);

/* The library is being unloaded: lets go of every descriptor, mapping and allocation. */
JD_COLD void jd_recorder_release(void);

/* Cuts off the zeros that "fast" keeps ahead of the dump. Recording can go on. */
JD_COLD void jd_recorder_trim(void);

#endif
