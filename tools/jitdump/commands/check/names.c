/* The rules on names that dumps and maps share. */
#include "commands/check/check.h"

#include "base/text.h"

#define MAX_PID_DIGITS 10
#define DELETE 0x7f

int64_t check_file_name(struct verdict *verdict, const char *prefix, const char *suffix)
{
	const char *slash = strrchr(verdict->path, '/'), *name = slash ? slash + 1 : verdict->path;

	if (!strncmp(name, prefix, strlen(prefix))) {
		const char *pid = name + strlen(prefix);
		size_t digits = strspn(pid, "0123456789");

		if (digits && digits <= MAX_PID_DIGITS && pid[0] != '0' &&
		    !strcmp(pid + digits, suffix))
			return strtoll(pid, NULL, 10);
	}
	add_finding(verdict, FINDING_FILE_NAME, 0, NULL);
	return -1;
}

void check_symbol_text(struct verdict *verdict, uint64_t offset, const char *symbol, size_t length)
{
	bool is_invalid = false, has_control = false;

	for (size_t i = 0, step; i < length; i += jd_max(step, 1)) {
		uint8_t byte = symbol[i];

		step = jd_utf8_length(symbol + i, length - i);
		is_invalid |= !step;
		/* In a map, a line break has a finding of its own. */
		has_control |= (byte < ' ' || byte == DELETE) && !(verdict->is_map && byte == '\n');
	}
	if (is_invalid && verdict->is_map)
		add_finding(verdict, FINDING_MAP_INVALID_UTF8, offset, symbol);
	if (has_control || (is_invalid && !verdict->is_map))
		add_finding(verdict, FINDING_NAME_NOT_TEXT, offset, symbol);
}
