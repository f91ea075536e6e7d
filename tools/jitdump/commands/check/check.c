#include "commands/check/check.h"

#include "readers/dumps/dump_scanner.h"

static bool is_dump(const struct file_window *file, const char *path)
{
	const char *extension = strrchr(path, '.');

	/* An empty map is fine and an empty dump is not, and only the name tells which it is. */
	if (!file->size)
		return extension && !strcmp(extension, ".dump");
	return has_dump_magic(path);
}

void check_file(const char *path, struct verdict *verdict)
{
	struct file_window file;

	*verdict = (struct verdict){ .path = path };
	verdict->failure = window_open(&file, path, WINDOW_FOR_LOOKUP);
	if (verdict->failure)
		return;
	verdict->is_map = !is_dump(&file, path);
	window_close(&file);
	verdict->failure = verdict->is_map ? check_map(verdict) : check_dump(verdict);
}
