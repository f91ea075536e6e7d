/* The body of a debug record: its entries, as they stand in the file, then perhaps our block. */
#ifndef DUMPS_ENTRIES_H
#define DUMPS_ENTRIES_H

#include "format/block.h"
#include "readers/dumps/dump_scanner.h"
#include "support/memory.h"

/* What V8 and LLVM add to line addresses: the size of the ELF header that perf once put first. */
#define LINE_SHIFT 0x40
/* How much of a file name node 20 overwrites. */
#define OVERWRITTEN_BYTES 16

struct debug_entry {
	uint64_t address;
	uint32_t line, column;
	struct jd_span file; /* in the body, less its NUL. 0xff, for "as before", is resolved */
};

struct debug_entries {
	ARRAY(struct debug_entry) all;
	bool has_overwritten_files; /* as node 20 leaves them: junk, NULs included, at their start
				     */
};

struct found_block {
	struct jd_span bytes; /* empty if the record has no block of ours */
	bool is_open;         /* else it is damaged, or of a later version */
	struct jd_block block;
};

/* Where all entries name one file, it reads only the first. */
void find_block(struct jd_cursor body, uint64_t count, struct found_block *found);

/*
 * Replaces the entries with the record's; free(entries->all.items) releases them. script is the
 * file that the load's symbol names, or "". False if they can't be made out.
 */
bool read_entries(struct jd_cursor body, uint64_t count, const struct jd_load_record *load,
		  const char *script, struct debug_entries *entries);

/* Whether this can be a path: valid UTF-8 with no control characters. */
bool is_intact_file_name(struct jd_span file);

#endif
