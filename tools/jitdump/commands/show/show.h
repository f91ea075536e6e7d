/* A dump or a map as it is in the file: nothing is repaired, paired or sorted. */
#ifndef SHOW_SHOW_H
#define SHOW_SHOW_H

#include "commands/show/printer.h"
#include "format/block.h"

/* They return NULL, or why the file can't be shown, and stop early if the output fails. */
const char *show_dump(struct printer *printer, const char *path, bool with_code);
const char *show_map(struct printer *printer, const char *path);

/* These add a list to the current item. */
void show_block(struct printer *printer, struct jd_span bytes, uint64_t file_offset);
void show_frame_rules(struct printer *printer, const struct jd_cfi_program *program);

#endif
