/* A blob's name in a map, a load record or a symbol table. */
#ifndef JD_FORMAT_SYMBOL_H
#define JD_FORMAT_SYMBOL_H

#include "base/buffer.h"
#include "format/block.h"

/* perf keeps the length of a symbol in 16 bits. */
#define JD_MAX_SYMBOL_NAME (16 * 1024)
#define JD_ANONYMOUS_NAME "<anonymous>"

/* Appends "Tier: name (file:line:column)", less its absent parts, as one printable line. No NUL. */
void jd_put_symbol(struct jd_buffer *out, const struct jd_function *function);

/* What stands in a line table for a line with no file. */
#define JD_UNKNOWN_FILE "<unknown>"

JD_COLD void jd_put_listed_op(struct jd_buffer *out, const char *text, uint32_t bytecode_offset);

#endif
