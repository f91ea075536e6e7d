/*
 * An image's DWARF 4. Each entry has a unit of its own, so that a reader decodes only the lines
 * that it is asked about.
 */
#ifndef INJECT_DEBUG_INFO_H
#define INJECT_DEBUG_INFO_H

#include "base/buffer.h"
#include "commands/inject/image.h"

struct debug_sections {
	struct jd_buffer *abbrev, *info, *aranges, *line;
};

/* The entries have their offsets. */
void put_debug_info(const struct debug_sections *sections, struct image_entry *const *entries,
		    size_t count);

#endif
