/* Lays out a dump's records in memory. No state and no system calls. */
#ifndef JD_EMITTER_RECORDS_H
#define JD_EMITTER_RECORDS_H

#include "emitter/blob.h"

struct jd_stamp {
	uint64_t time;
	uint32_t pid, tid;
};

/* Where a blob's ops stand in the IR listing: a heading at first_line, then a line for each. */
struct jd_listed {
	const char *path;
	uint32_t first_line;
};

/*
 * A blob's debug, unwind and load records, all but the code at their end. With listed, the debug
 * entries refer to the listing in place of the source.
 */
void jd_put_load_records(struct jd_buffer *out, const struct jd_stamp *stamp,
			 const struct jd_load *load, uint64_t index,
			 const struct jd_listed *listed);

void jd_put_move_record(struct jd_buffer *out, const struct jd_stamp *stamp,
			const struct jd_blob *blob, uint64_t to, uint64_t size);

/* A debug record with no entries, whose block holds one number: a removal or a stop. */
void jd_put_note_record(struct jd_buffer *out, const struct jd_stamp *stamp, uint64_t address,
			enum jd_section tag, uint64_t number);

/* The same for a block that holds an interpreter, a handle or an event. */
JD_COLD void jd_put_section_record(struct jd_buffer *out, const struct jd_stamp *stamp,
				   enum jd_section tag, struct jd_span payload);

/* Appends a blob's lines of the listing, and returns how many. */
uint32_t jd_put_listing(struct jd_buffer *out, const struct jd_load *load);

#endif
