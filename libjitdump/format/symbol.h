/* A blob's name in a map, a load record or a symbol table. */
#ifndef JD_FORMAT_SYMBOL_H
#define JD_FORMAT_SYMBOL_H

#include "format/block.h"

/* perf keeps the length of a symbol in 16 bits. */
#define JD_MAX_SYMBOL_NAME (16 * 1024)
#define JD_ANONYMOUS_NAME "<anonymous>"

/* Appends "Tier: name (file:line:column)", less its absent parts, as one printable line. No NUL. */
void jd_put_symbol(struct jd_buffer *out, const struct jd_function *function);

#endif
