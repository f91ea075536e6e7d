/*
 * pprof's profile.proto, gzipped. The fields of a message may come in any order, so each table
 * follows the one that refers to it, and holds only what was referred to. Ids count from 1.
 */
#include "analysis/render/writers.h"

#include "base/text.h"
#include "format/symbol.h"

#include <zlib.h>

#define CHUNK_SIZE (8 * 1024)
#define GZIP_WINDOW (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8

enum { WIRE_VARINT, WIRE_BYTES = 2 };
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINE_FRAMES = 10
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_COLUMN };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_START_LINE };

/* A Line has no file, so a function with lines in two files is two Functions. */
struct function_in_file {
	uint32_t function, file;
};

/* A stack, cut after the caller of its last physical frame. */
struct split_stack {
	uint32_t callers, location;
};

struct location {
	struct jd_stack_key key; /* an innermost frame, and the location that it is inlined in */
	uint32_t is_used;
};

struct pprof {
	const struct jd_profile *profile;
	FILE *out;
	z_stream zlib;
	struct jd_buffer pending, message, inner; /* each is nested in the one before */
	struct jd_strings strings;
	struct jd_set locations, functions, modules;
	struct split_stack *splits;
	bool failed;
};

static void compress_pending(struct pprof *pprof, int flush)
{
	uint8_t chunk[CHUNK_SIZE];

	pprof->zlib.next_in = pprof->pending.data;
	pprof->zlib.avail_in = pprof->pending.size;
	do {
		pprof->zlib.next_out = chunk;
		pprof->zlib.avail_out = sizeof(chunk);
		pprof->failed |= deflate(&pprof->zlib, flush) == Z_STREAM_ERROR;
		fwrite(chunk, 1, sizeof(chunk) - pprof->zlib.avail_out, pprof->out);
	} while (!pprof->zlib.avail_out);
	pprof->pending.size = 0;
}

static void put_number(struct jd_buffer *message, unsigned field, uint64_t value)
{
	jd_put_uleb(message, field << 3 | WIRE_VARINT);
	jd_put_uleb(message, value);
}

/* Empties inner for its next use. */
static void put_nested(struct jd_buffer *message, unsigned field, struct jd_buffer *inner)
{
	jd_put_uleb(message, field << 3 | WIRE_BYTES);
	jd_put_uleb(message, inner->size);
	if (inner->size)
		jd_put(message, inner->data, inner->size);
	inner->size = 0;
}

static void end_message(struct pprof *pprof, unsigned field)
{
	put_nested(&pprof->pending, field, &pprof->message);
	if (pprof->pending.size >= CHUNK_SIZE)
		compress_pending(pprof, Z_NO_FLUSH);
}

static uint32_t checked(struct pprof *pprof, uint32_t id)
{
	pprof->failed |= id == JD_NONE;
	return id;
}

static uint32_t text_index(struct pprof *pprof, const char *text)
{
	return checked(pprof, jd_strings_add(&pprof->strings, text, strlen(text)));
}

static uint32_t string_index(struct pprof *pprof, uint32_t string)
{
	return text_index(pprof, jd_profile_string(pprof->profile, string));
}

/* Of the text that has been built in inner, which it empties. */
static uint32_t built_text_index(struct pprof *pprof)
{
	uint32_t index = text_index(pprof, jd_buffer_string(&pprof->inner));

	pprof->inner.size = 0;
	return index;
}

static void put_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	put_number(&pprof->message, TYPE_NAME, text_index(pprof, name));
	put_number(&pprof->message, TYPE_UNIT, text_index(pprof, unit));
	end_message(pprof, field);
}

static void put_header(struct pprof *pprof)
{
	const struct jd_profile *profile = pprof->profile;
	const char *event = profile->event ? jd_profile_string(profile, profile->event) : "events";
	const char *name = profile->is_wall_time ? "wall" : profile->weight_is_time ? "cpu" : event;
	const char *unit = profile->weight_is_time ? "nanoseconds" : "count";

	text_index(pprof, "");
	put_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	put_number(&pprof->pending, PROFILE_PERIOD, profile->weight / jd_max(profile->samples, 1));
	put_number(&pprof->pending, PROFILE_DURATION, profile->end_time - profile->start_time);
	if (profile->wall_clock_offset)
		put_number(&pprof->pending, PROFILE_TIME,
			   profile->start_time + profile->wall_clock_offset);
	if (profile->lost_samples) {
		jd_put_text(&pprof->inner, "samples lost: ");
		jd_put_decimal(&pprof->inner, profile->lost_samples);
		put_number(&pprof->pending, PROFILE_COMMENT, built_text_index(pprof));
	}
}

static void split_stacks(struct pprof *pprof)
{
	for (uint32_t id = 0; id < pprof->profile->stacks.count; id++) {
		struct jd_stack_key key = jd_profile_stack(pprof->profile, id)->key;
		struct split_stack outer = { key.prefix, JD_NONE };

		if (key.prefix != JD_NONE &&
		    jd_profile_frame(pprof->profile, key.frame)->inline_depth)
			outer = pprof->splits[key.prefix];
		key.prefix = outer.location;
		outer.location = checked(pprof, jd_set_add(&pprof->locations, &key));
		pprof->splits[id] = outer;
	}
}

static struct location *location_at(const struct pprof *pprof, uint32_t id)
{
	return jd_set_item(&pprof->locations, id);
}

static void put_sample(struct pprof *pprof, uint32_t id)
{
	const struct jd_profile_stack *stack = jd_profile_stack(pprof->profile, id);
	struct jd_amount amount = jd_stack_amount(pprof->profile, id);
	uint32_t tier = jd_profile_frame(pprof->profile, stack->key.frame)->tier;

	for (; id != JD_NONE; id = pprof->splits[id].callers) {
		location_at(pprof, pprof->splits[id].location)->is_used = true;
		jd_put_uleb(&pprof->inner, pprof->splits[id].location + 1);
	}
	put_nested(&pprof->message, SAMPLE_LOCATIONS, &pprof->inner);
	jd_put_uleb(&pprof->inner, amount.samples);
	jd_put_uleb(&pprof->inner, amount.weight);
	put_nested(&pprof->message, SAMPLE_VALUES, &pprof->inner);
	put_number(&pprof->inner, LABEL_KEY, text_index(pprof, "tier"));
	put_number(&pprof->inner, LABEL_TEXT, string_index(pprof, tier));
	put_nested(&pprof->message, SAMPLE_LABEL, &pprof->inner);
	end_message(pprof, PROFILE_SAMPLE);
}

static void put_location(struct pprof *pprof, uint32_t id)
{
	const struct jd_function_key *function;

	put_number(&pprof->message, LOCATION_ID, id + 1);
	do {
		struct jd_stack_key key = location_at(pprof, id)->key;
		const struct jd_profile_frame *frame = jd_profile_frame(pprof->profile, key.frame);

		function = &jd_profile_function(pprof->profile, frame->function)->key;

		struct function_in_file placed = { frame->function,
						   frame->file ? frame->file : function->file };

		put_number(&pprof->inner, LINE_FUNCTION,
			   checked(pprof, jd_set_add(&pprof->functions, &placed)) + 1);
		put_number(&pprof->inner, LINE_NUMBER, frame->line);
		put_number(&pprof->inner, LINE_COLUMN, frame->column);
		put_nested(&pprof->message, LOCATION_LINE, &pprof->inner);
		id = key.prefix;
	} while (id != JD_NONE);
	put_number(&pprof->message, LOCATION_MAPPING,
		   checked(pprof, jd_set_add(&pprof->modules, &function->module)) + 1);
	end_message(pprof, PROFILE_LOCATION);
}

/* pprof merges functions by name, so one that has none is named after its place. */
static uint32_t name_index(struct pprof *pprof, const struct jd_function_key *key)
{
	const char *name = jd_profile_string(pprof->profile, key->name);

	if (strcmp(name, JD_ANONYMOUS_NAME) != 0)
		return text_index(pprof, name);
	jd_put_symbol(&pprof->inner,
		      &(struct jd_function){ name, "", jd_profile_string(pprof->profile, key->file),
					     key->line, key->column, 0 });
	return built_text_index(pprof);
}

/* With a system name, pprof would take the name for C++ and cut out whatever is in brackets. */
static void put_function(struct pprof *pprof, uint32_t id)
{
	const struct function_in_file *placed = jd_set_item(&pprof->functions, id);
	const struct jd_function_key *key =
		&jd_profile_function(pprof->profile, placed->function)->key;

	put_number(&pprof->message, FUNCTION_ID, id + 1);
	put_number(&pprof->message, FUNCTION_NAME, name_index(pprof, key));
	put_number(&pprof->message, FUNCTION_FILE, string_index(pprof, placed->file));
	put_number(&pprof->message, FUNCTION_START_LINE, placed->file == key->file ? key->line : 0);
	end_message(pprof, PROFILE_FUNCTION);
}

/* The flags keep pprof from looking for the file to symbolise it again. */
static void put_mapping(struct pprof *pprof, uint32_t id)
{
	uint32_t module = *(uint32_t *)jd_set_item(&pprof->modules, id);

	put_number(&pprof->message, MAPPING_ID, id + 1);
	if (!module)
		jd_put_text(&pprof->inner, pprof->profile->title ? "[jit] " : "[jit]");
	jd_put_text(&pprof->inner,
		    jd_profile_string(pprof->profile, module ? module : pprof->profile->title));
	put_number(&pprof->message, MAPPING_FILE, built_text_index(pprof));
	for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
		put_number(&pprof->message, flag, true);
	end_message(pprof, PROFILE_MAPPING);
}

static void put_profile(struct pprof *pprof)
{
	put_header(pprof);
	split_stacks(pprof);
	/* pprof names the profile after the first mapping, so that is the one for JIT code. */
	checked(pprof, jd_set_add(&pprof->modules, &(uint32_t){ JD_EMPTY_STRING }));
	if (pprof->failed)
		return;
	for (uint32_t id = 0; id < pprof->profile->stacks.count; id++) {
		if (jd_profile_stack(pprof->profile, id)->amount)
			put_sample(pprof, id);
	}
	for (uint32_t id = 0; id < pprof->locations.count; id++) {
		if (location_at(pprof, id)->is_used)
			put_location(pprof, id);
	}
	for (uint32_t id = 0; id < pprof->functions.count; id++)
		put_function(pprof, id);
	for (uint32_t id = 0; id < pprof->modules.count; id++)
		put_mapping(pprof, id);
	for (uint32_t id = 0; id < pprof->strings.set.count; id++) {
		jd_put_text(&pprof->message, jd_string(&pprof->strings, id));
		end_message(pprof, PROFILE_STRING);
	}
	compress_pending(pprof, Z_FINISH);
}

int jd_write_pprof(const struct jd_profile *profile, FILE *out)
{
	struct pprof pprof = {
		.profile = profile,
		.out = out,
		.locations = JD_SET(struct jd_stack_key, struct location),
		.functions = JD_SET(struct function_in_file, struct function_in_file),
		.modules = JD_SET(uint32_t, uint32_t),
		.splits = calloc(profile->stacks.count + 1, sizeof(struct split_stack)),
	};
	bool good = pprof.splits && deflateInit2(&pprof.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
						 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;

	if (good) {
		put_profile(&pprof);
		deflateEnd(&pprof.zlib);
		good = !pprof.failed && !pprof.pending.failed && !pprof.message.failed &&
		       !pprof.inner.failed;
	}
	free(pprof.splits);
	jd_buffer_deinit(&pprof.pending);
	jd_buffer_deinit(&pprof.message);
	jd_buffer_deinit(&pprof.inner);
	jd_strings_deinit(&pprof.strings);
	jd_set_deinit(&pprof.locations);
	jd_set_deinit(&pprof.functions);
	jd_set_deinit(&pprof.modules);
	return good ? 0 : -ENOMEM;
}
