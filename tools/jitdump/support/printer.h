/*
 * Nested items with named fields, written as they come: as indented lines of KEY=VALUE, or as
 * JSON. An item's fields come before its lists.
 */
#ifndef SUPPORT_PRINTER_H
#define SUPPORT_PRINTER_H

#include "base/buffer.h"

#include <stdio.h>

/* Zero but for out and is_json. The items of the outermost list get a line each. */
struct printer {
	FILE *out;
	bool is_json;
	bool needs_comma;
	unsigned depth; /* of open lists */
};

void begin_item(struct printer *printer, uint64_t file_offset, const char *type);
void begin_row(struct printer *printer); /* an item with no type or offset */
void end_item(struct printer *printer);
void begin_list(struct printer *printer, const char *key);
void end_list(struct printer *printer);

void print_element(struct printer *printer, int64_t value); /* of a JSON list of numbers */
void print_number(struct printer *printer, const char *key, uint64_t value);
void print_signed(struct printer *printer, const char *key, int64_t value);
void print_boolean(struct printer *printer, const char *key, bool value);
/* Strings in JSON, whose readers round large numbers. */
void print_hex(struct printer *printer, const char *key, uint64_t value);
void print_bytes(struct printer *printer, const char *key, struct jd_span bytes);
/* Any bytes. Where a JSON string can't hold them, KEY_bytes has them too. */
void print_span(struct printer *printer, const char *key, struct jd_span text);
void print_text(struct printer *printer, const char *key, const char *text); /* NULL is null */

#endif
