/* Finds and opens each process's perf map. */
#include "readers/dumps/dump_scanner.h"
#include "readers/dumps/map_scanner.h"
#include "readers/perfdata/injected.h"
#include "replay/process.h"
#include "support/messages.h"
#include "support/staging.h"

#include <glob.h>
#include <sys/stat.h>

/* Of a larger map, only the lines that some sample may need are kept. */
#define LARGEST_WHOLE_MAP (32 << 20)

/* V8 lists some thousands of builtins in its executable before any JIT code. */
#define MOST_LINES_PROBED 8192
#define JIT_LINES_PROBED 16

struct address_search {
	struct jd_range_map code; /* executable in any process */
	struct jd_set addresses;
};

/* Any word of a sample that points into code may turn out to be a frame, or one past a frame. */
static bool note_addresses(void *context, const struct event *event)
{
	struct address_search *search = context;
	struct mapping_event mapping;

	if (is_mapping_event(event) && parse_mapping(event, &mapping) && mapping.is_executable &&
	    mapping.is_user && mapping.start < mapping.end)
		must(!jd_range_map_set(&search->code, mapping.start, mapping.end, NULL));
	if (event->type != PERF_RECORD_SAMPLE && event->type != EVENT_CALLCHAIN_DEFERRED)
		return true;
	for (size_t i = 0; i < event->bytes.size / sizeof(uint64_t); i++) {
		uint64_t address = word_at(event->bytes, i) & ~CALLER_STUBS;

		if (jd_range_map_find(&search->code, address) ||
		    jd_range_map_find(&search->code, address - 1)) {
			set_get(&search->addresses, &address);
			set_get(&search->addresses, &(uint64_t){ address - 1 });
		}
	}
	return true;
}

static void learn_addresses(struct sources *sources)
{
	struct address_search search = { .addresses = JD_SET(uint64_t, uint64_t) };

	recording_replay(sources->recording, note_addresses, &search);
	for (uint32_t id = 0; id < search.addresses.count; id++)
		*PUSH(sources->addresses) = *(uint64_t *)jd_set_item(&search.addresses, id);
	if (sources->addresses.count)
		qsort(sources->addresses.items, sources->addresses.count, sizeof(uint64_t),
		      jd_compare_first_u64);
	sources->knows_addresses = true;
	jd_set_deinit(&search.addresses);
	jd_range_map_clear(&search.code);
}

static struct source *open_map(struct sources *sources, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || status.st_size <= LARGEST_WHOLE_MAP)
		return keep_source(sources, source_open_map(path));
	if (!sources->knows_addresses)
		learn_addresses(sources);
	return keep_source(sources, source_open_map_at(path, sources->addresses.items,
						       sources->addresses.count));
}

/* Whether the map's first lines lie in the process's JIT memory. Address randomisation makes that
 * proof. */
static bool fits(const char *path, const struct process *process)
{
	struct map_scanner scanner;
	struct map_entry entry;
	unsigned outside = 0;
	bool is_inside = false;

	if (map_scanner_open(&scanner, path, (struct fault_listener){ 0 }))
		return false;
	for (int i = 0; !is_inside && outside < JIT_LINES_PROBED && i < MOST_LINES_PROBED &&
			map_next_entry(&scanner, &entry);
	     i++) {
		const struct mapping *mapping = mapping_at(process, entry.address);

		is_inside = mapping && mapping->object->kind == OBJECT_MEMORY;
		outside += !mapping;
	}
	map_scanner_close(&scanner);
	return is_inside;
}

/* Those that are named after none of the recording's processes, and are not older than it. */
static void add_loose_maps(struct sources *sources, const char *root, const char *folder)
{
	const struct prescan *prescan = sources->prescan;
	uint64_t start = sources->end_on_wall_clock - (prescan->last_time - prescan->first_time);
	char *pattern = xasprintf("%s%s/perf-[0-9]*.map", root, folder);
	glob_t found = { 0 };
	struct stat status;

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		uint32_t pid = strtoul(lbasename(path) + strlen("perf-"), NULL, 10);
		bool is_known = lifetime_of(prescan, pid).has_started;

		FOR_EACH(map, sources->loose_maps)
			is_known = is_known || is_same_file(map->path, path);
		if (!is_known && stat(path, &status) == 0 &&
		    (root[0] || status.st_mtime * JD_NS_PER_SECOND + FILE_TIME_MARGIN >= start))
			*PUSH(sources->loose_maps) = (struct loose_map){ .path = xstrdup(path) };
	}
	globfree(&found);
	free(pattern);
}

static void learn_loose_maps(struct sources *sources)
{
	struct stat status;

	FOR_EACH(path, sources->options->search) {
		if (stat(*path, &status) == 0 && S_ISREG(status.st_mode) && !has_dump_magic(*path))
			*PUSH(sources->loose_maps) =
				(struct loose_map){ xstrdup(*path), .was_given = true };
	}
	FOR_EACH(root, sources->roots) {
		add_loose_maps(sources, *root, "");
		add_loose_maps(sources, *root, "/tmp");
	}
	add_loose_maps(sources, "", "/tmp");
	sources->knows_loose_maps = true;
}

/* The one loose map that fits the process, among those that the user gave or among the others. */
static char *take_loose_map(struct sources *sources, const struct process *process, bool was_given,
			    struct known_map *known)
{
	struct loose_map *only = NULL;

	if (!sources->knows_loose_maps)
		learn_loose_maps(sources);
	FOR_EACH(map, sources->loose_maps) {
		if (map->was_given != was_given || map->is_taken || !fits(map->path, process))
			continue;
		if (only) {
			warning("both %s and %s could be the map of process %u; give the right one alone with --search FILE",
				only->path, map->path, process->pid);
			known->exists = true;
			return NULL;
		}
		only = map;
	}
	if (only && !was_given)
		notice("taking %s for the map of process %u, since its addresses fit", only->path,
		       process->pid);
	if (only)
		only->is_taken = true;
	return only ? xstrdup(only->path) : NULL;
}

/* A copy elsewhere has a time of its own, which says nothing. */
static bool may_have_later_owner(const struct sources *sources, const char *path,
				 const char *wanted, uint32_t pid)
{
	struct lifetime lifetime = lifetime_of(sources->prescan, pid);
	struct stat status;

	if (lifetime.forks > 1)
		return true;
	return lifetime.end_time && !strcmp(path, wanted) && sources->end_on_wall_clock &&
	       stat(path, &status) == 0 &&
	       status.st_mtime * JD_NS_PER_SECOND > sources->end_on_wall_clock + FILE_TIME_MARGIN;
}

static bool has_jit_memory(const struct process *process)
{
	jd_for_each_range(range, &process->mappings) {
		if (((const struct mapping *)range->value)->object->kind == OBJECT_MEMORY)
			return true;
	}
	return false;
}

struct known_map find_map(struct sources *sources, const struct process *process,
			  uint32_t inner_pid)
{
	struct known_map known = *(struct known_map *)set_get(&sources->maps, &process->pid);

	if (known.is_opened || sources->is_from_catalog)
		return known;

	char *wanted =
		xasprintf("/tmp/perf-%u.map", inner_pid ? inner_pid : live_inner_pid(process->pid));
	bool may_guess = has_jit_memory(process);
	char *path = may_guess && sources->options->search.count
			     ? take_loose_map(sources, process, true, &known)
			     : NULL;

	if (!path)
		path = search_for(sources, wanted, process->pid);
	if (!path && may_guess && !process->code.views.count && !process->code.maps.count)
		path = take_loose_map(sources, process, false, &known);
	known.exists |= path != NULL;
	/* A shell has no JIT code of its own, but the program that it execs may have. */
	known.is_opened = path || may_guess;
	if (path && may_read(sources, path) && !predates(sources, path, process)) {
		known.source = open_map(sources, path);
		known.is_doubtful = may_have_later_owner(sources, path, wanted, process->pid);
	}
	free(wanted);
	free(path);
	return *(struct known_map *)set_get(&sources->maps, &process->pid) = known;
}

struct known_map find_inherited_map(struct sources *sources, const struct process *process)
{
	uint32_t pid = process->earlier_parent;
	struct known_map *known = set_get(&sources->maps, &pid);

	if (known->is_opened || sources->is_from_catalog)
		return *known;

	char *wanted = xasprintf("/tmp/perf-%u.map", live_inner_pid(pid));
	char *path = search_for(sources, wanted, pid);

	/* It may have been started by an exec, and then its parent's code is nothing to it. */
	if (path && fits(path, process)) {
		known->is_opened = known->exists = true;
		known->source = may_read(sources, path) ? open_map(sources, path) : NULL;
	}
	free(wanted);
	free(path);
	return *known;
}
