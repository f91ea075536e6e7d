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

const char *last_recorded_argument(const struct recording *recording)
{
	struct jd_cursor bytes = feature_bytes(recording, FEATURE_COMMAND_LINE);
	const char *word = "";

	for (uint32_t count = jd_get_u32(&bytes); count && !bytes.failed; count--)
		word = get_padded_string(&bytes);
	return word;
}

static char *derive_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = { "cycles",
						"instructions",
						"cache-references",
						"cache-misses",
						"branches",
						"branch-misses",
						"bus-cycles",
						"stalled-cycles-frontend",
						"stalled-cycles-backend",
						"ref-cycles" };
	static const char *const software[] = { "cpu-clock",        "task-clock",
						"page-faults",      "context-switches",
						"cpu-migrations",   "minor-faults",
						"major-faults",     "alignment-faults",
						"emulation-faults", "dummy" };
	const char *mode = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
	/* On a hybrid CPU, the upper half of a hardware event's config names the kind of core. */
	uint32_t kind = attr->config;

	if (attr->type == PERF_TYPE_HARDWARE && kind < JD_COUNT(hardware))
		return xasprintf("%s%s", hardware[kind], mode);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < JD_COUNT(software))
		return xasprintf("%s%s", software[attr->config], mode);
	if (attr->type == PERF_TYPE_RAW)
		return xasprintf("r%llx%s", attr->config, mode);
	return xasprintf("type-%u-config-%#llx%s", attr->type, attr->config, mode);
}

void name_events(struct recording *recording)
{
	struct jd_cursor bytes = feature_bytes(recording, FEATURE_EVENT_NAMES);
	uint32_t count = jd_get_u32(&bytes), attr_size = jd_get_u32(&bytes);

	FOR_EACH(attr, recording->attrs) {
		jd_skip(&bytes, attr_size);

		uint64_t id_count = jd_get_u32(&bytes);
		const char *stored = get_padded_string(&bytes);

		jd_skip(&bytes, id_count * sizeof(uint64_t));
		if (stored[0] && attr - recording->attrs.items < count) {
			free(attr->name);
			attr->name = xstrdup(stored);
		} else if (!attr->name) {
			attr->name = derive_name(&attr->fields);
		}
	}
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
