/* The little that the library says on stderr. The caller holds the emitter's lock. */
#ifndef JD_EMITTER_MESSAGES_H
#define JD_EMITTER_MESSAGES_H

#include "base/base.h"

/* Allows warnings, for as long as descriptor 2 stays the file that it is now. */
JD_COLD void jd_allow_warnings(void);

/* One line, if warnings are allowed. A non-zero error is explained at its end. */
JD_COLD JD_PRINTF(2) void jd_warn(int error, const char *format, ...);

/* Text that was asked for. */
JD_COLD void jd_print(const char *text);

#endif
