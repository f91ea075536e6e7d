/*
 * Random adds, moves and removals, against a model that knows the owner of every byte. The seed is
 * the loop's index, which Check prints with a failure.
 */
#include "base/host.h"
#include "host.h"
#include "jitdump.h"
#include "jitdump_profiler.h"
#include "replay/stack.h"

#include <limits.h>
#include <unistd.h>

#define ARENA_SIZE 256
#define MAX_BLOB 48
#define STEPS 120
#define SEEDS 8
#define CUT_STEPS 12

/* Both count steps, from 1. Byte N of a blob has line N + 1. */
struct owner {
	uint32_t added, placed;
	uint32_t offset;
};

struct state {
	uint64_t time;
	struct owner bytes[ARENA_SIZE];
	size_t dump_size, map_size;
};

static char arena[ARENA_SIZE];
static struct state states[STEPS + 1];

static const char *name_of(uint32_t step)
{
	static char name[16];

	snprintf(name, sizeof(name), "blob%u", step);
	return name;
}

static void add(struct owner *bytes, uint32_t step, uint32_t start, uint32_t size)
{
	struct jitdump_builder *builder = jitdump_begin();
	struct jitdump_code code = { sizeof(code), arena + start, size, name_of(step),
				     .file = "f" };

	memset(arena + start, 0x90, size);

	for (uint32_t offset = 0; offset < size; offset++) {
		jitdump_line(builder, offset, 0, NULL, offset + 1, 0);
		bytes[start + offset] = (struct owner){ step, step, offset };
	}
	require_equal(jitdump_commit(builder, &code), 0);
}

/* What moves is the blob's start, as far as it is intact. */
static void move(struct owner *bytes, uint32_t step, uint32_t from, uint32_t to)
{
	struct owner first = bytes[from];
	bool is_start = first.added && !first.offset;
	uint32_t size = 0;

	require_equal(jitdump_move(arena + from, arena + to), is_start ? 0 : -ENOENT);
	while (is_start && from + size < ARENA_SIZE && bytes[from + size].placed == first.placed)
		bytes[from + size++] = (struct owner){ 0 };
	for (uint32_t offset = 0; offset < size; offset++)
		bytes[to + offset] = (struct owner){ first.added, step, offset };
}

static void take_step(struct owner *bytes, uint32_t step)
{
	uint32_t start = random() % (ARENA_SIZE - MAX_BLOB), size = 1 + random() % MAX_BLOB;
	uint32_t from = random() % ARENA_SIZE, choice = step == 1 ? 0 : random() % 5;

	if (choice < 2) {
		add(bytes, step, start, size);
	} else if (choice < 4) {
		move(bytes, step, from - jd_min(from, bytes[from].offset), start);
	} else {
		require_equal(jitdump_remove(arena + start, size), 0);
		memset(bytes + start, 0, size * sizeof(*bytes));
	}
}

static void compare_lookups(const struct owner *bytes)
{
	for (uint32_t at = 0; at < ARENA_SIZE; at++) {
		struct jitdump_frame frame = { .struct_size = sizeof(frame) };

		require_equal(jitdump_lookup(arena + at, &frame, 1, NULL, 0), bytes[at].added != 0);
		if (!bytes[at].added)
			continue;
		require(!strcmp(frame.name, name_of(bytes[at].added)));
		require_equal(frame.line, bytes[at].offset + 1);
	}
}

static void play(unsigned seed, uint32_t steps)
{
	srandom(seed + 1);
	require_equal(jitdump_profiler_enable(), 0);
	require_equal(jitdump_configure(here("on")), 0);
	for (uint32_t step = 1; step <= steps; step++) {
		struct state *state = &states[step];

		*state = state[-1];
		take_step(state->bytes, step);
		compare_lookups(state->bytes);
		state->dump_size = size_of_file(dump_of(getpid()));
		state->map_size = size_of_file(map_of(getpid()));
		state->time = jd_clock_ns(CLOCK_MONOTONIC);
		while (jd_clock_ns(CLOCK_MONOTONIC) == state->time)
			;
	}
}

static void put_event(FILE *out, uint32_t type, const void *body, size_t size)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER, sizeof(header) + size };

	fwrite(&header, sizeof(header), 1, out);
	fwrite(body, size, 1, out);
}

static void put_mapping(FILE *out, uint64_t start, const char *path)
{
	struct {
		uint32_t pid, tid;
		uint64_t start, size, offset;
		char path[256];
	} mapping = { getpid(), getpid(), start, ARENA_SIZE, 0, "" };

	snprintf(mapping.path, sizeof(mapping.path), "%s", path);
	put_event(out, PERF_RECORD_MMAP, &mapping, sizeof(mapping));
}

struct plain_sample {
	uint64_t address;
	uint32_t pid, tid;
	uint64_t time;
};

/* A recording in the pipe form, with a sample in every stride-th byte after every step. */
static void write_recording(uint32_t steps, uint32_t stride)
{
	FILE *out = fopen("perf.data", "we");
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	char dump[PATH_MAX];

	require(out && realpath(dump_of(getpid()), dump));
	fwrite((uint64_t[]){ PERF_MAGIC, PIPE_HEADER_SIZE }, PIPE_HEADER_SIZE, 1, out);
	put_event(out, EVENT_ATTR, &attr, sizeof(attr));
	put_mapping(out, 0x1000, dump);
	put_mapping(out, (uintptr_t)arena, "//anon");
	for (uint32_t step = 1; step <= steps; step++) {
		for (uint32_t at = 0; at < ARENA_SIZE; at += stride) {
			struct plain_sample sample = { (uintptr_t)arena + at, getpid(), getpid(),
						       states[step].time };

			put_event(out, PERF_RECORD_SAMPLE, &sample, sizeof(sample));
		}
	}
	require_equal(fclose(out), 0);
}

static bool compare_sample(void *context, const struct sample *sample, struct process *process,
			   const struct location *location)
{
	const struct state **state = context;

	(void)process;
	while ((*state)->time != sample->event->time)
		++*state;

	struct owner owner = (*state)->bytes[sample->address - (uintptr_t)arena];

	/* A byte that has never had an owner is lent to its first one. */
	require_equal(location->blob && !location->is_late, owner.added != 0);
	if (!owner.added)
		return true;

	uint32_t offset = offset_in_blob(&(struct frame){ sample->address, .location = *location });

	require(!strcmp(location->blob->code->function.name, name_of(owner.added)));
	require_equal(jd_code_line_at(location->blob->code, offset)->line, owner.offset + 1);
	require_equal(location->doubt, DOUBT_NONE);
	return true;
}

/* Returns the number of samples, all of which agree with the model; 0 if the file is refused. */
static uint64_t replay(void)
{
	struct input_options options = { .path = "perf.data" };
	const struct state *state = states;
	struct machine machine;
	bool good =
		machine_open(&machine, &options) &&
		machine_run(&machine, &(struct sink){ NULL, compare_sample, .context = &state });
	uint64_t samples = good ? machine.statistics.samples : 0;

	machine_close(&machine);
	return samples;
}

START_TEST(lookups_and_recordings_agree_with_the_model)
{
	play(_i, STEPS);
	write_recording(STEPS, 1);
	ck_assert_uint_eq(replay(), STEPS * ARENA_SIZE);
}
END_TEST

/* A map's last line counts without its newline, and so with any start of its name. */
static void compare_with_whole(struct source *cut, struct source *whole)
{
	for (size_t i = 0; i < cut->events.count; i++) {
		const struct code_event *a = &cut->events.items[i], *b = &whole->events.items[i];

		require(a->kind == b->kind && a->address == b->address && a->size == b->size);
		if (a->kind != CODE_LOAD)
			continue;

		const struct blob *blob = source_blob(cut, a->load);
		const struct blob *original = source_blob(whole, b->load);
		bool may_be_short = cut->is_map && i + 1 == cut->events.count;

		require(!strncmp(blob->symbol, original->symbol,
				 strlen(blob->symbol) + !may_be_short));
		require_equal(blob->code->line_count, original->code->line_count);
	}
}

START_TEST(a_cut_dump_or_map_gives_the_events_before_the_cut)
{
	bool is_map = _i;
	struct source *(*open_source)(const char *) = is_map ? source_open_map : source_open_dump;
	size_t size, events[CUT_STEPS + 1] = { 0 };

	play(0, CUT_STEPS);
	capture_stderr();

	const char *path = is_map ? map_of(getpid()) : dump_of(getpid());
	const char *bytes = contents_of(path, &size);
	struct source *whole = open_source(path);
	FILE *copy = fopen("cut", "we");

	require(whole && copy);
	for (size_t length = 0, step = 0; length <= size; length++) {
		struct source *cut = open_source("cut");

		while (step < CUT_STEPS && (is_map ? states[step + 1].map_size
						   : states[step + 1].dump_size) <= length) {
			step++;
			events[step] = cut->events.count;
		}
		require(cut || !step);
		if (cut) {
			require(cut->events.count - events[step] <= is_map);
			compare_with_whole(cut, whole);
			source_close(cut);
		}
		require(fputc(bytes[length], copy) != EOF && !fflush(copy));
	}
	ck_assert_uint_eq(events[CUT_STEPS], whole->events.count);
	ck_assert_uint_gt(whole->events.count, 3);
	fclose(copy);
	source_close(whole);
}
END_TEST

START_TEST(a_cut_recording_gives_the_samples_before_the_cut)
{
	const size_t sample_size = sizeof(struct perf_event_header) + sizeof(struct plain_sample);
	const size_t stride = 64, samples = CUT_STEPS * (ARENA_SIZE / stride);

	play(0, CUT_STEPS);
	write_recording(CUT_STEPS, stride);
	capture_stderr();

	size_t size = size_of_file("perf.data"), first_sample = size - samples * sample_size;

	for (size_t length = size + 1; length--;) {
		require_equal(truncate("perf.data", length), 0);
		require_equal(replay(), (length - jd_min(length, first_sample)) / sample_size);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	use_scratch_folder(tests);
	tcase_add_loop_test(tests, lookups_and_recordings_agree_with_the_model, 0, SEEDS);
	tcase_add_loop_test(tests, a_cut_dump_or_map_gives_the_events_before_the_cut, 0, 2);
	tcase_add_test(tests, a_cut_recording_gives_the_samples_before_the_cut);
}
