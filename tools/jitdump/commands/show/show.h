/* A dump or a map as it is in the file: nothing is repaired, paired or sorted. */
#ifndef SHOW_SHOW_H
#define SHOW_SHOW_H

#include "format/block.h"
#include "support/printer.h"

/* They return NULL, or why the file can't be shown, and stop early if the output fails. */
const char *show_dump(struct printer *printer, const char *path, bool with_code);
const char *show_map(struct printer *printer, const char *path);

/* These add a list to the current item. */
void show_block(struct printer *printer, struct jd_span bytes, uint64_t file_offset);
void show_frame_rules(struct printer *printer, const struct jd_cfi_program *program);

/* The file is the outermost item, and its list holds the records. */
void begin_file(struct printer *printer, const char *path, const char *format);
void end_file(struct printer *printer);

/* Prints nothing if it is not set. */
static inline void print_flag(struct printer *printer, const char *key, bool is_set)
{
	if (is_set)
		print_boolean(printer, key, true);
}

#endif
