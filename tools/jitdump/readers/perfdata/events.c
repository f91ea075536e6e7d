#include "readers/perfdata/events.h"

#include <sys/mman.h>

#define BRANCH_HAS_COUNTERS (UINT64_C(1) << 19)
#define READ_HAS_LOST (UINT64_C(1) << 4)
#define WORD sizeof(uint64_t)

static size_t words(uint64_t type, uint64_t fields)
{
	size_t count = 0;

	for (type &= fields; type; type &= type - 1)
		count++;
	return count * WORD;
}

/* A sample has these fields at its start, and any other event has them in a trailer. */
static uint64_t word_of(const struct event *event, size_t from_start, size_t from_end, bool *good)
{
	struct jd_cursor body = event_body(event);

	if (event->type == PERF_RECORD_SAMPLE)
		jd_skip(&body, from_start);
	else
		jd_skip(&body, jd_cursor_left(&body) - from_end);

	uint64_t word = jd_get_u64(&body);

	*good = *good && !body.failed;
	return word;
}

/* perf makes sure that all attributes have the id in the same place. */
static uint64_t id_of(const struct event *event, uint64_t type, bool *good)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		return word_of(event, 0, WORD, good);
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	return word_of(
		event,
		words(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR),
		words(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU), good);
}

static uint64_t time_of(const struct event *event, uint64_t type, bool *good)
{
	if (!(type & PERF_SAMPLE_TIME))
		return 0;

	uint64_t time = word_of(
		event, words(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
		words(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				    PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER),
		good);

	return time == UINT64_MAX ? 0 : time;
}

bool identify_event(const struct recording *recording, struct event *event)
{
	const struct attr *attrs = recording->attrs.items;
	bool good = true;

	event->attr = event->time = 0;
	if (event->type >= EVENT_ATTR)
		return true;
	if (!attrs)
		return fail_at_event(event, "an event comes before any event attribute");
	if (event->type != PERF_RECORD_SAMPLE && !attrs->fields.sample_id_all)
		return true;

	/* What perf makes up at start-up has the id 0. */
	uint64_t id =
		recording->attrs.count > 1 ? id_of(event, attrs->fields.sample_type, &good) : 0;
	uint32_t found = id ? attr_with_id(recording, id) : JD_NONE;

	if (found != JD_NONE)
		event->attr = found;
	else if (id && event->type == PERF_RECORD_SAMPLE)
		return fail_at_event(event,
				     "a sample belongs to no recorded event; the file is damaged");
	event->time = time_of(event, attrs[event->attr].fields.sample_type, &good);
	if (!good && event->type == PERF_RECORD_SAMPLE)
		return fail_at_event(event,
				     "a sample is shorter than its fields; the file is damaged");
	return true;
}

static struct jd_span get_array(struct jd_cursor *body, uint64_t count, size_t item_size)
{
	return jd_get_span(body, jd_min(count, MAX_EVENT_SIZE) * item_size);
}

static size_t counter_size(uint64_t format)
{
	return WORD + words(format, PERF_FORMAT_ID | READ_HAS_LOST);
}

static struct jd_span get_counters(struct jd_cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? jd_get_u64(body) : 1;

	jd_skip(body,
		words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	struct jd_span counters = get_array(body, count, counter_size(format));

	return (format & PERF_FORMAT_GROUP) && (format & PERF_FORMAT_ID) ? counters
									 : (struct jd_span){ 0 };
}

bool get_counter(const struct recording *recording, const struct sample *sample, size_t index,
		 struct counter *counter)
{
	size_t size = counter_size(sample->attr->fields.read_format);

	if (index >= sample->counters.size / size)
		return false;
	counter->value = word_at(sample->counters, index * size / WORD);
	counter->id = word_at(sample->counters, index * size / WORD + 1);
	counter->attr = attr_with_id(recording, counter->id);
	return counter->attr != JD_NONE;
}

static struct jd_span get_branches(struct jd_cursor *body, uint64_t type)
{
	uint64_t count = jd_get_u64(body);

	jd_skip(body, words(type, PERF_SAMPLE_BRANCH_HW_INDEX));

	struct jd_span branches = get_array(body, count, sizeof(struct perf_branch_entry));

	get_array(body, count, words(type, BRANCH_HAS_COUNTERS));
	return branches;
}

static void get_dump(struct jd_cursor *body, const struct perf_event_attr *attr,
		     struct sample *sample)
{
	uint64_t abi = attr->sample_type & PERF_SAMPLE_REGS_USER ? jd_get_u64(body) : 0;

	if (abi)
		sample->registers = jd_get_span(body, words(attr->sample_regs_user, UINT64_MAX));
	if (abi != PERF_SAMPLE_REGS_ABI_64)
		sample->registers.size = 0;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		sample->stack = jd_get_span(body, jd_get_u64(body));
	if (sample->stack.size)
		sample->stack.size = jd_min(sample->stack.size, jd_get_u64(body));
}

static uint64_t get_if(struct jd_cursor *body, uint64_t is_present, uint64_t otherwise)
{
	return is_present ? jd_get_u64(body) : otherwise;
}

/* The fields after the stack dump, known or not, are of no use to us. */
bool parse_sample(const struct recording *recording, const struct event *event,
		  struct sample *sample)
{
	const struct attr *attr = &recording->attrs.items[event->attr];
	uint64_t type = attr->fields.sample_type;
	struct jd_cursor body = event_body(event);

	*sample = (struct sample){ .event = event, .attr = attr };
	sample->id = get_if(&body, type & PERF_SAMPLE_IDENTIFIER, 0);
	sample->address = get_if(&body, type & PERF_SAMPLE_IP, 0);

	uint64_t thread = get_if(&body, type & PERF_SAMPLE_TID, UINT64_MAX);

	sample->pid = (uint32_t)thread;
	sample->tid = thread >> 32;
	jd_skip(&body, words(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
	sample->id = get_if(&body, type & PERF_SAMPLE_ID, sample->id);
	sample->stream_id = get_if(&body, type & PERF_SAMPLE_STREAM_ID, 0);
	sample->cpu = get_if(&body, type & PERF_SAMPLE_CPU, 0);
	sample->period = get_if(&body, type & PERF_SAMPLE_PERIOD, attr->fields.sample_period);
	if (type & PERF_SAMPLE_READ)
		sample->counters = get_counters(&body, attr->fields.read_format);
	sample->chain_start = body.offset;
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = get_array(&body, jd_get_u64(&body), WORD);
	sample->chain_end = body.offset;
	if (type & PERF_SAMPLE_RAW)
		jd_skip(&body, jd_get_u32(&body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = get_branches(&body, attr->fields.branch_sample_type);
	sample->dump_start = body.offset;
	get_dump(&body, &attr->fields, sample);
	sample->dump_end = body.offset;
	return !body.failed ||
	       fail_at_event(event, "a sample is shorter than its fields; the file is damaged");
}

bool parse_mapping(const struct event *event, struct mapping_event *mapping)
{
	bool is_long = event->type == PERF_RECORD_MMAP2;
	struct jd_cursor bytes = jd_cursor_over(event->bytes);
	struct mmap2_event fields = { 0 };

	jd_get(&bytes, &fields, is_long ? sizeof(fields) : offsetof(struct mmap2_event, major));
	*mapping = (struct mapping_event){
		.pid = fields.pid,
		.start = fields.start,
		.end = fields.start + jd_min(fields.size, UINT64_MAX - fields.start),
		.offset = fields.offset,
		.path = jd_get_string(&bytes),
		.is_user = cpu_mode(event) == PERF_RECORD_MISC_USER,
		.is_executable = !(event->misc & PERF_RECORD_MISC_MMAP_DATA),
		.is_shared = fields.flags & MAP_SHARED,
		.flags = fields.flags,
		.inode = event->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? 0 : fields.inode,
	};
	if (is_long && (event->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		mapping->build_id =
			(struct jd_span){ event->bytes.data +
						  offsetof(struct mmap2_event, build_id),
					  jd_min(fields.build_id_size, MAX_BUILD_ID) };
	return !bytes.failed || fail_at_event(event, "a mapping event is damaged");
}

bool parse_task(const struct event *event, struct task_event *task)
{
	struct jd_cursor body = event_body(event);

	*task = (struct task_event){ .pid = jd_get_u32(&body) };
	if (event->type == PERF_RECORD_COMM) {
		task->tid = jd_get_u32(&body);
		task->name = jd_get_string(&body);
		task->is_exec = event->misc & PERF_RECORD_MISC_COMM_EXEC;
	} else {
		task->parent_pid = jd_get_u32(&body);
		task->tid = jd_get_u32(&body);
		task->parent_tid = jd_get_u32(&body);
		/* The flag marks a process that perf found running, and that has its own mappings.
		 */
		task->is_fork = event->type == PERF_RECORD_FORK && task->pid != task->parent_pid &&
				task->pid == task->tid &&
				!(event->misc & PERF_RECORD_MISC_FORK_EXEC);
	}
	return !body.failed || fail_at_event(event, "a process event is damaged");
}

void put_sample_id(struct jd_buffer *out, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->attr->fields;
	const uint64_t fields[][2] = {
		{ PERF_SAMPLE_TID, (uint64_t)sample->tid << 32 | sample->pid },
		{ PERF_SAMPLE_TIME, sample->event->time },
		{ PERF_SAMPLE_ID, sample->id },
		{ PERF_SAMPLE_STREAM_ID, sample->stream_id },
		{ PERF_SAMPLE_CPU, sample->cpu },
		{ PERF_SAMPLE_IDENTIFIER, sample->id },
	};

	for (size_t i = 0; attr->sample_id_all && i < JD_COUNT(fields); i++) {
		if (attr->sample_type & fields[i][0])
			jd_put_u64(out, fields[i][1]);
	}
}
