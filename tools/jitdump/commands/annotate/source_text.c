/* The lines of the source files that a listing names. Each file is read once. */
#include "commands/annotate/choice.h"

#include "readers/dumps/window.h"
#include "support/messages.h"

#include <ctype.h>
#include <sys/stat.h>

#define MAX_SOURCE_SIZE (16 << 20)

static void split_lines(struct source_text *text, struct jd_span bytes)
{
	text->bytes = xmemdup(bytes.data, bytes.size, bytes.size + 1);
	for (char *start = text->bytes, *end = start + bytes.size, *feed; start < end;
	     start = feed + 1) {
		feed = memchr(start, '\n', end - start);
		feed = feed ? feed : end;
		for (char *last = feed; last >= start && (last == feed || isspace((uint8_t)*last));
		     last--)
			*last = '\0';
		*PUSH(text->lines) = start + strspn(start, " \t\v\f\r");
	}
}

static void warn_if_newer(int fd, const char *path, const char *recording)
{
	struct stat source, recorded;

	if (!fstat(fd, &source) && !stat(recording, &recorded) &&
	    source.st_mtime > recorded.st_mtime)
		warning("%s is newer than %s, so its lines may not be those that ran", path,
			recording);
}

/* Returns NULL, or why it failed. */
static const char *read_text(struct source_text *text, const char *path, const char *recording)
{
	struct file_window file;
	const char *problem = window_open(&file, path, WINDOW_FOR_LOOKUP);

	if (problem)
		return problem;
	if (file.size > MAX_SOURCE_SIZE) {
		problem = "it is larger than 16 MiB";
	} else {
		split_lines(text, window_view(&file, 0, file.size));
		warn_if_newer(file.fd, path, recording);
	}
	window_close(&file);
	return problem;
}

static struct source_text find_original_or_file(const struct sources *sources, const char *path)
{
	const struct input_options *input = sources->options;
	struct source_text text = { 0 };

	FOR_EACH(source, sources->opened) {
		const char *original = source_text_of(*source, path);

		if (original) {
			split_lines(&text, jd_span_of(original));
			return text;
		}
	}

	const char *problem = read_text(&text, path, input->path);

	for (size_t i = 0; !text.bytes && i < 2 * input->search.count; i++) {
		char *other = xasprintf("%s/%s", input->search.items[i / 2],
					i % 2 ? lbasename(path) : path);

		read_text(&text, other, input->path);
		free(other);
	}
	if (!text.bytes)
		warning("no source text for %s: %s; --search names a folder that has it", path,
			problem);
	return text;
}

const char *source_line(struct source_texts *texts, const char *path, uint32_t line)
{
	if (!path[0] || !line)
		return "";

	uint32_t id = must_id(jd_strings_add(&texts->paths, path, strlen(path)));

	if (id == texts->files.count)
		*PUSH(texts->files) = find_original_or_file(texts->sources, path);

	const struct source_text *text = &texts->files.items[id];

	return line <= text->lines.count ? text->lines.items[line - 1] : "";
}

void source_texts_deinit(struct source_texts *texts)
{
	FOR_EACH(text, texts->files) {
		free(text->bytes);
		free(text->lines.items);
	}
	free(texts->files.items);
	jd_strings_deinit(&texts->paths);
}
