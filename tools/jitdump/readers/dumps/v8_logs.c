/* Joins the logs that V8 wrote beside a dump, one for each thread, to the dump's loads. */
#include "readers/dumps/index.h"
#include "readers/scripts/source_map.h"
#include "runtimes/v8.h"
#include "support/messages.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

struct place {
	uint64_t address, size;
};

/* The loads with one place, as a list in the order of time. */
struct loads_at {
	struct place place;
	uint32_t first; /* 1 + an event's index */
};

struct joiner {
	struct source *source;
	struct jd_set places;
	uint32_t *next; /* for each event, as `first` */
};

static void list_loads(struct joiner *joiner)
{
	const struct source *source = joiner->source;

	joiner->next = xcalloc(source->events.count + 1, sizeof(uint32_t));
	for (size_t i = source->events.count; i--;) {
		const struct code_event *event = &source->events.items[i];

		if (event->kind != CODE_LOAD || !strpbrk(source_symbol(source, event->load), "*+"))
			continue;

		struct loads_at *list =
			set_get(&joiner->places, &(struct place){ event->address, event->size });

		joiner->next[i] = list->first;
		list->first = i + 1;
	}
}

/* The log has a clock of its own. So this is the first load left that has the place and function.
 */
static const struct code_event *take_load(struct joiner *joiner, const struct v8_log *log,
					  const struct v8_code *code)
{
	const struct v8_function *function = &log->functions.items[code->function];
	struct loads_at *list =
		set_get(&joiner->places, &(struct place){ code->address, code->size });
	char position[32], line[16];

	snprintf(position, sizeof(position), ":%u:%u", function->line, function->column);
	/* Before node 20, a dump has no columns. */
	snprintf(line, sizeof(line), ":%u", function->line);
	for (uint32_t *link = &list->first; *link; link = &joiner->next[*link - 1]) {
		const struct code_event *event = &joiner->source->events.items[*link - 1];
		struct text symbol = text_of(source_symbol(joiner->source, event->load));

		if (take_suffix(&symbol, position) || take_suffix(&symbol, line)) {
			*link = joiner->next[*link - 1];
			return event;
		}
	}
	return NULL;
}

static const char *kind_of(const struct v8_deopt *deopt)
{
	if (strstr(deopt->reason, "(OSR)"))
		return "osr";
	/* The other kind only marks code, which is then dropped or deoptimised later. */
	return strstr(deopt->kind, "dependency") ? "invalidation" : "deopt";
}

static void add_deopt(struct source *source, const struct v8_deopt *deopt,
		      const struct v8_code *code, const struct code_event *load)
{
	/* V8 names no reason when it drops code because something that it assumed has changed. */
	const char *reason =
		strcmp(deopt->reason, "(unknown)") != 0 ? deopt->reason : "a changed assumption";
	struct jd_event event = { load->address, kind_of(deopt), reason,        "",
				  deopt->file,   deopt->line,    deopt->column, deopt->frame };
	struct jd_buffer payload = { 0 };

	map_position(source, &event.file, &event.line, &event.column);
	jd_put_event(&payload, &event);
	must(!payload.failed);
	add_note(source, load->time + (deopt->time - jd_min(code->time, deopt->time)) * 1000,
		 JD_SECTION_EVENT, jd_buffer_span(&payload));
	jd_buffer_deinit(&payload);
}

static void join(struct joiner *joiner, struct v8_log *log)
{
	const struct code_event **loads =
		xcalloc(log->codes.count + 1, sizeof(const struct code_event *));

	for (size_t i = 0; i < log->codes.count; i++) {
		if (!(loads[i] = take_load(joiner, log, &log->codes.items[i])))
			continue;

		uint32_t load = loads[i]->load;

		*(struct logged_load *)set_get(&joiner->source->index->logged_loads, &load) =
			(struct logged_load){ load, log, &log->codes.items[i] };
	}
	FOR_EACH(deopt, log->deopts) {
		if (loads[deopt->code])
			add_deopt(joiner->source, deopt, &log->codes.items[deopt->code],
				  loads[deopt->code]);
	}
	free(loads);
}

static void read_log(struct joiner *joiner, const char *path)
{
	struct file_window window;
	const char *problem = window_open(&window, path, WINDOW_FOR_LOOKUP);
	FILE *file = problem || window.size > MAX_V8_LOG_SIZE ? NULL : fdopen(dup(window.fd), "r");

	if (!problem)
		window_close(&window);
	if (!file) {
		warning("%s is not read, so inlined calls count as their callers': %s", path,
			problem ? problem : "it is larger than 2 GiB, which is the limit");
		return;
	}

	struct v8_log *log = *PUSH(joiner->source->index->v8_logs) = xmalloc(sizeof(*log));

	v8_log_read(log, file);
	fclose(file);
	verbose("read %s: %zu optimised blobs", path, log->codes.count);
	if (!joiner->next)
		list_loads(joiner);
	join(joiner, log);
}

void read_v8_logs(struct source *source)
{
	if (source->is_map || !source->may_have_v8_logs)
		return;

	struct joiner joiner = { source, .places = JD_SET(struct place, struct loads_at) };
	char *folder =
		xasprintf("%.*s.", (int)(lbasename(source->path) - source->path), source->path);
	char *pid = xasprintf("%u", source->pid),
	     *pattern = fill_in(v8_stray_files.log_pattern, pid);
	DIR *listing = opendir(folder);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		char *path = fnmatch(pattern, entry->d_name, 0)
				     ? NULL
				     : xasprintf("%s/%s", folder, entry->d_name);

		if (path)
			read_log(&joiner, path);
		free(path);
	}
	if (listing)
		closedir(listing);
	jd_set_deinit(&joiner.places);
	free(joiner.next);
	free(pattern);
	free(pid);
	free(folder);
}

static void read_script(const char *file, struct jd_buffer *bytes)
{
	char *path = path_of_script(file);
	struct file_window window;

	if (path[0] == '/' && !window_open(&window, path, WINDOW_FOR_LOOKUP)) {
		struct jd_span text =
			window_view(&window, 0, jd_min(window.size, MAX_SOURCE_MAP_SIZE));

		jd_put(bytes, text.data, text.size);
		window_close(&window);
	}
	free(path);
}

void add_v8_inline_frames(struct blob *blob)
{
	const struct jd_set *loads = &blob->source->index->logged_loads;
	uint32_t id = jd_set_find(loads, &blob->load);
	const struct logged_load *logged =
		id == JD_NONE || blob->code->block.size ? NULL : jd_set_item(loads, id);
	struct jd_code *code =
		logged ? v8_code_tables(logged->log, logged->code, blob->code, read_script) : NULL;

	if (!code)
		return;
	free(blob->code);
	blob->code = code;
}
