#include "emitter/messages.h"

#include "base/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_MESSAGE 768

static bool allowed;
static struct stat first_stderr;

void jd_allow_warnings(void)
{
	allowed = fstat(STDERR_FILENO, &first_stderr) == 0;
}

/* A host that closed every descriptor may have one of its data files at number 2. */
static bool stderr_is_unchanged(void)
{
	struct stat now;

	return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
	       now.st_ino == first_stderr.st_ino;
}

void jd_print(const char *text)
{
	struct jd_signal_guard guard;

	jd_signal_guard_begin(&guard);
	while (write(STDERR_FILENO, text, strlen(text)) < 0 && errno == EINTR)
		;
	jd_signal_guard_end(&guard);
}

void jd_warn(int error, const char *format, ...)
{
	char message[MAX_MESSAGE], line[MAX_MESSAGE + 128];
	va_list arguments;

	if (!allowed || !stderr_is_unchanged())
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	for (char *c = message; *c; c++) {
		if ((uint8_t)*c < ' ')
			*c = '?';
	}
	snprintf(line, sizeof(line), "jitdump: %s%s%.100s\n", message, error ? ": " : "",
		 error ? strerror(-error) : "");
	jd_print(line);
}
