/* Names come from the profiled program's input, so they may hold any bytes. */
#ifndef JD_BASE_TEXT_H
#define JD_BASE_TEXT_H

#include "base/buffer.h"

/* The length of the well-formed UTF-8 character that text starts with, or 0. size is not 0. */
size_t jd_utf8_length(const char *text, size_t size);

/*
 * Appends text as one line of valid UTF-8 that can't steer a terminal: white space becomes a
 * space, and any other control character or invalid byte becomes U+FFFD. Past about limit bytes
 * the rest is replaced by "...".
 */
void jd_put_printable(struct jd_buffer *buffer, const char *text, size_t size, size_t limit);

/* Appends as printf() does. Only a floating-point number would depend on the host's locale. */
JD_PRINTF(2) void jd_put_format(struct jd_buffer *buffer, const char *format, ...);

/* The buffer's contents as a string, valid until it changes. "" if it has failed. */
const char *jd_buffer_string(struct jd_buffer *buffer);

#endif
