#include "commands/check/check.h"

#include "base/cursor.h"
#include "format/records.h"
#include "readers/dumps/window.h"

static bool is_dump(struct file_window *file, const char *path)
{
	struct jd_cursor in = jd_cursor_over(window_view(file, 0, sizeof(uint32_t)));
	uint32_t magic = jd_get_u32(&in);
	const char *extension = strrchr(path, '.');

	/* An empty map is fine and an empty dump is not, and only the name tells which it is. */
	if (!file->size)
		return extension && !strcmp(extension, ".dump");
	return magic == JD_DUMP_MAGIC || magic == __builtin_bswap32(JD_DUMP_MAGIC);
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
