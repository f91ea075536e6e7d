/* The entries of a perf map in file order, however they are spelt. The rest is reported. */
#ifndef DUMPS_MAP_SCANNER_H
#define DUMPS_MAP_SCANNER_H

#include "base/buffer.h"
#include "readers/dumps/repairs.h"
#include "readers/dumps/window.h"

struct map_entry {
	uint64_t offset;
	uint64_t address, size;
	/* Any bytes, then a NUL. Valid until the next entry. */
	const char *symbol;
	size_t symbol_length;
};

struct map_scanner {
	struct file_window file;
	struct fault_listener listener;
	uint64_t offset; /* of the next line */
	struct jd_buffer symbol;
};

/* Returns NULL, or why the file can't be read. */
const char *map_scanner_open(struct map_scanner *scanner, const char *path,
			     struct fault_listener listener);
void map_scanner_close(struct map_scanner *scanner);

/* False at the end. */
bool map_next_entry(struct map_scanner *scanner, struct map_entry *entry);

#endif
