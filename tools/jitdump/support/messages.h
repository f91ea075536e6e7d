/* Everything but results goes to stderr, as printable lines that begin with "jitdump: ". */
#ifndef SUPPORT_MESSAGES_H
#define SUPPORT_MESSAGES_H

#include "analysis/render/table.h"
#include "base/base.h"

#include <stdio.h>

enum { EXIT_USAGE = 2 };

extern bool be_verbose;
/* For a second look at a recording whose faults have been told. Only die() speaks then. */
extern bool be_silent;
/* While this is set, it gets a copy of each message that is printed, as a line without "jitdump: ".
 */
extern struct jd_buffer *message_copies;

/* Returns false, for the caller to return. It names the file, the offset, the cause and the cure.
 */
JD_PRINTF(1) bool fail(const char *format, ...);
/* Only for a machine that fails us: no memory, a full disk. Bad input goes through fail(). */
JD_PRINTF(1) _Noreturn void die(const char *format, ...);
JD_PRINTF(1) void warning(const char *format, ...);
JD_PRINTF(1) void notice(const char *format, ...);
JD_PRINTF(1) void verbose(const char *format, ...);

/* Points to `jitdump COMMAND --help`, and returns EXIT_USAGE. */
JD_PRINTF(2) int usage_error(const char *command, const char *format, ...);

/* Shown only on a terminal and only once the work has taken a while. Cheap to call often. */
void show_progress(const char *task, uint64_t done, uint64_t total);
void clear_progress(void);

/* A terminal, and NO_COLOR is not set. */
bool wants_colour(FILE *stream);

/* Its width, and whether it wants colour. */
struct jd_terminal terminal_of(FILE *stream);

#endif
