#include "profiler/sampler/snapshot.h"

#include "base/host.h"
#include "profiler/sampler/ring.h"
#include "profiler/sampler/sampler.h"
#include "profiler/sampler/symbols.h"

#include <unistd.h>

struct address_key {
	const struct jd_region *region;
	uint64_t offset;
};

struct known_address {
	struct address_key key;
	uint32_t first, count;
};

struct snapshot {
	struct jd_profile *profile;
	struct jd_symbols symbols;
	struct jd_set known;
	struct jd_buffer lists; /* frame ids of each known address, innermost first */
	struct jd_buffer stack; /* and of the sample at hand */
	struct jd_slot slot;
	uint32_t pid;
};

static uint32_t plain_frame(struct jd_profile *profile, enum jd_category category, const char *name,
			    const char *module)
{
	return jd_profile_add_frame(profile, category,
				    &(struct jd_function){ name, "", "", 0, 0, 0 }, module,
				    &(struct jd_position){ .file = "" }, 0, NULL);
}

static void list_blob_frames(struct snapshot *snapshot, const struct jd_code *code, uint32_t offset)
{
	struct jd_position position = jd_position_of(code, jd_code_line_at(code, offset));

	do {
		struct jd_function function = jd_frame_function(code, position.frame);

		jd_put_u32(&snapshot->lists,
			   jd_profile_add_frame(snapshot->profile, JD_CATEGORY_JIT, &function, NULL,
						&position, jd_frame_depth(code, position.frame),
						NULL));
	} while (jd_position_to_caller(code, &position));
}

static void list_library_frame(struct snapshot *snapshot, const struct jd_region *library,
			       uint64_t address)
{
	char *name = jd_library_symbol(&snapshot->symbols, library, address);

	snapshot->profile->failed |= !name;
	if (name)
		jd_put_u32(&snapshot->lists,
			   plain_frame(snapshot->profile, JD_CATEGORY_NATIVE, name, library->name));
	free(name);
}

static void push_region(struct snapshot *snapshot, const struct jd_region *region, uint64_t offset)
{
	uint32_t id = jd_set_add(&snapshot->known, &(struct address_key){ region, offset });

	snapshot->profile->failed |= id == JD_NONE;
	if (snapshot->profile->failed)
		return;

	struct known_address *known = jd_set_item(&snapshot->known, id);

	if (!known->count) {
		known->first = snapshot->lists.size;
		if (region->code)
			list_blob_frames(snapshot, region->code, offset);
		else
			list_library_frame(snapshot, region, offset);
		known->count = snapshot->lists.size - known->first;
	}
	if (known->count)
		jd_put(&snapshot->stack, snapshot->lists.data + known->first, known->count);
}

/* Native and unknown callers show only at the highest level. */
static void push_frame(struct snapshot *snapshot, const struct jd_stored_frame *frame,
		       uint64_t time, bool is_innermost)
{
	struct jd_profile *profile = snapshot->profile;
	const struct jd_region *region = frame->region;
	enum jd_level level = jd_sampler.settings.level;
	bool is_shown = is_innermost || level == JD_LEVEL_ALL;

	if (frame->tag >= JD_TAG_LABEL)
		jd_put_u32(&snapshot->stack,
			   jd_profile_add_frame(
				   profile, JD_CATEGORY_LABEL, &frame->function, NULL,
				   &(struct jd_position){ 0, frame->line, 0, frame->function.file },
				   0, NULL));
	else if (region && (region->code || (is_shown && level != JD_LEVEL_FOLDED &&
					     time <= region->trusted_until)))
		push_region(snapshot, region, frame->offset);
	else if (is_shown && region)
		jd_put_u32(&snapshot->stack,
			   plain_frame(profile, JD_CATEGORY_NATIVE, "[native code]", NULL));
	else if (is_shown || frame->tag == JD_TAG_CUT)
		jd_put_u32(&snapshot->stack,
			   plain_frame(profile, JD_CATEGORY_UNKNOWN,
				       frame->tag == JD_TAG_CUT ? "[cut stack]" : "[unknown]",
				       NULL));
}

static void add_sample(struct snapshot *snapshot, uint32_t thread, struct jd_cursor body)
{
	const struct jd_entry *entry = &snapshot->slot.entry;
	struct jd_stored_frame frame = { 0 };
	uint64_t period = jd_sampler.timers.period_ns;
	uint32_t stack = JD_NONE;

	snapshot->stack.size = 0;
	while (jd_next_stored_frame(&body, &frame))
		push_frame(snapshot, &frame, entry->time, !snapshot->stack.size);
	snapshot->profile->failed |= snapshot->stack.failed || snapshot->lists.failed;
	for (size_t i = snapshot->stack.size / sizeof(uint32_t); i--;)
		stack = jd_profile_add_stack(snapshot->profile, stack,
					     ((uint32_t *)snapshot->stack.data)[i]);
	jd_profile_add_sample(snapshot->profile, thread, entry->time, stack,
			      entry->periods * period);
}

static void add_entry(struct snapshot *snapshot, struct jd_cursor body, uint64_t scopes)
{
	const struct jd_entry *entry = &snapshot->slot.entry;

	if (scopes != JD_ALL_SCOPES && !(scopes >> entry->scope & 1))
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

		thread->name = jd_profile_add_string(
			profile, jd_thread_name(&jd_sampler.timers, thread->key.tid));
		thread->process_name = program;
	}
	jd_profile_sort_timeline(profile);
}

void jd_snapshot(struct jd_profile *profile, uint64_t scopes, bool with_timeline)
{
	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));

	jd_profile_init(profile);
	profile->has_timeline = with_timeline;
	profile->failed |= !snapshot;
	if (!snapshot)
		return;
	snapshot->profile = profile;
	snapshot->known = JD_SET(struct address_key, struct known_address);
	snapshot->pid = getpid();
	jd_symbols_init(&snapshot->symbols);
	jd_ring_lock();
	for (uint64_t at = jd_ring.tail; at < jd_ring.head && !profile->failed;
	     at += snapshot->slot.entry.size)
		add_entry(snapshot, jd_ring_read(at, &snapshot->slot), scopes);
	profile->lost_samples = jd_ring.overwritten_samples + atomic_load(&jd_ring.missed_samples);
	jd_ring_unlock();
	describe(profile);
	jd_symbols_deinit(&snapshot->symbols);
	jd_set_deinit(&snapshot->known);
	jd_buffer_deinit(&snapshot->lists);
	jd_buffer_deinit(&snapshot->stack);
	free(snapshot);
}
