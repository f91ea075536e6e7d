#include "readers/perfdata/features.h"

#define PATH_ALIGNMENT 64

struct jd_cursor feature_bytes(const struct recording *recording, unsigned id)
{
	return jd_cursor_over(jd_buffer_span(&recording->features[id].bytes));
}

static const char *get_padded_string(struct jd_cursor *bytes)
{
	struct jd_cursor padded = jd_get_cursor(bytes, jd_get_u32(bytes));

	return jd_get_string(&padded);
}

const char *feature_string(const struct recording *recording, unsigned id)
{
	struct jd_cursor bytes = feature_bytes(recording, id);

	return get_padded_string(&bytes);
}

const char *event_name(const struct recording *recording, uint32_t attr)
{
	struct jd_cursor bytes = feature_bytes(recording, FEATURE_EVENT_NAMES);
	uint32_t count = jd_get_u32(&bytes), attr_size = jd_get_u32(&bytes);
	const char *name = "";

	for (uint32_t i = 0; i <= attr && attr < count && !bytes.failed; i++) {
		jd_skip(&bytes, attr_size);

		uint64_t id_count = jd_get_u32(&bytes);

		name = get_padded_string(&bytes);
		jd_skip(&bytes, id_count * sizeof(uint64_t));
	}
	return name[0] ? name : "unnamed event";
}

bool next_build_id(struct jd_cursor *entries, struct build_id_entry *entry)
{
	struct jd_cursor peek = *entries;
	struct build_id_event fields;

	jd_get(&peek, &fields, sizeof(fields));
	if (fields.header.size < sizeof(fields))
		return false;
	entry->bytes = jd_get_span(entries, fields.header.size);

	struct jd_cursor bytes = jd_cursor_over(entry->bytes);
	size_t size = fields.header.misc & BUILD_ID_HAS_SIZE ? fields.size : MAX_BUILD_ID;

	jd_skip(&bytes, offsetof(struct build_id_event, id));
	entry->id = jd_get_span(&bytes, sizeof(fields) - bytes.offset);
	entry->id.size = jd_min(size, MAX_BUILD_ID);
	entry->path = jd_get_string(&bytes);
	entry->is_kernel =
		(fields.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	return !bytes.failed;
}

void add_build_id(struct recording *recording, const char *path, struct jd_span id)
{
	struct feature *feature = &recording->features[FEATURE_BUILD_ID];
	size_t length = strlen(path), padded = jd_align_up(length + 1, PATH_ALIGNMENT);
	struct build_id_event fields = {
		.header = { 0, PERF_RECORD_MISC_USER | BUILD_ID_HAS_SIZE, sizeof(fields) + padded },
		.machine = -1,
		.size = id.size,
	};

	memcpy(fields.id, id.data, id.size);
	jd_put(&feature->bytes, &fields, sizeof(fields));
	jd_put(&feature->bytes, path, length);
	jd_put_zeros(&feature->bytes, padded - length);
	must(!feature->bytes.failed);
	feature->is_present = true;
}

bool wall_clock_offset(const struct recording *recording, uint64_t *offset)
{
	struct jd_cursor bytes = feature_bytes(recording, FEATURE_CLOCK_DATA);

	jd_skip(&bytes, 2 * sizeof(uint32_t)); /* version, clock id */

	uint64_t wall = jd_get_u64(&bytes);

	*offset = wall - jd_get_u64(&bytes);
	return !bytes.failed;
}
