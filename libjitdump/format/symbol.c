#include "format/symbol.h"

#include "base/text.h"

#define MAX_TIER 256
#define MAX_FILE 4096

void jd_put_symbol(struct jd_buffer *out, const struct jd_function *function)
{
	const char *name = function->name[0] ? function->name : JD_ANONYMOUS_NAME;

	if (function->tier[0]) {
		jd_put_printable(out, function->tier, strlen(function->tier), MAX_TIER);
		jd_put(out, ": ", 2);
	}
	jd_put_printable(out, name, strlen(name), JD_MAX_SYMBOL_NAME);
	if (!function->file[0])
		return;
	jd_put(out, " (", 2);
	jd_put_printable(out, function->file, strlen(function->file), MAX_FILE);
	if (function->line) {
		jd_put_u8(out, ':');
		jd_put_decimal(out, function->line);
	}
	if (function->line && function->column) {
		jd_put_u8(out, ':');
		jd_put_decimal(out, function->column);
	}
	jd_put_u8(out, ')');
}
