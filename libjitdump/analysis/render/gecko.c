/*
 * The Gecko profile, which the Firefox Profiler reads and upgrades. Each thread has tables of its
 * own, and they follow the samples that fill them, so the output is written in one pass.
 */
#include "analysis/render/writers.h"
#include "base/text.h"

#include <inttypes.h>

#define FLUSH_SIZE (64 * 1024)
#define NS_PER_MS UINT64_C(1000000)

enum { CATEGORY_OTHER, CATEGORY_COMPILER, FIRST_TIER_CATEGORY };

/* The format has no inline depth, so an inlined frame is told by its subcategory. */
struct gecko_frame {
	uint32_t location, line, column, category;
	uint32_t is_inlined, is_script;
};

/* What one of the profile's ids is in a thread's table. It holds only in that thread. */
struct local_id {
	const struct jd_profile_thread *thread;
	uint32_t id;
};

struct gecko {
	const struct jd_profile *profile;
	FILE *out;
	struct jd_buffer text; /* not yet written */
	struct jd_set tiers;   /* in the order of their categories */
	uint32_t *files;       /* by function */
	struct local_id *local_frames, *local_stacks;
	uint32_t *path; /* room for the deepest stack */
	struct jd_buffer scratch;
	bool failed;

	const struct jd_profile_thread *thread;
	struct jd_strings strings;
	struct jd_set frames, stacks;
};

static void flush(struct gecko *gecko)
{
	if (gecko->text.size)
		fwrite(gecko->text.data, 1, gecko->text.size, gecko->out);
	gecko->text.size = 0;
}

static inline void put(struct gecko *gecko, const char *text)
{
	jd_put(&gecko->text, text, strlen(text));
}

static void put_string(struct gecko *gecko, const char *before, const char *text)
{
	put(gecko, before);
	flush(gecko);
	jd_write_json_string(gecko->out, text);
}

static inline void put_number(struct gecko *gecko, const char *before, uint64_t value)
{
	put(gecko, before);
	jd_put_decimal(&gecko->text, value);
}

static void put_optional(struct gecko *gecko, uint32_t value, uint32_t absent)
{
	if (value == absent)
		put(gecko, "null");
	else
		jd_put_decimal(&gecko->text, value);
}

static inline void put_milliseconds(struct gecko *gecko, const char *before, uint64_t nanoseconds)
{
	char fraction[] = ".000000";

	for (uint32_t rest = nanoseconds % NS_PER_MS, i = sizeof(fraction) - 1; rest; rest /= 10)
		fraction[--i] = (char)('0' + rest % 10);
	put_number(gecko, before, nanoseconds / NS_PER_MS);
	jd_put(&gecko->text, fraction, sizeof(fraction) - 1);
}

static inline void begin_row(struct gecko *gecko, size_t index)
{
	if (gecko->text.size >= FLUSH_SIZE)
		flush(gecko);
	if (index)
		put(gecko, ",");
	put(gecko, "[");
}

static uint32_t checked(struct gecko *gecko, uint32_t id)
{
	gecko->failed |= id == JD_NONE;
	return id;
}

/* The viewer parses "name (in module)" as native code, and "name (file:line:column)" as a script.
 */
static uint32_t local_location(struct gecko *gecko, uint32_t function)
{
	const struct jd_profile *profile = gecko->profile;
	const struct jd_function_key *key = &jd_profile_function(profile, function)->key;
	const char *module = jd_profile_string(profile, key->module);
	struct jd_buffer *text = &gecko->scratch;

	text->size = 0;
	jd_put_text(text, jd_profile_string(profile, key->name));
	if (module[0]) {
		jd_put_text(text, " (in ");
		/* A parenthesis would end the module for the viewer. */
		for (const char *next = basename(module); *next; next++)
			jd_put_u8(text, *next == '(' ? '[' : *next == ')' ? ']' : *next);
		jd_put_u8(text, ')');
	} else if (gecko->files[function]) {
		jd_put_format(text, key->column ? " (%s:%u:%u)" : " (%s:%u)",
			      jd_profile_string(profile, gecko->files[function]), key->line,
			      key->column);
	}
	return text->failed ? JD_NONE
			    : jd_strings_add(&gecko->strings, (char *)text->data, text->size);
}

/* A frame has no file of its own here, so a line of any other file than its function's is left out.
 */
static uint32_t local_frame(struct gecko *gecko, uint32_t id)
{
	struct local_id *local = &gecko->local_frames[id];

	if (local->thread == gecko->thread)
		return local->id;

	const struct jd_profile_frame *frame = jd_profile_frame(gecko->profile, id);
	bool has_line = frame->file == gecko->files[frame->function];
	struct gecko_frame key = {
		.location = checked(gecko, local_location(gecko, frame->function)),
		.line = has_line ? frame->line : 0,
		.column = has_line ? frame->column : 0,
		.category = FIRST_TIER_CATEGORY + jd_set_find(&gecko->tiers, &frame->tier),
		.is_inlined = frame->inline_depth > 0,
		.is_script = frame->category <= JD_CATEGORY_LABEL,
	};

	*local = (struct local_id){ gecko->thread,
				    checked(gecko, jd_set_add(&gecko->frames, &key)) };
	return local->id;
}

static uint32_t local_stack(struct gecko *gecko, uint32_t id)
{
	size_t unseen = 0;

	for (; id != JD_NONE && gecko->local_stacks[id].thread != gecko->thread;
	     id = jd_profile_stack(gecko->profile, id)->key.prefix)
		gecko->path[unseen++] = id;

	uint32_t local = id == JD_NONE ? JD_NONE : gecko->local_stacks[id].id;

	while (unseen--) {
		id = gecko->path[unseen];

		uint32_t frame =
			local_frame(gecko, jd_profile_stack(gecko->profile, id)->key.frame);

		local = checked(gecko,
				jd_set_add(&gecko->stacks, &(struct jd_stack_key){ local, frame }));
		gecko->local_stacks[id] = (struct local_id){ gecko->thread, local };
	}
	return local;
}

/*
 * Samples have no weights here: the viewer takes each for one interval. With no rate on record,
 * that is the median gap in the busiest thread, which neither sleeps nor bursts disturb.
 */
static uint64_t sample_interval(struct gecko *gecko)
{
	const struct jd_profile *profile = gecko->profile;
	struct jd_buffer busiest = { 0 }, *gaps = &gecko->scratch;

	if (profile->weight_is_time && !profile->is_wall_time && profile->samples)
		return jd_max(profile->weight / profile->samples, 1);
	if (profile->interval)
		return profile->interval;
	for (uint32_t id = 0; id < profile->threads.count; id++) {
		if (jd_profile_thread(profile, id)->samples.size > busiest.size)
			busiest = jd_profile_thread(profile, id)->samples;
	}

	const struct jd_profile_sample *samples = (const void *)busiest.data;
	size_t count = busiest.size / sizeof(*samples);

	for (size_t i = 1; i < count; i++)
		jd_put_u64(gaps, samples[i].time - samples[i - 1].time);
	if (count < 2 || gaps->failed)
		return NS_PER_MS;
	qsort(gaps->data, count - 1, sizeof(uint64_t), jd_compare_first_u64);
	return jd_max(((uint64_t *)gaps->data)[(count - 1) / 2], 1);
}

/* The rows of a thread's samples so far. */
struct sample_rows {
	uint64_t interval, last_time;
	size_t count;
};

/* Without a CPU time per sample, the viewer draws a thread as busy while it sleeps. */
static void put_sample(struct gecko *gecko, struct sample_rows *rows, uint64_t time, uint32_t stack)
{
	time = jd_max(time, rows->last_time);

	uint64_t gap = rows->count ? time - rows->last_time : rows->interval;

	begin_row(gecko, rows->count++);
	jd_put_decimal(&gecko->text, local_stack(gecko, stack));
	put_milliseconds(gecko, ",", time - gecko->profile->start_time);
	put_number(gecko, ",0,", jd_min(gap, rows->interval));
	put(gecko, "]");
	rows->last_time = time;
}

/* The format has no weights, so a wait is a sample for each interval. */
static void put_samples(struct gecko *gecko, uint64_t interval)
{
	const struct jd_profile_sample *samples = (const void *)gecko->thread->samples.data;
	struct sample_rows rows = { .interval = interval };

	put(gecko, ",\n\"samples\":{\"schema\":{\"stack\":0,\"time\":1,\"eventDelay\":2,"
		   "\"threadCPUDelta\":3},\"data\":[");
	for (size_t i = 0; i < gecko->thread->samples.size / sizeof(*samples); i++) {
		uint64_t start = samples[i].time;

		if (samples[i].number != JD_NONE) {
			put_sample(gecko, &rows, start, samples[i].stack);
			continue;
		}
		for (uint64_t time = start + interval - start % interval;
		     time <= start + samples[i].weight; time += interval)
			put_sample(gecko, &rows, time, samples[i].stack);
	}
	put(gecko, "]}");
}

static void put_markers(struct gecko *gecko)
{
	const struct jd_profile *profile = gecko->profile;
	const struct jd_profile_marker *markers = (const void *)gecko->thread->markers.data;
	size_t count = gecko->thread->markers.size / sizeof(*markers);

	put(gecko, ",\n\"markers\":{\"schema\":{\"name\":0,\"startTime\":1,\"endTime\":2,"
		   "\"phase\":3,\"category\":4,\"data\":5},\"data\":[");
	for (size_t i = 0; i < count; i++) {
		const char *name = jd_profile_string(profile, markers[i].name);
		bool is_interval = markers[i].end > markers[i].start;

		begin_row(gecko, i);
		put_number(gecko, "",
			   checked(gecko, jd_strings_add(&gecko->strings, name, strlen(name))));
		put_milliseconds(gecko, ",", markers[i].start - profile->start_time);
		if (is_interval)
			put_milliseconds(gecko, ",", markers[i].end - profile->start_time);
		else
			put(gecko, ",null");
		put_number(gecko, ",", is_interval);
		put_number(gecko, ",", CATEGORY_COMPILER);
		put_string(gecko, ",{\"type\":\"Jit\",\"text\":",
			   jd_profile_string(profile, markers[i].text));
		put(gecko, "}]");
	}
	put(gecko, "]}");
}

static void put_tables(struct gecko *gecko)
{
	put(gecko, ",\n\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},\"data\":[");
	for (uint32_t id = 0; id < gecko->stacks.count; id++) {
		const struct jd_stack_key *stack = jd_set_item(&gecko->stacks, id);

		begin_row(gecko, id);
		put_optional(gecko, stack->prefix, JD_NONE);
		put_number(gecko, ",", stack->frame);
		put(gecko, "]");
	}
	put(gecko, "]},\n\"frameTable\":{\"schema\":{\"location\":0,\"relevantForJS\":1,"
		   "\"innerWindowID\":2,\"implementation\":3,\"line\":4,\"column\":5,"
		   "\"category\":6,\"subcategory\":7},\"data\":[");
	for (uint32_t id = 0; id < gecko->frames.count; id++) {
		const struct gecko_frame *frame = jd_set_item(&gecko->frames, id);

		begin_row(gecko, id);
		put_number(gecko, "", frame->location);
		put(gecko, frame->is_script ? ",true,0,null," : ",false,0,null,");
		put_optional(gecko, frame->line, 0);
		put(gecko, ",");
		put_optional(gecko, frame->column, 0);
		put_number(gecko, ",", frame->category);
		put_number(gecko, ",", frame->is_inlined);
		put(gecko, "]");
	}
	put(gecko, "]},\n\"stringTable\":[");
	for (uint32_t id = 0; id < gecko->strings.set.count; id++)
		put_string(gecko, id ? "," : "", jd_string(&gecko->strings, id));
	put(gecko, "]");
}

static void put_thread(struct gecko *gecko, uint32_t id, uint64_t interval)
{
	const struct jd_profile *profile = gecko->profile;
	const struct jd_profile_thread *thread = jd_profile_thread(profile, id);
	uint32_t name = thread->name ? thread->name : thread->process_name;

	gecko->thread = thread;
	put_string(gecko, "{\"name\":", name ? jd_profile_string(profile, name) : "thread");
	put_string(gecko, ",\"processName\":", jd_profile_string(profile, thread->process_name));
	put_number(gecko, ",\"pid\":", thread->key.pid);
	put_number(gecko, ",\"tid\":", thread->key.tid);
	put(gecko, ",\"processType\":\"default\",\"registerTime\":0,\"unregisterTime\":null");
	put_samples(gecko, interval);
	put_markers(gecko);
	put_tables(gecko);
	put(gecko, "}");
	jd_strings_deinit(&gecko->strings);
	jd_set_deinit(&gecko->frames);
	jd_set_deinit(&gecko->stacks);
}

static void put_categories(struct gecko *gecko, const struct jd_colour **colours)
{
	put(gecko,
	    ",\n\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
	    "{\"name\":\"JIT events\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}");
	for (uint32_t id = 0; id < gecko->tiers.count; id++) {
		uint32_t tier = *(uint32_t *)jd_set_item(&gecko->tiers, id);

		put_string(gecko, ",{\"name\":", jd_profile_string(gecko->profile, tier));
		put_string(gecko, ",\"color\":", colours[tier]->name);
		put(gecko, ",\"subcategories\":[\"Other\",\"Inlined\"]}");
	}
	put(gecko, "]");
}

/* The product is the one text that the viewer always shows. */
static void put_product(struct gecko *gecko)
{
	const struct jd_profile *profile = gecko->profile;
	struct jd_buffer *text = &gecko->scratch;

	text->size = 0;
	jd_put_text(text, profile->title ? jd_profile_string(profile, profile->title) : "jitdump");
	if (profile->event)
		jd_put_format(text, ", %s", jd_profile_string(profile, profile->event));
	if (profile->lost_samples)
		jd_put_format(text, ", samples lost: %" PRIu64, profile->lost_samples);
	put_string(gecko, ",\"product\":", jd_buffer_string(text));
}

static void put_profile(struct gecko *gecko, const struct jd_colour **colours)
{
	const struct jd_profile *profile = gecko->profile;
	uint64_t interval = sample_interval(gecko);

	put(gecko, "{\"meta\":{\"version\":27,\"presymbolicated\":true,\"stackwalk\":1,"
		   "\"processType\":0,\"shutdownTime\":null,\"sampleUnits\":"
		   "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	put_product(gecko);
	put_milliseconds(gecko, ",\"interval\":", interval);
	put_milliseconds(
		gecko, ",\"startTime\":",
		profile->wall_clock_offset ? profile->start_time + profile->wall_clock_offset : 0);
	/* Else the viewer hides the markers from before the first sample and after the last. */
	put_milliseconds(gecko, ",\"profilingStartTime\":0,\"profilingEndTime\":",
			 profile->end_time - profile->start_time + interval);
	put_categories(gecko, colours);
	put(gecko,
	    ",\n\"markerSchema\":[{\"name\":\"Jit\","
	    "\"tooltipLabel\":\"{marker.name}: {marker.data.text}\","
	    "\"tableLabel\":\"{marker.data.text}\",\"chartLabel\":\"{marker.data.text}\","
	    "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],\"data\":"
	    "[{\"key\":\"text\",\"label\":\"Details\",\"format\":\"string\",\"searchable\":true}]"
	    "}]},\n\"libs\":[],\"pausedRanges\":[],\"processes\":[],\"threads\":[");
	for (uint32_t id = 0, written = 0; id < profile->threads.count && !gecko->failed; id++) {
		const struct jd_profile_thread *thread = jd_profile_thread(profile, id);

		if (!thread->amount.samples && !thread->markers.size)
			continue;
		put(gecko, written++ ? ",\n" : "\n");
		put_thread(gecko, id, interval);
	}
	put(gecko, "]}\n");
	flush(gecko);
}

/* A function with no place of definition takes the file of its first frame that has one. */
static void find_tiers_and_files(struct gecko *gecko)
{
	for (uint32_t id = 0; id < gecko->profile->frames.count; id++) {
		const struct jd_profile_frame *frame = jd_profile_frame(gecko->profile, id);
		uint32_t file = jd_profile_function(gecko->profile, frame->function)->key.file;

		checked(gecko, jd_set_add(&gecko->tiers, &frame->tier));
		if (!gecko->files[frame->function])
			gecko->files[frame->function] = file ? file : frame->file;
	}
}

int jd_write_gecko(const struct jd_profile *profile, FILE *out)
{
	const struct jd_colour **colours = calloc(profile->strings.set.count, sizeof(*colours));
	struct gecko gecko = {
		.profile = profile,
		.out = out,
		.tiers = JD_SET(uint32_t, uint32_t),
		.files = calloc(profile->functions.count + 1, sizeof(uint32_t)),
		.local_frames = calloc(profile->frames.count + 1, sizeof(struct local_id)),
		.local_stacks = calloc(profile->stacks.count + 1, sizeof(struct local_id)),
		.path = calloc(profile->stacks.count + 1, sizeof(uint32_t)),
		.frames = JD_SET(struct gecko_frame, struct gecko_frame),
		.stacks = JD_SET(struct jd_stack_key, struct jd_stack_key),
	};
	bool good =
		colours && gecko.files && gecko.local_frames && gecko.local_stacks && gecko.path;

	if (good) {
		jd_choose_tier_colours(profile, colours);
		find_tiers_and_files(&gecko);
		put_profile(&gecko, colours);
		good = !gecko.failed && !gecko.text.failed && !gecko.scratch.failed;
	}
	free(colours);
	free(gecko.files);
	free(gecko.local_frames);
	free(gecko.local_stacks);
	free(gecko.path);
	jd_set_deinit(&gecko.tiers);
	jd_buffer_deinit(&gecko.text);
	jd_buffer_deinit(&gecko.scratch);
	return good ? 0 : -ENOMEM;
}
