/* An IR listing: for each blob a line with its symbol, then a line for each op. */
#ifndef JD_FORMAT_LISTING_H
#define JD_FORMAT_LISTING_H

#include "base/buffer.h"

/* What stands in a line table for a line with no file. */
#define JD_UNKNOWN_FILE "<unknown>"

JD_COLD void jd_put_listed_op(struct jd_buffer *out, const char *text, uint32_t bytecode_offset);

#endif
