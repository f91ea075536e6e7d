/* Short names for a profile's files: as few last components as tell each from all the others. */
#include "analysis/render/text.h"

#include "base/text.h"

struct path {
	const char *start, *end;
	uint32_t id;
};

static size_t common_suffix(const struct path *a, const struct path *b)
{
	const char *left = a->end, *right = b->end;

	while (left > a->start && right > b->start && left[-1] == right[-1]) {
		left--;
		right--;
	}
	return a->end - left;
}

static uint8_t byte_before(const struct path *path, size_t suffix)
{
	return path->end - suffix > path->start ? *(path->end - suffix - 1) : 0;
}

static int compare_backwards(const void *a, const void *b)
{
	size_t common = common_suffix(a, b);

	return jd_compare(byte_before(a, common), byte_before(b, common));
}

/* Once sorted backwards, the path that a path is most like is its neighbour. */
static const char *shorten(const struct path *paths, size_t count, size_t i)
{
	size_t common = jd_max(i ? common_suffix(&paths[i - 1], &paths[i]) : 0,
			       i + 1 < count ? common_suffix(&paths[i], &paths[i + 1]) : 0);
	const char *name = paths[i].end - common;

	while (name > paths[i].start && (name[-1] != '/' || !name[0]))
		name--;
	return name;
}

const char **jd_shorten_paths(const struct jd_profile *profile)
{
	size_t strings = profile->strings.set.count, count = 0;
	const char **names = calloc(strings, sizeof(*names));
	struct path *paths = names ? calloc(strings, sizeof(*paths)) : NULL;
	uint32_t kernel = JD_EMPTY_STRING;

	if (!paths) {
		free(names);
		return NULL;
	}
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct jd_profile_frame *frame = jd_profile_frame(profile, id);
		struct jd_function_key function =
			jd_profile_function(profile, frame->function)->key;
		const uint32_t files[] = { frame->file, function.file, function.module };

		for (size_t i = 0; i < JD_COUNT(files); i++) {
			const char *path = jd_profile_string(profile, files[i]);

			if (!names[files[i]])
				paths[count++] = (struct path){ path, strchr(path, 0), files[i] };
			names[files[i]] = path;
		}
		if (frame->category == JD_CATEGORY_KERNEL)
			kernel = function.module;
	}
	qsort(paths, count, sizeof(*paths), compare_backwards);
	for (size_t i = 0; i < count; i++)
		names[paths[i].id] = shorten(paths, count, i);
	if (kernel)
		names[kernel] = "kernel";
	free(paths);
	return names;
}

void jd_put_place(struct jd_buffer *buffer, const char *const *short_paths, uint32_t file,
		  uint32_t line, uint32_t module)
{
	jd_put_format(buffer, line ? "%s:%u" : "%s", short_paths[file || line ? file : module],
		      line);
}

void jd_put_definition(struct jd_buffer *buffer, const char *const *short_paths,
		       const struct jd_function_key *function)
{
	jd_put_place(buffer, short_paths, function->file, function->line, function->module);
	if (function->line && function->column)
		jd_put_format(buffer, ":%u", function->column);
}
