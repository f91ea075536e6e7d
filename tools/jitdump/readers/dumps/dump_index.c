/*
 * One pass over a dump turns its records into events. The hash sets here serve only moves and
 * faults, so each catches up with the events when it is asked, and a plain dump fills none.
 */
#include "readers/dumps/entries.h"
#include "readers/dumps/index.h"
#include "runtimes/runtimes.h"
#include "support/messages.h"

struct lookup_item {
	uint64_t key;
	uint32_t value;
};

struct lookup {
	struct jd_set set;
	size_t known; /* how many events or loads it has seen */
};

struct indexer {
	struct source *source;
	struct dump_scanner scanner;
	struct pairing pairing;
	uint64_t unwind_offset; /* of the record that waits for the next load */
	uint32_t pid;           /* of the last load */
	uint64_t highest_index, latest_time;
	ARRAY(uint64_t) indexes, addresses; /* by load; addresses keeps step with by_address */
	struct lookup by_index, by_address; /* to loads */
	struct lookup by_moment;            /* to events */
};

static void lookup_set(struct lookup *lookup, uint64_t key, uint32_t value)
{
	((struct lookup_item *)set_get(&lookup->set, &key))->value = value;
}

static uint32_t lookup_get(const struct lookup *lookup, uint64_t key)
{
	uint32_t id = jd_set_find(&lookup->set, &key);

	return id == JD_NONE ? id : ((struct lookup_item *)jd_set_item(&lookup->set, id))->value;
}

static uint32_t load_with_index(struct indexer *indexer, uint64_t index)
{
	struct lookup *lookup = &indexer->by_index;

	for (; lookup->known < indexer->indexes.count; lookup->known++)
		lookup_set(lookup, indexer->indexes.items[lookup->known], lookup->known);
	return lookup_get(lookup, index);
}

static uint32_t load_at(struct indexer *indexer, uint64_t address)
{
	struct lookup *lookup = &indexer->by_address;

	for (; lookup->known < indexer->source->events.count; lookup->known++) {
		const struct code_event *event = &indexer->source->events.items[lookup->known];

		if (event->kind == CODE_LOAD)
			*PUSH(indexer->addresses) = event->address;
		if (event->kind == CODE_MOVE) {
			indexer->addresses.items[event->load] = event->address;
			if (lookup_get(lookup, event->from) == event->load)
				lookup_set(lookup, event->from, JD_NONE);
		}
		if (event->kind != CODE_STOP)
			lookup_set(lookup, event->address,
				   event->kind == CODE_REMOVAL ? JD_NONE : (uint32_t)event->load);
	}
	return lookup_get(lookup, address);
}

static uint64_t moment_of(const struct code_event *event)
{
	return (event->time * UINT64_C(0x9e3779b97f4a7c15) ^ event->address) + event->kind;
}

/* An earlier event of the same kind, time and place, or NULL. */
static const struct code_event *find_twin(struct indexer *indexer, const struct code_event *event)
{
	const struct code_event *events = indexer->source->events.items;
	struct lookup *lookup = &indexer->by_moment;

	if (!event->time || event->time > indexer->latest_time)
		return NULL;
	for (; lookup->known < indexer->source->events.count; lookup->known++)
		lookup_set(lookup, moment_of(&events[lookup->known]), lookup->known);

	uint32_t id = lookup_get(lookup, moment_of(event));

	if (id == JD_NONE || events[id].time != event->time || events[id].kind != event->kind ||
	    events[id].size != event->size)
		return NULL;
	return &events[id];
}

static void note_time(struct indexer *indexer, uint64_t time)
{
	if (time < indexer->latest_time)
		indexer->source->repairs[REPAIR_TIME_ORDER]++;
	else
		indexer->latest_time = time;
}

/* Within one tick of the clock, code may really go back and forth. */
static bool drop_if_repeated(struct indexer *indexer, const struct code_event *event)
{
	struct source *source = indexer->source;
	const struct code_event *twin = find_twin(indexer, event);

	if (!twin || (event->time == indexer->latest_time &&
		      twin != &source->events.items[source->events.count - 1]))
		return false;
	source->repairs[REPAIR_REPEATED_RECORD]++;
	return true;
}

static void add_event(struct indexer *indexer, struct code_event event)
{
	note_time(indexer, event.time);
	*PUSH(indexer->source->events) = event;
}

/* Whether the load is new. */
static bool check_index(struct indexer *indexer, const struct dump_record *record,
			const struct code_event *event)
{
	struct source *source = indexer->source;
	uint64_t index = record->load.index;

	if (!source->load_count || index > indexer->highest_index) {
		indexer->highest_index = index;
		return true;
	}
	if (load_with_index(indexer, index) == JD_NONE)
		return true;

	const struct code_event *twin = find_twin(indexer, event);
	bool is_repeat =
		twin && twin->pid == event->pid && indexer->indexes.items[twin->load] == index &&
		index_has_symbol(source, twin->load, record->symbol, record->symbol_length);

	source->repairs[is_repeat ? REPAIR_REPEATED_RECORD : REPAIR_REUSED_INDEX]++;
	return !is_repeat;
}

static void add_load(struct indexer *indexer, const struct dump_record *record)
{
	struct source *source = indexer->source;
	struct code_event event = { .time = record->header.timestamp,
				    .address = record->load.address,
				    .size = record->load.size,
				    .pid = record->load.pid,
				    .kind = CODE_LOAD };

	if (accept_range(source, event.address, event.size) &&
	    check_index(indexer, record, &event)) {
		struct indexed_load *load =
			index_add_load(source, event, record->symbol, record->symbol_length);

		load->offset = record->offset;
		load->unwind_offset = indexer->unwind_offset;
		*PUSH(indexer->indexes) = record->load.index;
		indexer->pid = event.pid;
		note_time(indexer, event.time);
		pairing_add_load(&indexer->pairing,
				 &source->events.items[source->events.count - 1]);
	} else {
		pairing_skip_load(&indexer->pairing, event.address);
	}
	indexer->unwind_offset = 0;
}

static void add_move(struct indexer *indexer, const struct jd_move_record *move)
{
	struct source *source = indexer->source;
	struct code_event event = { .time = move->header.timestamp,
				    .address = move->to,
				    .size = move->size,
				    .from = move->from,
				    .pid = move->pid,
				    .kind = CODE_MOVE };

	if (drop_if_repeated(indexer, &event))
		return;

	uint32_t load = load_at(indexer, move->from);

	if (load == JD_NONE && (load = load_with_index(indexer, move->index)) != JD_NONE) {
		source->repairs[REPAIR_MOVE_BY_INDEX]++;
		event.from = indexer->addresses.items[load];
	}
	if (load == JD_NONE) {
		/* Whatever arrived, the code that was there has gone. */
		source->repairs[REPAIR_LOST_MOVE]++;
		event.kind = CODE_REMOVAL;
		event.from = 0;
	} else {
		event.load = load;
		event.size = event.size ? event.size : source->index->loads.items[load].size;
	}
	if (accept_range(source, event.address, event.size))
		add_event(indexer, event);
}

static void add_stop_or_removal(struct indexer *indexer, const struct dump_record *record,
				const struct jd_block *block)
{
	bool is_stop = jd_block_has(block, JD_SECTION_STOP);
	struct jd_cursor in = jd_block_rows(block, is_stop ? JD_SECTION_STOP : JD_SECTION_REMOVAL);
	struct code_event event = { .time = record->header.timestamp,
				    .address = record->debug.address,
				    .size = jd_get_uleb(&in),
				    .pid = indexer->pid,
				    .kind = is_stop ? CODE_STOP : CODE_REMOVAL };

	if ((is_stop || accept_range(indexer->source, event.address, event.size)) &&
	    !drop_if_repeated(indexer, &event))
		add_event(indexer, event);
}

/* False if the block is no note that stands alone. */
static bool take_note(struct source *source, const struct dump_record *record,
		      const struct jd_block *block)
{
	static const uint8_t tags[] = { JD_SECTION_INTERPRETER, JD_SECTION_HANDLE, JD_SECTION_EVENT,
					JD_SECTION_PATCH };

	for (size_t i = 0; i < JD_COUNT(tags); i++) {
		if (jd_block_has(block, tags[i])) {
			add_note(source, record->header.timestamp, tags[i],
				 block->sections[tags[i]]);
			return true;
		}
	}
	if (jd_block_has(block, JD_SECTION_OBJECT))
		index_object(source, block->sections[JD_SECTION_OBJECT], record->offset);
	return jd_block_has(block, JD_SECTION_OBJECT);
}

static void add_debug(struct indexer *indexer, const struct dump_record *record)
{
	struct found_block found;

	find_block(dump_record_body(&indexer->scanner, record), record->debug.count, &found);
	if (found.is_open && take_note(indexer->source, record, &found.block))
		return;
	if (found.is_open && jd_block_has(&found.block, JD_SECTION_ORIGIN))
		add_origin(indexer->source, record->header.timestamp, record->debug.address,
			   found.block.sections[JD_SECTION_ORIGIN]);
	if (!found.is_open)
		pairing_add_table(&indexer->pairing, record, (struct jd_span){ 0 });
	else if (jd_block_has(&found.block, JD_SECTION_REMOVAL) ||
		 jd_block_has(&found.block, JD_SECTION_STOP))
		add_stop_or_removal(indexer, record, &found.block);
	else
		pairing_add_table(&indexer->pairing, record,
				  found.block.sections[JD_SECTION_FUNCTION]);
}

static int compare_events(const void *a, const void *b, void *context)
{
	const struct code_event *events = context;
	size_t first = *(const size_t *)a, second = *(const size_t *)b;
	int order = jd_compare(events[first].time, events[second].time);

	return order ? order : jd_compare(first, second);
}

/* Stable, and with no second copy of the events. */
static void sort_events(struct code_event *events, size_t count)
{
	size_t *origins = xmalloc(count * sizeof(*origins));

	for (size_t i = 0; i < count; i++)
		origins[i] = i;
	qsort_r(origins, count, sizeof(*origins), compare_events, events);
	for (size_t start = 0; start < count; start++) {
		struct code_event displaced = events[start];

		for (size_t i = start, origin; (origin = origins[i]) != i; i = origin) {
			events[i] = origin == start ? displaced : events[origin];
			origins[i] = i;
		}
	}
	free(origins);
}

static void index_records(struct indexer *indexer)
{
	struct source *source = indexer->source;

	indexer->pairing = PAIRING(source);
	indexer->by_index.set = indexer->by_address.set = indexer->by_moment.set =
		JD_SET(uint64_t, struct lookup_item);
	for (struct dump_record record; dump_next_record(&indexer->scanner, &record);) {
		if (record.header.id == JD_RECORD_LOAD)
			add_load(indexer, &record);
		else if (record.header.id == JD_RECORD_MOVE)
			add_move(indexer, &record.move);
		else if (record.header.id == JD_RECORD_DEBUG)
			add_debug(indexer, &record);
		else if (record.header.id == JD_RECORD_UNWIND)
			indexer->unwind_offset = record.offset;
	}
	pairing_finish(&indexer->pairing);
	jd_set_deinit(&indexer->by_index.set);
	jd_set_deinit(&indexer->by_address.set);
	jd_set_deinit(&indexer->by_moment.set);
	free(indexer->indexes.items);
	free(indexer->addresses.items);
	if (source->repairs[REPAIR_TIME_ORDER])
		sort_events(source->events.items, source->events.count);
}

struct source *source_open_dump(const char *path)
{
	struct source *source = source_create(path);
	struct indexer indexer = { .source = source };
	struct dump_scanner *scanner = &indexer.scanner;
	const char *problem =
		dump_scanner_open(scanner, path, WINDOW_FOR_SCAN, repair_counter(source));

	if (problem) {
		warning("%s: can't be read as a jitdump, so its code stays unnamed: %s", path,
			problem);
		source_close(source);
		return NULL;
	}
	source->pid = indexer.pid = scanner->header.pid;
	source->elf_machine = scanner->header.elf_machine;
	source->header_time = scanner->header.timestamp;
	source->has_arch_timestamps = scanner->header.flags & JD_DUMP_ARCH_TIMESTAMP;
	source->may_have_v8_logs = runtime_that_wrote(&scanner->header, NULL) != NULL;
	source->stop_in_header = stop_in_header(&scanner->header);
	source->index->device = scanner->file.device;
	source->index->inode = scanner->file.inode;
	index_records(&indexer);
	warn_if_unreadable(source, &scanner->file);
	dump_scanner_close(scanner);
	return source;
}
