#include "replay/catalog.h"

#include "readers/dumps/source.h"
#include "readers/perfdata/injected.h"
#include "support/messages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "JDXC"
#define VERSION 1

enum entry { ENTRY_END, ENTRY_DUMP, ENTRY_MAP };

/* These follow the entries, where version 1.0 of the command does not look. */
enum remark {
	REMARK_STACK_ENDS = 1,
	REMARK_DOUBTFUL_MAP,
	REMARK_UNUSABLE_MAP,
	REMARK_STACK_DUMP_SIZE,
	FIRST_WITH_BYTES = 64,
	REMARK_FUNCTION = FIRST_WITH_BYTES,
	REMARK_EXTRAS,
};

static void write_numbers(FILE *out, const uint64_t *numbers, size_t count)
{
	uint8_t bytes[JD_MAX_VARINT];

	for (size_t i = 0; i < count; i++)
		fwrite(bytes, 1, jd_encode_uleb(bytes, numbers[i]) - bytes, out);
}

#define WRITE_NUMBERS(out, ...) \
	write_numbers(out, (uint64_t[]){ __VA_ARGS__ }, JD_COUNT(((uint64_t[]){ __VA_ARGS__ })))

struct stored_sources {
	const struct source **items;
	size_t count, capacity;
};

static void write_bytes(FILE *out, enum remark remark, uint64_t key, struct jd_buffer *bytes)
{
	must(!bytes->failed);
	WRITE_NUMBERS(out, remark, key, bytes->size);
	fwrite(bytes->data, 1, bytes->size, out);
	jd_buffer_deinit(bytes);
}

/* Sources are numbered in the order of their entries. */
static void write_source(const struct source *source, FILE *out, struct stored_sources *stored)
{
	store_source(source, out);
	*PUSH(*stored) = source;
}

static void write_long_remarks(const struct machine *machine, const struct stored_sources *stored,
			       FILE *out)
{
	struct jd_buffer bytes = { 0 };

	FOR_EACH(function, machine->functions) {
		jd_put_code(&bytes, *function);
		write_bytes(out, REMARK_FUNCTION, (*function)->size, &bytes);
	}
	for (size_t i = 0; i < stored->count; i++) {
		store_extras(stored->items[i], &bytes);
		write_bytes(out, REMARK_EXTRAS, i, &bytes);
	}
}

static void read_long_remark(struct machine *machine, uint64_t remark, uint64_t key,
			     struct jd_cursor *in)
{
	if (remark == REMARK_FUNCTION)
		*PUSH(machine->functions) = key ? jd_code_create(jd_get_rest(in), key) : NULL;
	else if (remark == REMARK_EXTRAS && key < machine->sources.opened.count)
		restore_extras(machine->sources.opened.items[key], in);
}

/* A remark is three numbers, and a later kind has as many bytes as the third says. So a reader can
 * skip one. */
static void write_remarks(const struct machine *machine, uint64_t unwound_attrs, FILE *out)
{
	for (enum stack_end end = 0; unwound_attrs && end <= STACK_GARBAGE; end++)
		WRITE_NUMBERS(out, REMARK_STACK_ENDS, end, machine->statistics.stack_ends[end]);
	WRITE_NUMBERS(out, REMARK_STACK_DUMP_SIZE, 0, machine->stack_dump_size);
	for (uint32_t id = 0; id < machine->sources.maps.count; id++) {
		const struct known_map *map = jd_set_item(&machine->sources.maps, id);

		if (map->is_doubtful || (map->exists && !map->source))
			WRITE_NUMBERS(out, map->source ? REMARK_DOUBTFUL_MAP : REMARK_UNUSABLE_MAP,
				      map->pid, 0);
	}
}

static void read_remarks(struct machine *machine, struct jd_cursor *in)
{
	while (jd_cursor_left(in)) {
		uint64_t remark = jd_get_uleb(in), key = jd_get_uleb(in), value = jd_get_uleb(in);

		if (remark >= FIRST_WITH_BYTES) {
			struct jd_cursor bytes = jd_get_cursor(in, value);

			read_long_remark(machine, remark, key, &bytes);
			in->failed |= bytes.failed;
		}
		if (remark == REMARK_STACK_ENDS && key < STACK_END_COUNT)
			machine->statistics.stack_ends[key] = value;
		if (remark == REMARK_STACK_DUMP_SIZE)
			machine->stack_dump_size = value;
		if (remark == REMARK_DOUBTFUL_MAP || remark == REMARK_UNUSABLE_MAP) {
			struct known_map *map = set_get(&machine->sources.maps, &(uint32_t){ key });

			map->exists = true;
			map->is_doubtful = remark == REMARK_DOUBTFUL_MAP;
		}
	}
}

bool write_catalog(const struct machine *machine, uint64_t unwound_attrs, const char *path)
{
	const struct sources *sources = &machine->sources;
	const struct prescan *prescan = &machine->prescan;
	FILE *out = fopen(path, "we");
	struct stored_sources stored = { 0 };

	if (!out)
		return fail("can't write %s: %m", path);
	fputs(MAGIC, out);
	WRITE_NUMBERS(out, VERSION, prescan->sample_count, prescan->first_time, prescan->last_time,
		      unwound_attrs);
	for (uint32_t id = 0; id < sources->dump_paths.set.count; id++) {
		const struct dump *dump = sources->dumps.items[id];
		const char *mapped = jd_string(&sources->dump_paths, id);

		if (!dump->source)
			continue;
		WRITE_NUMBERS(out, ENTRY_DUMP, dump->timing, dump->writer_pid);
		fwrite(mapped, 1, strlen(mapped) + 1, out);
		write_source(dump->source, out, &stored);
	}
	for (uint32_t id = 0; id < sources->maps.count; id++) {
		const struct known_map *map = jd_set_item(&sources->maps, id);

		if (!map->source)
			continue;
		WRITE_NUMBERS(out, ENTRY_MAP, map->pid);
		write_source(map->source, out, &stored);
	}
	WRITE_NUMBERS(out, ENTRY_END);
	write_remarks(machine, unwound_attrs, out);
	write_long_remarks(machine, &stored, out);
	free(stored.items);

	bool failed = ferror(out);

	return (fclose(out) == 0 && !failed) || fail("can't write %s: %m", path);
}

static struct source *take_source(struct sources *sources, struct jd_cursor *in, bool is_map)
{
	struct source *source = restore_source(in);

	if (source)
		*PUSH(sources->opened) = source;
	if (source && source->is_map != is_map)
		jd_cursor_fail(in);
	return source;
}

static void read_dump(struct sources *sources, struct jd_cursor *in)
{
	struct dump dump = { .timing = jd_min(jd_get_uleb(in), TIMING_UNKNOWN) };

	uint32_t writer_pid = jd_get_uleb(in);
	const char *path = jd_get_string(in);

	dump.source = take_source(sources, in, false);
	if (dump.source)
		find_writers(&dump);
	dump.writer_pid = writer_pid;
	*dump_entry(sources, path) = dump;
}

static void read_map(struct sources *sources, struct jd_cursor *in)
{
	struct known_map *map = set_get(&sources->maps, &(uint32_t){ jd_get_uleb(in) });

	map->source = take_source(sources, in, true);
}

static bool parse(struct machine *machine, const char *path, struct jd_span bytes)
{
	const struct prescan *prescan = &machine->prescan;
	struct jd_cursor in = jd_cursor_over(bytes);
	char magic[sizeof(MAGIC) - 1];

	jd_get(&in, magic, sizeof(magic));
	if (memcmp(magic, MAGIC, sizeof(magic)) != 0 || jd_get_uleb(&in) != VERSION)
		return fail("%s: offset 0: not a catalog that this version of jitdump can read",
			    path);

	uint64_t samples = jd_get_uleb(&in), first = jd_get_uleb(&in), last = jd_get_uleb(&in);

	if (!in.failed && (samples != prescan->sample_count || first != prescan->first_time ||
			   last != prescan->last_time)) {
		warning("%s belongs to another recording than %s, whose own dumps are used instead",
			path, machine->recording.name);
		return true;
	}
	machine->unwound_attrs = jd_get_uleb(&in);
	machine->sources.is_from_catalog = true;
	for (uint64_t entry; (entry = jd_get_uleb(&in)) != ENTRY_END;) {
		if (entry == ENTRY_DUMP)
			read_dump(&machine->sources, &in);
		else if (entry == ENTRY_MAP)
			read_map(&machine->sources, &in);
		else
			jd_cursor_fail(&in);
	}
	read_remarks(machine, &in);
	return !in.failed ||
	       fail("%s: offset %#zx: it is damaged; inject the original recording again", path,
		    in.offset);
}

/*
 * Beside the recording, which may have been moved with it; else in the folder of its run, which a
 * later run does not replace; else where it was written.
 */
static int open_catalog(const struct machine *machine, const char *recording_path, char **path)
{
	const char *image = machine->prescan.injected_image,
		   *run = run_folder_of(&machine->recording);

	*path = xasprintf("%s" IMAGE_FOLDER_SUFFIX "/" CATALOG_NAME, recording_path);
	if (access(*path, F_OK) && run[0]) {
		free(*path);
		*path = xasprintf("%s/" CATALOG_NAME, run);
	}
	if (access(*path, F_OK) && image[0] == '/') {
		free(*path);
		*path = xasprintf("%.*s" CATALOG_NAME, (int)(lbasename(image) - image), image);
	}
	return open(*path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool read_catalog(struct machine *machine, const char *recording_path)
{
	char *path;
	int fd = open_catalog(machine, recording_path, &path);
	struct stat status;
	void *bytes = MAP_FAILED;
	bool good = true;

	if (fd >= 0 && fstat(fd, &status) == 0)
		bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED) {
		warning("can't read %s: %m; an injected recording needs its " IMAGE_FOLDER_SUFFIX
			" folder, or else its dumps",
			path);
	} else {
		verbose("read %s", path);
		good = parse(machine, path, (struct jd_span){ bytes, status.st_size });
		munmap(bytes, status.st_size);
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return good;
}
