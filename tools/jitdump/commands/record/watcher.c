#include "commands/record/watcher.h"

#include "analysis/symbols/object.h"
#include "base/host.h"
#include "commands/record/attach.h"
#include "commands/record/gdb_list.h"
#include "replay/sources.h"
#include "support/messages.h"

#include <glob.h>
#include <semaphore.h>

#define DESCRIPTOR "__jit_debug_descriptor"
#define READ_INTERVAL_NS 20000000
#define SEARCH_INTERVAL_NS 100000000
/* Where there are many processes or objects, the pauses grow to so many times the work. */
#define PAUSE_PER_WORK 100

struct known_file {
	const char *key; /* the end of its line in the maps: its device, inode and path */
	bool is_read;
	uint64_t descriptor; /* its address in the file, or 0 */
	struct jd_text_segment text;
};

struct watched {
	struct gdb_dump dump;
	ARRAY(struct gdb_list) lists;
	bool is_refused;
};

struct watcher {
	pthread_t thread;
	sem_t stop;
	const char *folder;
	ARRAY(struct watched) processes;
	struct jd_strings keys;
	struct jd_set files;
	uint64_t last_search;
};

static uint64_t find_in_symbols(const struct jd_object *object, const char *table,
				const char *strings)
{
	struct jd_span names = jd_object_section(object, strings, NULL);
	bool has_name = names.size && !names.data[names.size - 1] &&
			memmem(names.data, names.size, DESCRIPTOR, sizeof(DESCRIPTOR));
	GElf_Shdr header;
	Elf_Data *symbols =
		has_name ? elf_getdata(jd_object_find_section(object, table, &header), NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_shndx && symbol.st_name < names.size &&
		    !strcmp((const char *)names.data + symbol.st_name, DESCRIPTOR))
			return symbol.st_value;
	}
	return 0;
}

/* A runtime that we know has a dump of its own, and its large symbol table is not worth reading. */
static void read_file(struct known_file *file, pid_t pid, const char *path)
{
	char *in_root = xasprintf("/proc/%d/root%s", pid, path);
	const struct runtime *runtime = runtime_of_file(path);
	struct jd_object *object = runtime && runtime->switches ? NULL : jd_object_open(in_root);

	if (object && object->text_count) {
		file->descriptor = find_in_symbols(object, ".dynsym", ".dynstr");
		file->descriptor = file->descriptor ? file->descriptor
						    : find_in_symbols(object, ".symtab", ".strtab");
		file->text = object->text[0];
	}
	file->is_read = true;
	if (object)
		jd_object_close(object);
	free(in_root);
}

/* line is "START-END r-xp OFFSET DEVICE INODE PATH". 0 if it does not map the code of a file with a
 * descriptor. */
static uint64_t descriptor_in(struct watcher *watcher, pid_t pid, const char *line)
{
	const char *rights = strchr(line, ' '), *path = strchr(line, '/');
	char *after_offset;

	if (!path || !rights || strncmp(rights, " r-xp ", strlen(" r-xp ")) != 0)
		return 0;

	uint64_t start = strtoull(line, NULL, 16),
		 offset = strtoull(rights + strlen(" r-xp "), &after_offset, 16);
	const char *key = intern(&watcher->keys, after_offset);
	struct known_file *file = set_get(&watcher->files, &key);

	if (!file->is_read)
		read_file(file, pid, path);
	if (!file->descriptor || offset > file->text.offset)
		return 0;
	return start + (file->text.offset - offset) - file->text.address + file->descriptor;
}

/* False if the process has ended. */
static bool find_lists(struct watcher *watcher, struct watched *process)
{
	char *maps = read_proc(process->dump.pid, "maps");
	bool lives = maps[0];
	size_t kept = 0;

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		uint64_t descriptor = descriptor_in(watcher, process->dump.pid, line);
		size_t i = kept;

		while (i < process->lists.count && process->lists.items[i].descriptor != descriptor)
			i++;
		if (!descriptor)
			continue;
		if (i == process->lists.count)
			*PUSH(process->lists) =
				(struct gdb_list){ descriptor, .last_read = watcher->last_search };

		struct gdb_list found = process->lists.items[i];

		process->lists.items[i] = process->lists.items[kept];
		process->lists.items[kept++] = found;
	}
	while (process->lists.count > kept)
		gdb_list_deinit(&process->lists.items[--process->lists.count], &process->dump,
				lives);
	free(maps);
	return lives;
}

static void watch(struct watcher *watcher, pid_t pid)
{
	FOR_EACH(process, watcher->processes) {
		if (process->dump.pid == pid)
			return;
	}
	*PUSH(watcher->processes) = (struct watched){
		.dump = { pid, .path = xasprintf("%s/" OBJECT_DUMP_NAME, watcher->folder, pid) }
	};
}

static void watch_children(struct watcher *watcher, pid_t pid)
{
	char *pattern = xasprintf("/proc/%d/task/*/children", pid);
	glob_t found = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *children = read_proc(pid, strstr(found.gl_pathv[i], "task/")),
		     *next = children;

		for (pid_t child; (child = (pid_t)strtol(next, &next, 10));)
			watch(watcher, child);
		free(children);
	}
	globfree(&found);
	free(pattern);
}

static void forget(struct watched *process)
{
	FOR_EACH(list, process->lists)
		gdb_list_deinit(list, &process->dump, false);
	free(process->lists.items);
	gdb_dump_deinit(&process->dump);
}

static void search(struct watcher *watcher, uint64_t now)
{
	for (size_t i = 0; i < watcher->processes.count;) {
		struct watched *process = &watcher->processes.items[i];

		if (find_lists(watcher, process)) {
			watch_children(watcher, process->dump.pid);
			i++;
		} else {
			forget(process);
			*process = watcher->processes.items[--watcher->processes.count];
		}
	}
	watcher->last_search = now;
}

static void read_lists(struct watcher *watcher)
{
	FOR_EACH(process, watcher->processes) {
		FOR_EACH(list, process->lists) {
			if (process->is_refused || gdb_list_update(list, &process->dump) != EPERM)
				continue;
			process->is_refused = true;
			notice("process %d may list JIT code for GDB, which only a user who may debug it can read",
			       process->dump.pid);
		}
	}
}

/* When to do again what began at this much of the thread's CPU time. */
static uint64_t next_turn(uint64_t cpu_before, uint64_t interval)
{
	uint64_t pause = (jd_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * PAUSE_PER_WORK;

	return jd_clock_ns(CLOCK_MONOTONIC) + jd_max(interval, pause);
}

static bool is_stopped_before(struct watcher *watcher, uint64_t time)
{
	struct timespec end = { (time_t)(time / JD_NS_PER_SECOND),
				(long)(time % JD_NS_PER_SECOND) };

	return sem_clockwait(&watcher->stop, CLOCK_MONOTONIC, &end) == 0;
}

/* A process that is loading libraries is searched again at once. Lists are read often enough for
 * short-lived code. */
static void *run(void *argument)
{
	struct watcher *watcher = argument;
	uint64_t next_search = 0, next_read = watcher->last_search + READ_INTERVAL_NS;

	while (!is_stopped_before(watcher, next_read)) {
		uint64_t now = jd_clock_ns(CLOCK_MONOTONIC),
			 cpu = jd_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		uint32_t files = watcher->files.count;

		if (now >= next_search) {
			search(watcher, now);
			next_search = files == watcher->files.count
					      ? next_turn(cpu, SEARCH_INTERVAL_NS)
					      : 0;
		}
		cpu = jd_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		read_lists(watcher);
		next_read = jd_min(next_turn(cpu, READ_INTERVAL_NS),
				   jd_clock_ns(CLOCK_MONOTONIC) + SEARCH_INTERVAL_NS);
	}
	read_lists(watcher);
	return NULL;
}

struct watcher *watcher_start(const pid_t *pids, size_t count, const char *folder)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));

	watcher->folder = folder;
	watcher->files = JD_SET(const char *, struct known_file);
	watcher->last_search = jd_clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < count; i++)
		watch(watcher, pids[i]);
	sem_init(&watcher->stop, 0, 0);
	if ((errno = pthread_create(&watcher->thread, NULL, run, watcher)))
		die("cannot start a thread: %m");
	return watcher;
}

void watcher_stop(struct watcher *watcher)
{
	if (!watcher)
		return;
	sem_post(&watcher->stop);
	pthread_join(watcher->thread, NULL);
	FOR_EACH(process, watcher->processes)
		forget(process);
	free(watcher->processes.items);
	jd_set_deinit(&watcher->files);
	jd_strings_deinit(&watcher->keys);
	free(watcher);
}
