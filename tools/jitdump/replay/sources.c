/* The places where dumps and maps are looked for, and the rules on which of them may be read. */
#include "replay/sources.h"

#include "readers/perfdata/features.h"
#include "replay/process.h"
#include "support/messages.h"

#include <errno.h>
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

const char *run_folder_of(const struct recording *recording)
{
	const char *path = last_recorded_argument(recording);

	return strncmp(lbasename(path), RUN_PREFIX, strlen(RUN_PREFIX)) ? "" : path;
}

/* The run's folder may have been moved with the recording, and may have been renamed like it. */
static void add_run_folders(struct sources *sources, const char *run)
{
	char *home = folder_of(run), *beside = folder_of(sources->options->path),
	     *named = dumps_folder_of(sources->options->path);

	*PUSH(sources->roots) = xstrdup(run);
	*PUSH(sources->roots) = xasprintf("%s/%s/%s", beside, lbasename(home), lbasename(run));
	*PUSH(sources->roots) = xasprintf("%s/%s", named, lbasename(run));
	FOR_EACH(given, sources->options->search)
		*PUSH(sources->roots) = xasprintf("%s/%s", *given, lbasename(run));
	free(home);
	free(beside);
	free(named);
}

/* With no clock on record, the file's own time has to do. */
static uint64_t end_on_wall_clock(const struct recording *recording, const struct prescan *prescan)
{
	struct stat status;
	uint64_t offset;

	if (prescan->last_time && wall_clock_offset(recording, &offset))
		return prescan->last_time + offset;
	return fstat(recording->files.items[0].fd, &status) ? 0
							    : status.st_mtime * JD_NS_PER_SECOND;
}

void sources_init(struct sources *sources, const struct input_options *options,
		  struct recording *recording, const struct prescan *prescan)
{
	*sources = (struct sources){ options, recording, prescan,
				     end_on_wall_clock(recording, prescan),
				     .maps = JD_SET(uint32_t, struct known_map) };
	FOR_EACH(folder, options->search)
		*PUSH(sources->roots) = xstrdup(*folder);
	if (run_folder_of(recording)[0])
		add_run_folders(sources, run_folder_of(recording));
	*PUSH(sources->roots) = dumps_folder_of(options->path);
	*PUSH(sources->roots) = folder_of(options->path);
	FOR_EACH(mapped, prescan->dump_mappings)
		dump_entry(sources, mapped->path);
}

void sources_deinit(struct sources *sources)
{
	FOR_EACH(source, sources->opened)
		source_close(*source);
	FOR_EACH(root, sources->roots)
		free(*root);
	FOR_EACH(dump, sources->dumps)
		free(*dump);
	FOR_EACH(map, sources->loose_maps)
		free(map->path);
	free(sources->opened.items);
	free(sources->roots.items);
	free(sources->dumps.items);
	free(sources->loose_maps.items);
	free(sources->addresses.items);
	jd_strings_deinit(&sources->dump_paths);
	jd_set_deinit(&sources->maps);
}

struct dump *dump_entry(struct sources *sources, const char *path)
{
	uint32_t id = must_id(jd_strings_add(&sources->dump_paths, path, strlen(path)));

	if (id == sources->dumps.count)
		*PUSH(sources->dumps) = xcalloc(1, sizeof(struct dump));
	return sources->dumps.items[id];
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

/*
 * In this order: where the user said; where `record` moved it, as a later process may have used its
 * first place; that place; its container, if that still runs; and beside the input.
 */
char *search_for(const struct sources *sources, const char *wanted, uint32_t pid)
{
	size_t given = sources->options->search.count;
	char *container = xasprintf("/proc/%u/root", pid), *path = NULL;

	FOR_EACH(file, sources->options->search) {
		if (!path && !strcmp(lbasename(*file), lbasename(wanted)))
			path = try_path(sources, *file, "", wanted);
	}
	if (!path)
		path = search_roots(sources, wanted, 0, given);
	if (!path && run_folder_of(sources->recording)[0])
		path = try_path(sources, sources->roots.items[given], wanted, wanted);
	if (!path)
		path = try_path(sources, "", wanted, wanted);
	if (!path)
		path = try_path(sources, container, wanted, wanted);
	free(container);
	return path ? path : search_roots(sources, wanted, given, sources->roots.count);
}

uint32_t live_inner_pid(uint32_t pid)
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

/* Anyone can put a file of the right name into /tmp. */
bool may_read(const struct sources *sources, const char *path)
{
	struct stat status;

	if (sources->options->force || geteuid() == 0 || stat(path, &status) ||
	    status.st_uid == geteuid())
		return true;
	warning("skipping %s: it belongs to another user; -f reads it all the same", path);
	return false;
}

bool predates(const struct sources *sources, const char *path, const struct process *process)
{
	struct stat status;
	uint64_t offset;

	/* After an exec, the file may be from before it. */
	if (process->generation != 1 || !process->start_time ||
	    !wall_clock_offset(sources->recording, &offset) || stat(path, &status) ||
	    status.st_mtime * JD_NS_PER_SECOND + FILE_TIME_MARGIN >= process->start_time + offset ||
	    sources->options->force)
		return false;
	warning("skipping %s: it is older than the process; -f reads it all the same", path);
	return true;
}

static struct timespec end_of_run(const struct sources *sources, const struct source *source)
{
	struct stat status = { 0 };

	if (!sources->end_on_wall_clock && !stat(source->path, &status))
		return status.st_mtim;
	return (struct timespec){ (time_t)(sources->end_on_wall_clock / JD_NS_PER_SECOND),
				  (long)(sources->end_on_wall_clock % JD_NS_PER_SECOND) };
}

struct source *keep_source(struct sources *sources, struct source *source)
{
	if (source) {
		verbose("read %s: %u blobs", source->path, source->load_count);
		*PUSH(sources->opened) = source;
		source->run_end = end_of_run(sources, source);
		source_complete(source);
	}
	return source;
}
