/* Finds and opens each process's dumps. */
#include "readers/dumps/dump_scanner.h"
#include "replay/process.h"
#include "support/messages.h"

#include <glob.h>
#include <unistd.h>

void find_writers(struct dump *dump)
{
	bool has_load = false;

	dump->writer_pid = dump->source->pid;
	FOR_EACH(event, dump->source->events) {
		if (event->kind == CODE_LOAD && !has_load)
			dump->writer_pid = event->pid;
		has_load |= event->kind == CODE_LOAD;
		dump->has_other_writers |= has_load && event->pid != dump->writer_pid;
	}
}

/* A dump that was cut, or had no room to say that it stopped, is good up to its last record. */
static void add_missing_stop(struct source *source, uint32_t pid)
{
	const struct code_event *last =
		source->events.count ? &source->events.items[source->events.count - 1] : NULL;
	struct code_event stop = { last ? last->time : 0, .size = source->stop_in_header,
				   .pid = pid, .kind = CODE_STOP };

	if ((source->stop_in_header || source->repairs[REPAIR_CUT_TAIL]) &&
	    !(last && last->kind == CODE_STOP))
		*PUSH(source->events) = stop;
}

static void warn_if_stopped(const struct sources *sources, const struct source *source)
{
	FOR_EACH(event, source->events) {
		if (event->kind == CODE_STOP && event->size)
			warning("%s: the runtime stopped writing it (%s), so later code is missing from it",
				source->path, strerror((int)event->size));
		else if (event->kind == CODE_STOP && event->time <= sources->prescan->last_time)
			warning("%s ends within a record, so later code is missing from it; its disk was full, or its runtime was killed or has not yet written all of it",
				source->path);
	}
}

/* Takes over path. */
static void open_dump(struct sources *sources, struct dump *dump, char *path,
		      const struct dump_mapping *mapped)
{
	dump->exists = true;
	if (may_read(sources, path))
		dump->source = keep_source(sources, source_open_dump(path));
	free(path);
	if (!dump->source)
		return;
	find_writers(dump);
	dump->timing = align_clock(sources, dump->source, mapped);
	add_missing_stop(dump->source, dump->writer_pid);
	warn_if_stopped(sources, dump->source);
}

/* A file of --search with any name, by the pid in its header. */
static char *given_dump(const struct sources *sources, uint32_t pid)
{
	FOR_EACH(path, sources->options->search) {
		struct dump_scanner scanner;

		if (dump_scanner_open(&scanner, *path, WINDOW_FOR_LOOKUP,
				      (struct fault_listener){ 0 }))
			continue;

		bool is_its_own = scanner.header.pid == pid;

		dump_scanner_close(&scanner);
		if (is_its_own)
			return xstrdup(*path);
	}
	return NULL;
}

/* Whether all that the dump says happened after the process with this pid had ended. */
static bool is_of_later_process(const struct sources *sources, const struct dump *dump,
				uint32_t pid)
{
	uint64_t end = lifetime_of(sources->prescan, pid).end_time;

	return dump->source && dump->timing == TIMING_EXACT && end && dump->source->events.count &&
	       dump->source->events.items[0].time > end;
}

const struct dump *find_dump(struct sources *sources, const struct dump_mapping *mapped)
{
	static const struct dump overwritten = { .exists = true };
	struct dump *dump = dump_entry(sources, mapped->path);

	if (!dump->is_opened && !sources->is_from_catalog) {
		char *path = search_for(sources, mapped->path, mapped->pid);

		if (!path)
			path = given_dump(sources, pid_in_dump_name(mapped->path));
		if (path)
			open_dump(sources, dump, path, mapped);
		else
			warning("can't find %s, the dump of process %u; if it has moved, give its folder with --search DIR",
				mapped->path, mapped->pid);
	}
	dump->is_opened = dump->exists = true;
	if (!is_of_later_process(sources, dump, mapped->pid))
		return dump;
	warning("%s: a later process with the same pid has overwritten the dump of process %u; run the two in different folders",
		mapped->path, mapped->pid);
	return &overwritten;
}

/* Bun names its dump jit-TID-PID-XXXXXX. */
static char *mapped_dump(const struct sources *sources, const struct process *process,
			 uint64_t *time)
{
	jd_for_each_range(range, &process->mappings) {
		const struct mapping *mapping = range->value;
		const char *mapped = mapping->object->path;

		if (mapping->bias != range->start || mapping->object->build_id_size ||
		    mapped[0] != '/' || mapped[1] == '/' ||
		    (process->parent && mapping->time < process->start_time))
			continue;

		char *path = search_for(sources, mapped, process->pid);

		if (path && has_dump_magic(path)) {
			*time = mapping->time;
			return path;
		}
		free(path);
	}
	return NULL;
}

/* libjitdump's private folder, under one root. */
static char *in_private_folder(const char *root, uint32_t pid)
{
	char *pattern = xasprintf("%s/jitdump-%u.*/jit-%u.dump", root, pid, pid);
	glob_t found = { 0 };
	char *path = glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1
			     ? xstrdup(found.gl_pathv[0])
			     : NULL;

	globfree(&found);
	free(pattern);
	return path;
}

static char *dump_by_pid(const struct sources *sources, const struct process *process)
{
	uint32_t pid = live_inner_pid(process->pid);
	char *usual = xasprintf("/tmp/jit-%u.dump", pid), *path = given_dump(sources, pid);

	if (!path)
		path = search_for(sources, usual, process->pid);
	FOR_EACH(root, sources->roots)
		path = path ? path : in_private_folder(*root, pid);
	free(usual);
	return path ? path : in_private_folder("/tmp", pid);
}

const struct dump *find_unannounced_dump(struct sources *sources, const struct process *process)
{
	char *key = xasprintf("process %u.%u", process->pid, process->generation);
	struct dump *dump = dump_entry(sources, key);
	struct dump_mapping mapped = { .pid = process->pid, .path = key };

	if (!dump->is_opened && !sources->is_from_catalog) {
		char *path = mapped_dump(sources, process, &mapped.time);

		if (!path && (path = dump_by_pid(sources, process)) &&
		    predates(sources, path, process)) {
			dump->exists = true;
			free(path);
		} else if (path) {
			open_dump(sources, dump, path, &mapped);
		}
	}
	if (!dump->is_opened && is_of_later_process(sources, dump, process->pid)) {
		warning("skipping %s: a later process with the same pid wrote it",
			dump->source->path);
		dump->source = NULL;
	}
	dump->is_opened = true;
	free(key);
	return dump;
}

/* LLVM may tell both perf and GDB of its code, and that is one compilation. */
static void drop_known_code(struct source *source, const struct process *process)
{
	struct jd_set known = JD_SET(uint64_t[2], uint64_t[2]);
	size_t kept = 0;

	FOR_EACH(view, process->code.views) {
		FOR_EACH(event, view->dump->source->events)
			set_get(&known, (uint64_t[]){ event->address, event->size });
	}
	FOR_EACH(event, source->events) {
		if (jd_set_find(&known, (uint64_t[]){ event->address, event->size }) == JD_NONE)
			source->events.items[kept++] = *event;
	}
	source->events.count = kept;
	jd_set_deinit(&known);
}

const struct dump *find_object_dump(struct sources *sources, const struct process *process)
{
	if (!run_folder_of(sources->recording)[0] && !sources->is_from_catalog)
		return NULL;

	char *key = xasprintf("objects of process %u", process->pid);
	struct dump *dump = dump_entry(sources, key);

	FOR_EACH(root, sources->roots) {
		char *path = xasprintf("%s/" OBJECT_DUMP_NAME, *root, (int)process->pid);

		if (dump->is_opened || dump->exists || sources->is_from_catalog ||
		    access(path, F_OK)) {
			free(path);
			continue;
		}
		open_dump(sources, dump, path,
			  &(struct dump_mapping){ .pid = process->pid, .path = key });
		if (dump->source)
			drop_known_code(dump->source, process);
	}
	dump->is_opened = true;
	free(key);
	return dump->source && dump->source->events.count ? dump : NULL;
}
