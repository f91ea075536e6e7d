/* An ELF file with the code, symbols and source lines of many blobs, for perf to read. */
#ifndef INJECT_IMAGE_H
#define INJECT_IMAGE_H

#include "base/base.h"
#include "base/buffer.h"

#define BUILD_ID_SIZE 20

/* Holds from its offset to the next, or to the entry's end. Line 0 is unknown. */
struct image_line {
	uint32_t offset, line, column;
	const char *file;
};

struct image_entry {
	const char *symbol;
	const uint8_t *code; /* NULL fills it with trap instructions */
	uint32_t size;
	uint32_t line_count;
	const struct image_line *lines; /* offsets ascend strictly, and may start above 0 */
	uint64_t offset;                /* set by image_write(): in the file, and its address too */
};

/*
 * Entries with equal symbols go side by side, in the order given, under one ELF symbol. The build
 * id depends on the code, the names and the lines. On failure it says why and returns false.
 */
bool image_write(const char *path, uint16_t elf_machine, struct image_entry *const *entries,
		 size_t count, uint8_t build_id[BUILD_ID_SIZE]);

struct debug_sections {
	struct jd_buffer *abbrev, *info, *aranges, *line;
};

/* The entries have their offsets. */
void put_debug_info(const struct debug_sections *sections, struct image_entry *const *entries,
		    size_t count);

#endif
