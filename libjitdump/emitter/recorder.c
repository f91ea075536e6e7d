#include "emitter/recorder.h"

#include "base/host.h"
#include "base/range_map.h"
#include "emitter/dump.h"
#include "emitter/file.h"
#include "emitter/messages.h"

/*
 * After a pause this long the descriptors are checked. It is too short for a host to close them
 * and then open enough files to reach their numbers, and long enough that the check is a small
 * part of the time between two blobs.
 */
#define PAUSE_NS 20000

enum state {
	OFF,
	WANTED,
	OPEN,
	STOPPED,
};

struct output {
	enum state state;
	int error; /* why it stopped */
};

static void count_blob_reference(void *value, int change)
{
	struct jd_blob *blob = value;

	blob->references += change;
	if (!blob->references)
		free(blob);
}

static struct jd_range_map live_code = { .count_reference = count_blob_reference };
/* A note is kept as a blob that has only its data. */
enum { INTERPRETERS, HANDLES, OBJECTS };
static const uint8_t note_tags[] = { JD_SECTION_INTERPRETER, JD_SECTION_HANDLE, JD_SECTION_OBJECT };
static struct jd_range_map live_notes[] = { { .count_reference = count_blob_reference },
					    { .count_reference = count_blob_reference },
					    { .count_reference = count_blob_reference } };
static struct jd_settings in_force;
static struct output map_output, dump_output;
static struct jd_file map;
static struct jd_buffer map_line;
static struct jd_dump dump;
static uint64_t last_write_time;
static const struct jd_observer *observer;
/* In a forked child: its parent's dump has the live code, and the blobs up to this index are only
 * there. */
static bool parent_has_dump;
static uint64_t last_inherited_index;

/* Both take the result of a write, and stop the output if it failed. */
static void after_map_write(int error)
{
	if (!error || jd_files_are_parents)
		return;
	jd_warn(error, "stopped writing %s", map.path);
	jd_file_close(&map);
	map_output = (struct output){ STOPPED, error };
}

static void after_dump_write(int error)
{
	if (!error || jd_files_are_parents)
		return;
	jd_warn(error, "stopped writing %s%s", dump.file.path,
		error == -EPERM ? " (its folder must not be mounted noexec; see dir=)" : "");
	jd_dump_write_stop(&dump, error);
	jd_dump_close(&dump);
	dump_output = (struct output){ STOPPED, error };
}

/* Returns -EFAULT or 0. */
static int write_load_to_dump(const struct jd_load *load, struct jd_blob *blob)
{
	int error = jd_dump_write_load(&dump, load);

	if (blob && blob->address == load->address)
		blob->index = dump.last_index;
	if (error == -EFAULT)
		return error;
	after_dump_write(error);
	return 0;
}

/* A part of a blob keeps the name but not the tables, whose offsets are those of the whole. */
static void describe(const struct jd_range *range, struct jd_load *load)
{
	const struct jd_blob *blob = range->value;
	uint64_t offset = range->start - blob->address;

	*load = (struct jd_load){
		.address = range->start,
		.size = range->end - range->start,
		.code = (const void *)(uintptr_t)range->start,
		.is_replay = true,
		.block_bytes = { blob->data, blob->block_size },
	};
	if (blob->has_code_copy && offset <= blob->size - load->size)
		load->code = blob->data + blob->block_size + offset;
	jd_block_open(load->block_bytes, &load->block);
	if (load->size == blob->size) {
		load->slack = blob->slack;
		return;
	}

	struct jd_span first_section = load->block.sections[JD_SECTION_FUNCTION];

	load->block_bytes.size = first_section.data + first_section.size - blob->data;
	jd_block_open(load->block_bytes, &load->block);
}

JD_COLD static void open_map(void)
{
	struct jd_load load;

	map_output = (struct output){ .state = OPEN };
	after_map_write(jd_map_open(&map));
	jd_for_each_range(range, &live_code) {
		if (map_output.state != OPEN)
			break;
		describe(range, &load);
		after_map_write(jd_map_write(&map, &load, &map_line));
	}
}

JD_COLD static int write_note(enum jd_section tag, struct jd_span payload, bool to_dump,
			      bool to_observer)
{
	if (to_dump && dump_output.state == OPEN)
		after_dump_write(jd_dump_write_section(&dump, tag, payload));
	return to_observer ? observer->note(tag, payload) : 0;
}

JD_COLD static int replay_notes(bool to_dump)
{
	int error = 0;

	for (size_t i = 0; i < JD_COUNT(live_notes); i++) {
		jd_for_each_range(range, &live_notes[i]) {
			const struct jd_blob *note = range->value;

			error = jd_first_error(
				error, write_note(note_tags[i],
						  (struct jd_span){ note->data, note->block_size },
						  to_dump, !to_dump));
		}
	}
	return error;
}

static bool wants_replay(void)
{
	const char *setting = secure_getenv("JITDUMP_REPLAY");

	return !parent_has_dump || !setting || strcmp(setting, "0") != 0;
}

JD_COLD static void open_dump(void)
{
	struct jd_load load;
	bool replays = wants_replay();

	parent_has_dump = false;
	last_inherited_index = replays ? 0 : dump.last_index;

	dump_output = (struct output){ .state = OPEN };
	after_dump_write(jd_dump_open(&dump, &in_force));
	jd_for_each_range(range, &live_code) {
		if (dump_output.state != OPEN || !replays)
			break;
		describe(range, &load);
		write_load_to_dump(&load, range->value);
	}
	if (replays)
		replay_notes(true);
}

/* "fast" checks for itself, each time that it moves its window. */
static bool uses_descriptors(void)
{
	return map_output.state == OPEN ||
	       (dump_output.state == OPEN && (!dump.window.memory || dump.has_listing));
}

static void begin_writes(void)
{
	dump.now = jd_clock_ns(CLOCK_MONOTONIC);
	if (dump.now - last_write_time >= PAUSE_NS) {
		map.is_stale = dump.file.is_stale = dump.listing.is_stale = true;
		jd_file_forget_limit();
	}
	if (map_output.state == WANTED)
		open_map();
	if (dump_output.state == WANTED)
		open_dump();
}

static int end_writes(int error)
{
	if (uses_descriptors())
		last_write_time = jd_clock_ns(CLOCK_MONOTONIC);
	if (dump_output.state == OPEN && !jd_files_are_parents)
		error = jd_first_error(error, dump.listing_error);
	return jd_first_error(jd_first_error(dump_output.error, map_output.error), error);
}

int jd_recorder_open(void)
{
	begin_writes();
	return end_writes(0);
}

static void want(struct output *output, bool is_wanted, bool can_go_on)
{
	if (!is_wanted || output->state != OPEN || !can_go_on)
		*output = (struct output){ .state = is_wanted ? WANTED : OFF };
}

void jd_recorder_configure(const struct jd_settings *next)
{
	want(&map_output, next->map, true);
	want(&dump_output, next->dump,
	     next->flat == in_force.flat && strcmp(next->dir, in_force.dir) == 0);
	if (map_output.state != OPEN)
		jd_file_close(&map);
	if (dump_output.state != OPEN)
		jd_dump_close(&dump);
	parent_has_dump &= next->dump;
	jd_recorder_trim();
	in_force = *next;
	map.is_stale = true;
	jd_file_forget_limit();
	map.max_size = dump.file.max_size = dump.listing.max_size = in_force.max_size;
	dump.listing_error = 0;
	if (!in_force.map && !in_force.dump && !in_force.track && !observer) {
		jd_range_map_clear(&live_code);
		for (size_t i = 0; i < JD_COUNT(live_notes); i++)
			jd_range_map_clear(&live_notes[i]);
		jd_buffer_deinit(&map_line);
	}
}

int jd_recorder_observe(const struct jd_observer *new_observer)
{
	struct jd_load load;
	int error = 0;

	if (observer == new_observer)
		return 0;
	observer = new_observer;
	jd_for_each_range(range, &live_code) {
		describe(range, &load);
		error = jd_first_error(error,
				       observer->add(load.address, load.size, load.block_bytes));
	}
	return jd_first_error(error, replay_notes(false));
}

void jd_recorder_forked(void)
{
	jd_files_are_parents = false;
	parent_has_dump |= dump_output.state == OPEN;
	jd_file_close(&map);
	jd_dump_forget(&dump);
	want(&map_output, in_force.map, false);
	want(&dump_output, in_force.dump, false);
}

void jd_recorder_disown(void)
{
	jd_files_are_parents = true;
	jd_file_close(&map);
	jd_dump_disown(&dump);
}

void jd_recorder_release(void)
{
	observer = NULL;
	in_force.map = in_force.dump = in_force.track = false;
	jd_recorder_configure(&in_force);
	jd_dump_unmap_marker(&dump);
}

void jd_recorder_trim(void)
{
	jd_window_close(&dump.window, &dump.file);
}

static struct jd_blob *create_blob(const struct jd_load *load, bool keep_code_copy)
{
	size_t block_size = load->block_bytes.size;

	/* There was no memory to encode it. */
	if (!block_size)
		return NULL;

	struct jd_blob *blob =
		malloc(sizeof(*blob) + block_size + (keep_code_copy ? load->size : 0));

	if (!blob)
		return NULL;
	*blob = (struct jd_blob){
		.address = load->address,
		.size = load->size,
		.slack = load->slack,
		.block_size = block_size,
		.has_code_copy = keep_code_copy,
	};
	memcpy(blob->data, load->block_bytes.data, block_size);
	if (keep_code_copy)
		memcpy(blob->data + block_size, load->code, load->size);
	return blob;
}

static void drop_objects(uint64_t start, uint64_t end)
{
	if (live_notes[OBJECTS].count)
		jd_range_map_erase(&live_notes[OBJECTS], start, end);
}

int jd_recorder_add(const struct jd_load *load, bool keep_code_copy)
{
	struct jd_blob *blob = create_blob(load, keep_code_copy);
	uint64_t end = load->address + load->size;
	int error = 0;

	begin_writes();
	if (dump_output.state == OPEN)
		error = write_load_to_dump(load, blob);
	if (map_output.state == OPEN)
		after_map_write(jd_map_write(&map, load, &map_line));
	if (observer)
		error = jd_first_error(observer->add(load->address, load->size, load->block_bytes),
				       error);
	drop_objects(load->address, end);
	if (blob) {
		error = jd_first_error(jd_range_map_set(&live_code, load->address, end, blob),
				       error);
	} else {
		jd_range_map_erase(&live_code, load->address, end);
		error = -ENOMEM;
	}
	return end_writes(error);
}

int jd_recorder_move(uint64_t from, uint64_t to)
{
	const struct jd_range *found = jd_range_map_find(&live_code, from);
	struct jd_blob *blob = found ? found->value : NULL;

	begin_writes();
	if (!blob || found->start != from || blob->address != from)
		return end_writes(-ENOENT);

	uint64_t size = found->end - from;
	struct jd_range moved = { to, to + size, blob };
	struct jd_load load;

	if (moved.end < to)
		return end_writes(-EINVAL);
	/* A move record can only name a load of its own dump. */
	bool is_inherited = last_inherited_index && blob->index <= last_inherited_index;

	if (dump_output.state == OPEN)
		after_dump_write(is_inherited ? jd_dump_write_removal(&dump, from, size)
					      : jd_dump_write_move(&dump, blob, to, size));
	blob->address = to;
	/* The gap after the code was a promise about the old place. */
	blob->slack = 0;
	if (is_inherited || map_output.state == OPEN)
		describe(&moved, &load);
	if (is_inherited && dump_output.state == OPEN)
		write_load_to_dump(&load, blob);
	if (map_output.state == OPEN)
		after_map_write(jd_map_write(&map, &load, &map_line));

	/* The new place first, so that the blob stays referred to. Then what is left of the old. */
	int error = jd_range_map_set(&live_code, moved.start, moved.end, blob);

	if (from < to)
		jd_range_map_erase(&live_code, from, jd_min(to, from + size));
	else if (from > to)
		jd_range_map_erase(&live_code, jd_max(from, moved.end), from + size);
	if (observer)
		error = jd_first_error(error, observer->move(from, to, size));
	return end_writes(error);
}

int jd_recorder_remove(uint64_t start, uint64_t end)
{
	begin_writes();
	if (dump_output.state == OPEN)
		after_dump_write(jd_dump_write_removal(&dump, start, end - start));

	int error = observer ? observer->remove(start, end) : 0;
	drop_objects(start, end);

	return end_writes(jd_first_error(jd_range_map_erase(&live_code, start, end), error));
}

int jd_recorder_note(enum jd_section tag, struct jd_span payload, uint64_t start, uint64_t end,
		     bool lasts)
{
	begin_writes();

	int error = write_note(tag, payload, true, observer);

	if (tag == JD_SECTION_EVENT)
		return end_writes(error);

	struct jd_range_map *live = &live_notes[tag == JD_SECTION_OBJECT   ? OBJECTS
						: tag == JD_SECTION_HANDLE ? HANDLES
									   : INTERPRETERS];
	struct jd_blob *note =
		lasts ? create_blob(&(struct jd_load){ .block_bytes = payload }, false) : NULL;

	if (note)
		return end_writes(jd_first_error(jd_range_map_set(live, start, end, note), error));
	jd_range_map_erase(live, start, end);
	return end_writes(lasts ? -ENOMEM : error);
}

int jd_recorder_patch(uint64_t address, struct jd_span bytes, struct jd_buffer *scratch)
{
	const struct jd_range *range = jd_range_map_find(&live_code, address);
	struct jd_blob *blob = range && bytes.size <= range->end - address ? range->value : NULL;

	begin_writes();
	if (!blob)
		return end_writes(-ENOENT);
	if (blob->has_code_copy && address - blob->address <= blob->size - bytes.size)
		memcpy(blob->data + blob->block_size + (address - blob->address), bytes.data,
		       bytes.size);
	jd_put_uleb(scratch, address);
	jd_put(scratch, bytes.data, bytes.size);
	return end_writes(scratch->failed ? -ENOMEM
					  : write_note(JD_SECTION_PATCH, jd_buffer_span(scratch),
						       true, false));
}

struct jd_span jd_recorder_block_at(uint64_t address)
{
	const struct jd_range *range = jd_range_map_find(&live_code, address);
	const struct jd_blob *blob = range ? range->value : NULL;

	return blob ? (struct jd_span){ blob->data, blob->block_size } : (struct jd_span){ 0 };
}
