/* CFI written in hex, and tables as text, so that a case and its result take a line each. */
#ifndef TESTS_CFI_TEXT_H
#define TESTS_CFI_TEXT_H

#include "analysis/unwind/summariser.h"

/* Appends bytes such as "0c 07 08". */
void put_hex_bytes(struct jd_buffer *out, const char *hex);

/*
 * Frees the table, and returns its rows as "ADDRESS: CFA; ADDRESS: -", valid until the next call.
 * After the CFA come the rules that are not those of a function's entry, such as "fp=[cfa-16]".
 */
const char *table_text(const struct jd_arch *arch, struct jd_unwind_table *table);

#endif
