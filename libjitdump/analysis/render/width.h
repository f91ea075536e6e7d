/* How many of a terminal's columns UTF-8 takes. wcwidth() would depend on the host's locale. */
#ifndef JD_RENDER_WIDTH_H
#define JD_RENDER_WIDTH_H

#include "base/base.h"

size_t jd_text_width(const char *text, size_t size);

/* The bytes of the longest start of text that is at most width wide. */
size_t jd_text_fit(const char *text, size_t size, size_t width);

#endif
