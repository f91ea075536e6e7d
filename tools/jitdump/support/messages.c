#include "support/messages.h"

#include "base/host.h"
#include "base/text.h"
#include "support/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_MESSAGE 8192
#define PROGRESS_INTERVAL_NS 200000000

bool be_verbose, be_silent;
struct jd_buffer *message_copies;
static bool progress_is_shown;

/* Messages quote names and paths from the input. */
__attribute__((format(printf, 2, 0))) static void say(const char *kind, const char *format,
						      va_list arguments)
{
	char text[MAX_MESSAGE];
	struct jd_buffer line = { 0 };

	if (be_silent)
		return;
	vsnprintf(text, sizeof(text), format, arguments);
	jd_put_printable(&line, text, strlen(text), SIZE_MAX);

	clear_progress();
	fprintf(stderr, "jitdump: %s%s\n", kind,
		line.failed ? "out of memory" : jd_buffer_string(&line));
	if (message_copies && !line.failed)
		jd_put_format(message_copies, "%s%s\n", kind, jd_buffer_string(&line));
	jd_buffer_deinit(&line);
}

#define SAY(kind, format)                     \
	do {                                  \
		va_list arguments;            \
		va_start(arguments, format);  \
		say(kind, format, arguments); \
		va_end(arguments);            \
	} while (0)

bool fail(const char *format, ...)
{
	SAY("error: ", format);
	return false;
}

void die(const char *format, ...)
{
	be_silent = false;
	SAY("error: ", format);
	exit(EXIT_FAILURE);
}

void warning(const char *format, ...)
{
	SAY("warning: ", format);
}

void notice(const char *format, ...)
{
	SAY("", format);
}

void verbose(const char *format, ...)
{
	struct jd_buffer *copies = message_copies;

	message_copies = NULL;
	if (be_verbose)
		SAY("", format);
	message_copies = copies;
}

int usage_error(const char *command, const char *format, ...)
{
	SAY("error: ", format);
	fprintf(stderr, "See `jitdump %s%s--help`.\n", command, command[0] ? " " : "");
	return EXIT_USAGE;
}

void show_progress(const char *task, uint64_t done, uint64_t total)
{
	static uint64_t next_time;
	uint64_t now = jd_clock_ns(CLOCK_MONOTONIC_COARSE);

	if (now < next_time)
		return;
	if (next_time && total && isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%s: %.0f%%\033[K", task, 100.0 * jd_min(done, total) / total);
		progress_is_shown = true;
	}
	next_time = now + PROGRESS_INTERVAL_NS;
}

void clear_progress(void)
{
	if (progress_is_shown)
		fputs("\r\033[K", stderr);
	progress_is_shown = false;
}

bool wants_colour(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(no_colour && no_colour[0]) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

void out_of_memory(void)
{
	die("out of memory");
}

/* Shells do not export COLUMNS, so where it is set it is meant, on a pipe too. */
struct jd_terminal terminal_of(FILE *stream)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	char *end;
	uint64_t width = columns ? strtoull(columns, &end, 10) : 0;

	if (!columns || !isdigit((unsigned char)columns[0]) || *end)
		width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
	return (struct jd_terminal){ jd_min(width, UINT16_MAX), wants_colour(stream) };
}
