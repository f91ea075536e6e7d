/* Finds the source maps of a dump's scripts, and puts its functions and lines in the original
 * files. */
#include "readers/dumps/index.h"
#include "readers/scripts/source_map.h"
#include "runtimes/naming.h"
#include "support/messages.h"

#include <resolv.h>
#include <sys/stat.h>

/* In seconds. A build writes a script and its map one after the other, and so does a copy. */
#define SAME_BUILD 60
/* Most scripts have no map, and their ends show it. */
#define TAIL_SIZE 4096

struct mapped_script {
	const char *file; /* as the runtime names it; in the index's strings */
	bool is_sought, is_told;
	struct source_map *map;
	char *problem;
};

struct loaded {
	struct file_window window;
	struct jd_span bytes;
	struct timespec changed;
};

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Returns NULL, or why it failed. Then there is nothing to close. */
static const char *open_file(struct loaded *file, const char *path)
{
	const char *problem = window_open(&file->window, path, WINDOW_FOR_LOOKUP);
	struct stat status = { 0 };

	if (problem)
		return problem;
	fstat(file->window.fd, &status);
	file->changed = status.st_mtim;
	if (file->window.size <= MAX_SOURCE_MAP_SIZE)
		return NULL;
	window_close(&file->window);
	return "it is larger than 256 MiB, which is the limit";
}

static char *folder_of(const char *path)
{
	return xstrndup(path, lbasename(path) - path);
}

/* These return what is wrong, allocated, or NULL. */
static char *parse(struct mapped_script *script, struct jd_span json, struct jd_span text,
		   const char *path)
{
	char *folder = folder_of(path);
	const char *problem =
		source_map_init(script->map = xmalloc(sizeof(*script->map)), json, text, folder);

	free(folder);
	return problem ? xstrdup(problem) : NULL;
}

static char *read_inline_map(struct mapped_script *script, const char *url,
			     const struct loaded *file, const char *path)
{
	const char *data = strstr(url, ";base64,");
	uint8_t *json = xmalloc(strlen(url));
	int size = data ? b64_pton(data + strlen(";base64,"), json, strlen(url)) : -1;
	char *problem = size < 0 ? xstrdup("is damaged: it is not in base 64")
				 : parse(script, (struct jd_span){ json, size }, file->bytes, path);

	free(json);
	return problem;
}

static char *read_external_map(struct mapped_script *script, char *url, const struct loaded *file,
			       const char *path, struct timespec run_end)
{
	url[strcspn(url, "?#")] = '\0';

	char *folder = folder_of(path), *map_path = resolve_url(folder, url), *problem;
	struct loaded map;
	const char *cause =
		map_path[0] == '/' ? open_file(&map, map_path) : "it is no file on this machine";

	if (cause)
		problem = xasprintf("%s can't be read: %s", map_path, cause);
	else if (map.changed.tv_sec + SAME_BUILD < file->changed.tv_sec ||
		 is_later(map.changed, run_end))
		problem = xasprintf("is stale: %s is %s", map_path,
				    is_later(map.changed, run_end) ? "newer than the run"
								   : "older than the script");
	else
		problem = parse(script, window_view(&map.window, 0, map.window.size), file->bytes,
				map_path);
	if (!cause)
		window_close(&map.window);
	free(map_path);
	free(folder);
	return problem;
}

/* An inline map may be longer than the tail, which then is all one word. */
static bool may_have_map(struct file_window *window)
{
	size_t size = jd_min(window->size, TAIL_SIZE);
	struct jd_span tail = window_view(window, window->size - size, size);

	return tail.size && (memmem(tail.data, tail.size, "MappingURL", strlen("MappingURL")) ||
			     !memchr(tail.data, ' ', tail.size / 2));
}

static void seek_map(const struct source *source, struct mapped_script *script)
{
	char *path = path_of_script(script->file);
	struct loaded file;

	if (path[0] == '/' && !open_file(&file, path)) {
		file.bytes = may_have_map(&file.window)
				     ? window_view(&file.window, 0, file.window.size)
				     : (struct jd_span){ 0 };

		struct jd_span found = file.bytes.size ? source_map_url(file.bytes) : file.bytes;
		char *url = found.size ? xstrndup((const char *)found.data, found.size) : NULL;

		if (url && is_later(file.changed, source->run_end))
			script->problem = xstrdup("is stale: the script has changed since the run");
		else if (url && !strncmp(url, "data:", strlen("data:")))
			script->problem = read_inline_map(script, url, &file, path);
		else if (url)
			script->problem =
				read_external_map(script, url, &file, path, source->run_end);
		free(url);
		window_close(&file.window);
	}
	free(path);
}

static struct mapped_script *script_of(struct source *source, const char *file)
{
	struct source_index *index = source->index;

	if (!index->mapped_scripts.item_size)
		index->mapped_scripts = JD_SET(const char *, struct mapped_script);
	file = intern(&index->strings, file);

	struct mapped_script *script = set_get(&index->mapped_scripts, &file);

	if (script->is_sought)
		return script;
	script->is_sought = true;
	seek_map(source, script);
	for (size_t i = 0; script->map && !script->problem && i < script->map->sources.count; i++) {
		const struct map_source *original = &script->map->sources.items[i];
		const char *path = intern(&index->strings, original->path);

		if (original->text)
			((struct original_text *)set_get(&index->texts, &path))->text =
				original->text;
	}
	return script;
}

static const struct source_map *map_of(struct source *source, const char *file)
{
	const struct mapped_script *script = script_of(source, file);

	return script->problem ? NULL : script->map;
}

void map_position(struct source *source, const char **file, uint32_t *line, uint32_t *column)
{
	const struct source_map *map = *column ? map_of(source, *file) : NULL;
	struct original original;

	if (!map || !find_original(map, *line, *column, &original))
		return;
	*file = intern(&source->index->strings, original.file);
	*line = original.line;
	*column = original.column;

	uint32_t text = jd_set_find(&source->index->texts, file);

	if (text != JD_NONE)
		((struct original_text *)jd_set_item(&source->index->texts, text))->is_needed |=
			source->index->blobs.count > 0;
}

/* V8 puts what a function was assigned to before its name, as in "a.prototype.b" and "get b". */
static void map_function(struct source *source, const char **name, const char **file,
			 uint32_t *line, uint32_t *column)
{
	const struct source_map *map =
		*column && *line + *column > 2 ? map_of(source, *file) : NULL;
	const char *own = *name + strlen(*name);

	if (!map)
		return;
	while (own > *name && !strchr(". ", own[-1]))
		own--;

	const char *original = original_name(map, *line, *column, own);

	if (original && strcmp(original, own) != 0)
		*name = intern(&source->index->strings, original);
	map_position(source, file, line, column);
}

void map_functions(struct source *source)
{
	struct jd_buffer storage = { 0 };

	for (uint32_t load = 0; load < source->load_count; load++) {
		struct jd_function function;

		if (source->index->loads.items[load].has_function ||
		    !strchr(source_symbol(source, load), '/'))
			continue;
		source_function(source, load, &function, &storage);

		const char *generated = function.file;

		map_function(source, &function.name, &function.file, &function.line,
			     &function.column);
		if (function.file != generated)
			index_set_function(source, load, &function);
	}
	jd_buffer_deinit(&storage);
}

/* Packages often name maps that they don't ship, so only scripts with samples are told of, and one
 * aloud. */
static void tell_problem(struct source *source, struct mapped_script *script)
{
	if (!script->problem || script->is_told)
		return;
	(source->index->has_warned_of_map ? verbose : warning)(
		"%s keeps its generated names and lines, since its source map %s", script->file,
		script->problem);
	script->is_told = source->index->has_warned_of_map = true;
}

void map_tables(struct source *source, uint32_t load, struct jd_code *code)
{
	struct jd_buffer storage = { 0 };
	struct jd_function generated;

	if (!(source->index->mapped_scripts.count || source->may_have_v8_logs) || code->block.size)
		return;
	split_symbol(source_symbol(source, load), &generated, &storage);
	if (generated.column || (generated.line && source->may_have_v8_logs)) {
		struct mapped_script *script = script_of(source, generated.file);

		if (!generated.column && script->map && !script->problem)
			script->problem =
				xstrdup("needs columns, which node gives from version 20");
		tell_problem(source, script);
	}
	jd_buffer_deinit(&storage);
	for (struct jd_code_inlinee *call = code->inlinees;
	     call < code->inlinees + code->inlinee_count; call++) {
		map_function(source, &call->name, &call->file, &call->line, &call->column);
		map_position(source, &call->call_file, &call->call_line, &call->call_column);
	}
	for (struct jd_code_line *row = code->lines; row < code->lines + code->line_count; row++)
		map_position(source, &row->file, &row->line, &row->column);
}

void close_source_maps(struct source *source)
{
	for (uint32_t id = 0; id < source->index->mapped_scripts.count; id++) {
		struct mapped_script *script = jd_set_item(&source->index->mapped_scripts, id);

		if (script->map)
			source_map_deinit(script->map);
		free(script->map);
		free(script->problem);
	}
	jd_set_deinit(&source->index->mapped_scripts);
}
