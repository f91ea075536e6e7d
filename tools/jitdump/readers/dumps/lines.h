/* Turns another runtime's debug entries into the tables of a block, repaired. */
#ifndef DUMPS_LINES_H
#define DUMPS_LINES_H

#include "readers/dumps/entries.h"
#include "readers/dumps/index.h"

/* Whether the dump's line addresses are LINE_SHIFT too high. It reads a sample of its tables. */
bool has_line_shift(struct source *source, struct dump_scanner *scanner);

/* Appends the strings and lines sections. script is the file of the load's function. */
void put_repaired_lines(struct jd_buffer *block, struct source *source,
			struct dump_scanner *scanner, const struct jd_load_record *load,
			const struct dump_record *debug, const char *script);

#endif
