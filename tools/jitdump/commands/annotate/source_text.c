#include "commands/annotate/source_text.h"

#include "readers/dumps/source.h"

#include "readers/dumps/window.h"
#include "support/messages.h"

#include <ctype.h>
#include <sys/stat.h>

#define MAX_SOURCE_SIZE (16 << 20)
#define LONGEST_LINE 200
/* In a minified line, so much is shown on either side of the column. */
#define BEFORE_COLUMN 30
#define FROM_COLUMN 50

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
		*PUSH(text->lines) = start;
	}
}

static bool warn_if_newer(int fd, const char *path, const char *recording)
{
	struct stat source, recorded;
	bool is_newer = !fstat(fd, &source) && !stat(recording, &recorded) &&
			source.st_mtime > recorded.st_mtime;

	if (is_newer)
		warning("%s is newer than %s, so its lines may not be those that ran", path,
			recording);
	return is_newer;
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
		text->is_newer = warn_if_newer(file.fd, path, recording);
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
	text.problem = text.bytes ? NULL : problem;
	if (!text.bytes)
		warning("no source text for %s: %s; --search names a folder that has it", path,
			problem);
	return text;
}

const struct source_text *source_text_at(struct source_texts *texts, const char *path)
{
	uint32_t id = must_id(jd_strings_add(&texts->paths, path, strlen(path)));

	if (id == texts->files.count)
		*PUSH(texts->files) = find_original_or_file(texts->sources, path);
	return &texts->files.items[id];
}

static const char *source_line(struct source_texts *texts, const char *path, uint32_t line)
{
	if (!path[0] || !line)
		return "";

	const struct source_text *text = source_text_at(texts, path);

	return line <= text->lines.count ? text->lines.items[line - 1] : "";
}

bool is_minified(struct source_texts *texts, struct jd_position position)
{
	return position.column && strnlen(source_line(texts, position.file, position.line),
					  LONGEST_LINE + 1) > LONGEST_LINE;
}

/* Columns count UTF-16 units, as in JavaScript. */
static const char *skip_columns(const char *text, uint32_t count)
{
	for (uint32_t seen = 0; *text && (seen < count || (*text & 0xc0) == 0x80); text++)
		seen += ((*text & 0xc0) != 0x80) + ((uint8_t)*text >= 0xf0);
	return text;
}

char *source_excerpt(struct source_texts *texts, struct jd_position position)
{
	const char *line = source_line(texts, position.file, position.line);
	struct jd_buffer excerpt = { 0 };

	if (!is_minified(texts, position))
		return printable(line + strspn(line, " \t\v\f\r"), LONGEST_LINE);

	uint32_t before = jd_min(position.column - 1, BEFORE_COLUMN);
	const char *start = skip_columns(line, position.column - 1 - before),
		   *at = skip_columns(start, before);

	jd_put_text(&excerpt, start > line ? "..." : "");
	jd_put_printable(&excerpt, start, at - start, LONGEST_LINE);
	jd_put_text(&excerpt, "▸");
	jd_put_printable(&excerpt, at, strnlen(at, LONGEST_LINE), FROM_COLUMN);
	return (char *)string_of(&excerpt);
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
