#include "replay/sources.h"

#include "readers/perfdata/features.h"
#include "support/messages.h"

#include <sys/stat.h>
#include <unistd.h>

static char *folder_of(const char *path)
{
	size_t length = strlen(path);

	/* A directory recording may be named with a slash at its end. */
	while (length && path[length - 1] == '/')
		length--;
	while (length && path[length - 1] != '/')
		length--;
	return length ? xstrndup(path, length - 1) : xstrdup(".");
}

/* Where `jitdump record` keeps the dumps of a recording, and of the one that it replaced. */
static char *dumps_folder_of(const char *path)
{
	size_t length = strlen(path), suffix = strlen(".old");

	if (length > suffix && !strcmp(path + length - suffix, ".old"))
		length -= suffix;
	return xasprintf("%.*s.dumps", (int)length, path);
}

void sources_init(struct sources *sources, const struct input_options *options,
		  const struct recording *recording, const struct prescan *prescan)
{
	*sources =
		(struct sources){ .options = options, .recording = recording, .prescan = prescan };
	sources->maps = JD_SET(uint32_t, struct known_map);
	FOR_EACH(folder, options->search)
		*PUSH(sources->roots) = xstrdup(*folder);
	*PUSH(sources->roots) = dumps_folder_of(options->path);
	*PUSH(sources->roots) = folder_of(options->path);
	FOR_EACH(mapped, prescan->dump_mappings)
		intern(&sources->dump_paths, mapped->path);
	sources->dumps = xcalloc(sources->dump_paths.set.count + 1, sizeof(*sources->dumps));
}

void sources_deinit(struct sources *sources)
{
	FOR_EACH(source, sources->opened)
		source_close(*source);
	FOR_EACH(root, sources->roots)
		free(*root);
	free(sources->opened.items);
	free(sources->roots.items);
	free(sources->dumps);

	jd_strings_deinit(&sources->dump_paths);
	jd_set_deinit(&sources->maps);
}

/* Two dumps of one process have one name, so one must not stand in for the other. */
static bool belongs_to_another_dump(const struct sources *sources, const char *candidate,
				    const char *wanted)
{
	char *real = realpath(candidate, NULL);
	bool belongs = real && strcmp(real, wanted) != 0 &&
		       jd_strings_find(&sources->dump_paths, real, strlen(real)) != JD_NONE;

	free(real);
	return belongs;
}

static char *try_path(const struct sources *sources, const char *root, const char *tail,
		      const char *wanted)
{
	char *path = xasprintf("%s%s", root, tail);

	/* A file that is there but out of reach is found, so that the reason gets told. */
	if ((access(path, F_OK) == 0 || (errno == EACCES && !root[0])) &&
	    !belongs_to_another_dump(sources, path, wanted))
		return path;
	free(path);
	return NULL;
}

/* Under each root, the whole path and then ever shorter tails of it. */
static char *search_roots(const struct sources *sources, const char *wanted, size_t first,
			  size_t end)
{
	for (const char *tail = strchr(wanted, '/'); tail; tail = strchr(tail + 1, '/')) {
		for (size_t i = first; i < end; i++) {
			char *path = try_path(sources, sources->roots.items[i], tail, wanted);

			if (path)
				return path;
		}
	}
	return NULL;
}

/* Where the user said, where it was, in its container if that still runs, beside the input. */
static char *search(const struct sources *sources, const char *wanted, uint32_t pid)
{
	size_t given = sources->options->search.count;
	char *container = xasprintf("/proc/%u/root", pid);
	char *path = search_roots(sources, wanted, 0, given);

	if (!path)
		path = try_path(sources, "", wanted, wanted);
	if (!path)
		path = try_path(sources, container, wanted, wanted);
	free(container);
	return path ? path : search_roots(sources, wanted, given, sources->roots.count);
}

/* Anyone can put a file of the right name into /tmp. */
static bool may_read(const struct sources *sources, const char *path)
{
	struct stat status;

	if (sources->options->force || geteuid() == 0 || stat(path, &status) ||
	    status.st_uid == geteuid())
		return true;
	warning("skipping %s: it belongs to another user; -f reads it all the same", path);
	return false;
}

static struct source *keep(struct sources *sources, struct source *source)
{
	if (source) {
		verbose("read %s: %u blobs", source->path, source->load_count);
		*PUSH(sources->opened) = source;
	}
	return source;
}

static uint32_t writer_of(const struct source *source)
{
	FOR_EACH(event, source->events) {
		if (event->kind == CODE_LOAD)
			return event->pid;
	}
	return source->pid;
}

static void warn_if_stopped(const struct source *source)
{
	FOR_EACH(event, source->events) {
		if (event->kind == CODE_STOP)
			warning("%s: the runtime stopped writing it (%s), so later code is missing from it",
				source->path, strerror((int)event->size));
	}
}

const struct dump *find_dump(struct sources *sources, const struct dump_mapping *mapped)
{
	uint32_t id = jd_strings_find(&sources->dump_paths, mapped->path, strlen(mapped->path));
	struct dump *dump = &sources->dumps[id];

	if (dump->is_opened || sources->is_from_catalog)
		return dump;
	dump->is_opened = true;

	char *path = search(sources, mapped->path, mapped->pid);

	if (!path)
		warning("can't find %s, the dump of process %u; if it has moved, give its folder with --search DIR",
			mapped->path, mapped->pid);
	else if (may_read(sources, path))
		dump->source = keep(sources, source_open_dump(path));
	free(path);
	if (dump->source) {
		dump->writer_pid = writer_of(dump->source);
		dump->timing =
			align_clock(dump->source, mapped, sources->recording, sources->prescan);
		warn_if_stopped(dump->source);
	}
	return dump;
}

/* The pid by which a process knows itself, if it still runs. */
static uint32_t live_inner_pid(uint32_t pid)
{
	char *path = xasprintf("/proc/%u/status", pid), line[256];
	FILE *status = fopen(path, "re");

	while (status && fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "NSpid:\t", 7))
			pid = strtoul(strrchr(line, '\t'), NULL, 10);
	}
	if (status)
		fclose(status);
	free(path);
	return pid;
}

static bool predates_process(const struct sources *sources, const char *path, uint64_t start_time)
{
	/* File times are coarse, and more so after a copy. */
	const uint64_t margin = 2 * JD_NS_PER_SECOND;
	struct stat status;
	uint64_t offset;

	if (!start_time || !wall_clock_offset(sources->recording, &offset) || stat(path, &status) ||
	    status.st_mtime * JD_NS_PER_SECOND + margin >= start_time + offset ||
	    sources->options->force)
		return false;
	warning("skipping %s: it is older than the process; -f reads it all the same", path);
	return true;
}

struct source *find_map(struct sources *sources, uint32_t pid, uint32_t inner_pid,
			uint64_t start_time)
{
	struct known_map *known = set_get(&sources->maps, &pid);

	if (known->is_opened || sources->is_from_catalog)
		return known->source;
	known->is_opened = true;

	char *wanted = xasprintf("/tmp/perf-%u.map", inner_pid ? inner_pid : live_inner_pid(pid));
	char *path = search(sources, wanted, pid);

	if (path && may_read(sources, path) && !predates_process(sources, path, start_time))
		known->source = keep(sources, source_open_map(path));
	free(wanted);
	free(path);
	return known->source;
}
