/*
 * The records of a jitdump in file order, in our byte order, with whatever is not a record skipped
 * and reported. It knows each record's framing, and nothing of how records relate.
 */
#ifndef DUMPS_DUMP_SCANNER_H
#define DUMPS_DUMP_SCANNER_H

#include "base/cursor.h"
#include "format/records.h"
#include "readers/dumps/repairs.h"
#include "readers/dumps/window.h"

struct dump_record {
	uint64_t offset;
	union {
		struct jd_record_header header;
		struct jd_load_record load;
		struct jd_move_record move;
		struct jd_debug_record debug;
		struct jd_unwind_record unwind;
	};
	/* Of a load. Valid until the scanner is used again. */
	const char *symbol;
	size_t symbol_length;
};

struct dump_scanner {
	struct file_window file;
	struct jd_dump_header header;
	bool swapped;
	struct fault_listener listener;
	uint64_t offset;       /* of what comes next */
	uint64_t time;         /* of the last record that had one */
	uint64_t close_offset; /* if the last record was a close */
};

/* The errno with which libjitdump stopped, if it had no room for a record of that; else 0. */
static inline int stop_in_header(const struct jd_dump_header *header)
{
	return (header->pad & ~JD_PAD_ERRNO_MASK) == JD_PAD_STOPPED
		       ? (int)(header->pad & JD_PAD_ERRNO_MASK)
		       : 0;
}

/* Whether the file starts with a dump's magic number, in either byte order. */
bool has_dump_magic(const char *path);

/* Returns NULL, or why the file is no dump. read_size is as for window_open(). */
const char *dump_scanner_open(struct dump_scanner *scanner, const char *path, size_t read_size,
			      struct fault_listener listener);
void dump_scanner_close(struct dump_scanner *scanner);

/* False at the end. Closes and records of unknown types are given too. */
bool dump_next_record(struct dump_scanner *scanner, struct dump_record *record);

/* Reads a record again. False if there is none of that type at offset. */
bool dump_record_at(struct dump_scanner *scanner, uint64_t offset, enum jd_record_id id,
		    struct dump_record *record);

/* What follows the record's struct. Like the next, valid until the scanner is used again. */
struct jd_cursor dump_record_body(struct dump_scanner *scanner, const struct dump_record *record);

/* A load's code, on whichever side its padding is. Empty if the file has shrunk. */
struct jd_span dump_load_code(struct dump_scanner *scanner, const struct dump_record *record);

#endif
