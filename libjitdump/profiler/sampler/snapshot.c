/* From the ring to the profile model. The caller holds the profiler's lock. */
#include "profiler/sampler/output.h"

#include "analysis/symbols/resolver.h"
#include "base/host.h"
#include "profiler/live/libraries.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/sampler.h"

#include <unistd.h>

struct library_file {
	const struct jd_region *library; /* the key */
	struct jd_native_file *file;
};

struct snapshot {
	struct jd_profile *profile;
	struct jd_resolver resolver;
	struct jd_set files;    /* of struct library_file */
	struct jd_buffer stack; /* the frame ids of the sample at hand, innermost first */
	struct jd_slot slot;
	uint32_t pid;
	uint64_t unknown_samples;
};

/* A file that has been replaced since it was loaded would give wrong names. */
static struct jd_object *open_library(const struct jd_library *library)
{
	struct jd_object *object = jd_object_open(library->region.name);

	if (!object || !object->build_id.size ||
	    memmem(library->notes, library->notes_size, object->build_id.data,
		   object->build_id.size))
		return object;
	jd_object_close(object);
	return NULL;
}

/* NULL when out of memory. */
static struct jd_native_file *file_of(struct snapshot *snapshot, const struct jd_region *library)
{
	uint32_t id = jd_set_add(&snapshot->files, &library);

	if (id == JD_NONE)
		return NULL;

	struct library_file *known = jd_set_item(&snapshot->files, id);

	if (!known->file && (known->file = malloc(sizeof(*known->file))))
		*known->file =
			(struct jd_native_file){ library->name,
						 open_library((const struct jd_library *)library),
						 .tools = &jd_basic_tools };
	return known->file;
}

static void push_region(struct snapshot *snapshot, const struct jd_region *region, uint64_t offset)
{
	struct jd_site site = { JD_CATEGORY_JIT, .code = region->code, .offset = offset };

	if (!region->code) {
		site.category = JD_CATEGORY_NATIVE;
		site.file = file_of(snapshot, region);
	}

	struct jd_frame_ids ids =
		site.file ? jd_resolve(&snapshot->resolver, &site) : (struct jd_frame_ids){ 0 };

	if (ids.count)
		jd_put(&snapshot->stack, ids.items, ids.count * sizeof(*ids.items));
	else
		snapshot->profile->failed = true;
}

static void push(struct snapshot *snapshot, struct jd_frame frame)
{
	jd_put_u32(&snapshot->stack, jd_profile_add_frame(snapshot->profile, &frame));
}

/* Native and unknown callers show only at the highest level. */
static void push_frame(struct snapshot *snapshot, const struct jd_stored_frame *frame,
		       uint64_t time, bool is_innermost)
{
	const struct jd_region *region = frame->region;
	enum jd_level level = jd_sampler.settings.level;
	bool is_shown = is_innermost || level == JD_LEVEL_ALL;

	if (frame->tag >= JD_TAG_LABEL)
		push(snapshot,
		     (struct jd_frame){ JD_CATEGORY_LABEL, frame->function,
					.position = { 0, frame->line, 0, frame->function.file } });
	else if (region &&
		 (region->code || (is_shown && level != JD_LEVEL_FOLDED &&
				   time <= ((const struct jd_library *)region)->trusted_until)))
		push_region(snapshot, region, frame->offset);
	else if (is_shown && region)
		push(snapshot, jd_named_frame(JD_CATEGORY_NATIVE, "[native code]"));
	else if (frame->tag == JD_TAG_CUT)
		push(snapshot, jd_named_frame(JD_CATEGORY_UNKNOWN, "[cut stack]"));
	else if (is_shown)
		push(snapshot, jd_named_frame(JD_CATEGORY_UNKNOWN, "[unknown]"));
}

static void add_sample(struct snapshot *snapshot, uint32_t thread, struct jd_cursor body)
{
	const struct jd_entry *entry = &snapshot->slot.entry;
	struct jd_stored_frame frame = { 0 };
	uint64_t period = jd_sampler.timers.period_ns;
	uint32_t stack = JD_NONE;

	snapshot->stack.size = 0;
	snapshot->unknown_samples +=
		jd_cursor_left(&body) && body.data[body.offset] == JD_TAG_UNKNOWN;
	while (jd_next_stored_frame(&body, &frame))
		push_frame(snapshot, &frame, entry->time, !snapshot->stack.size);
	snapshot->profile->failed |= snapshot->stack.failed;
	for (size_t i = snapshot->stack.size / sizeof(uint32_t); i--;)
		stack = jd_profile_add_stack(snapshot->profile, stack,
					     ((uint32_t *)snapshot->stack.data)[i]);
	jd_profile_add_sample(snapshot->profile, thread, entry->time, stack,
			      entry->periods * period);
}

static void add_entry(struct snapshot *snapshot, struct jd_cursor body, const bool *scopes)
{
	const struct jd_entry *entry = &snapshot->slot.entry;

	if (scopes && !scopes[entry->scope])
		return;

	uint32_t thread = jd_profile_add_thread(snapshot->profile, snapshot->pid, entry->tid);

	if (entry->kind == JD_ENTRY_SAMPLE) {
		add_sample(snapshot, thread, body);
	} else {
		const char *name = jd_get_string(&body);

		jd_profile_add_marker(snapshot->profile, thread, entry->start, entry->time, name,
				      jd_get_string(&body));
	}
}

static void describe(struct jd_profile *profile)
{
	uint32_t program = jd_profile_add_string(profile, program_invocation_short_name);

	profile->title = program;
	profile->event = jd_profile_add_string(
		profile, jd_sampler.timers.perf_error ? "cpu-timer" : "task-clock:u");
	profile->weight_is_time = true;
	profile->wall_clock_offset = jd_clock_ns(CLOCK_REALTIME) - jd_clock_ns(CLOCK_MONOTONIC);
	for (uint32_t id = 0; id < profile->threads.count; id++) {
		struct jd_profile_thread *thread = jd_profile_thread(profile, id);
		struct jd_thread_status status =
			jd_thread_status(&jd_sampler.timers, thread->key.tid);

		thread->name = jd_profile_add_string(profile, status.name);
		thread->process_name = program;
	}
	jd_profile_finish(profile);
}

void jd_snapshot(struct jd_profile *profile, const bool *scopes, bool with_timeline)
{
	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));

	jd_profile_init(profile);
	profile->has_timeline = with_timeline;
	profile->failed |= !snapshot;
	if (!snapshot)
		return;
	snapshot->profile = profile;
	snapshot->resolver =
		(struct jd_resolver){ jd_profile_add_frame, profile, .with_lines = true };
	snapshot->files = JD_SET(void *, struct library_file);
	snapshot->pid = getpid();

	jd_ring_lock();
	for (uint64_t at = jd_ring.tail; at < jd_ring.head && !profile->failed;
	     at += snapshot->slot.entry.size)
		add_entry(snapshot, jd_ring_read(at, &snapshot->slot), scopes);
	profile->lost_samples = jd_ring.overwritten_samples + atomic_load(&jd_ring.missed_samples);
	jd_ring_unlock();
	if (!scopes)
		jd_sampler.unknown_percent =
			profile->samples ? 100 * snapshot->unknown_samples / profile->samples : 0;
	describe(profile);
	for (uint32_t id = 0; id < snapshot->files.count; id++) {
		struct library_file *known = jd_set_item(&snapshot->files, id);

		if (known->file)
			jd_native_file_deinit(known->file);
		free(known->file);
	}
	jd_set_deinit(&snapshot->files);
	jd_resolver_deinit(&snapshot->resolver);
	jd_buffer_deinit(&snapshot->stack);
	free(snapshot);
}
