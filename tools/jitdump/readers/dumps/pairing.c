/*
 * Gives each debug record to its load. Nearly always that is the next one, which takes no memory;
 * otherwise the address decides.
 */
#include "readers/dumps/index.h"

static struct indexed_load *load_of(const struct pairing *pairing, uint32_t load)
{
	return &pairing->source->index->loads.items[load];
}

static void attach(struct pairing *pairing, struct debug_record *table, uint32_t load)
{
	load_of(pairing, load)->debug_offset = table->offset;
	table->offset = 0;
	if (!table->function_size)
		return;

	struct jd_span section = { pairing->functions.data + table->function_position,
				   table->function_size };
	struct jd_function function;

	jd_read_function(section, &function);
	index_set_function(pairing->source, load, &function);
	if (table->function_position + table->function_size == pairing->functions.size)
		pairing->functions.size = table->function_position;
}

static void attach_out_of_order(struct pairing *pairing, struct debug_record *table, uint32_t load)
{
	pairing->source->repairs[REPAIR_TABLE_ORDER]++;
	attach(pairing, table, load);
}

/* The latest table turns out not to be followed by its load. */
static void set_latest_aside(struct pairing *pairing)
{
	struct debug_record *table = &pairing->latest;

	if (!table->offset)
		return;
	if (table->earlier_load != JD_NONE)
		attach_out_of_order(pairing, table, table->earlier_load);
	else
		*(struct debug_record *)set_get(&pairing->waiting, &table->address) = *table;
	table->offset = 0;
}

static struct debug_record *find_waiting(struct pairing *pairing, uint64_t address)
{
	uint32_t id = pairing->waiting.count ? jd_set_find(&pairing->waiting, &address) : JD_NONE;
	struct debug_record *table = id == JD_NONE ? NULL : jd_set_item(&pairing->waiting, id);

	return table && table->offset ? table : NULL;
}

void pairing_add_table(struct pairing *pairing, const struct dump_record *record,
		       struct jd_span function)
{
	const struct source *source = pairing->source;
	struct debug_record *table = &pairing->latest;

	set_latest_aside(pairing);
	*table = (struct debug_record){
		.address = record->debug.address,
		.offset = record->offset,
		.time = record->header.timestamp,
		.function_position = pairing->functions.size,
		.function_size = function.size,
		.earlier_load = JD_NONE,
	};
	if (function.size)
		jd_put(&pairing->functions, function.data, function.size);
	must(!pairing->functions.failed);
	if (!source->events.count)
		return;

	const struct code_event *last = &source->events.items[source->events.count - 1];

	if (last->kind == CODE_LOAD && last->address == table->address &&
	    !load_of(pairing, last->load)->debug_offset) {
		table->earlier_load = last->load;
		table->earlier_time = last->time;
	}
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static bool describes_next(const struct debug_record *table, const struct code_event *event)
{
	/* perf ignores the address, so some writers leave it out or are careless with it. */
	if (table->address && table->address - event->address >= event->size)
		return false;
	/* Between two loads at its address, it goes with the nearer in time. */
	return table->earlier_load == JD_NONE ||
	       distance(table->time, event->time) <= distance(table->time, table->earlier_time);
}

void pairing_add_load(struct pairing *pairing, const struct code_event *event)
{
	struct debug_record *latest = &pairing->latest;
	struct debug_record *waiting = find_waiting(pairing, event->address);

	if (latest->offset && describes_next(latest, event) &&
	    (!waiting || latest->address == event->address)) {
		attach(pairing, latest, event->load);
		if (waiting)
			waiting->offset = 0;
	} else if (waiting) {
		attach_out_of_order(pairing, waiting, event->load);
	}
	set_latest_aside(pairing);
}

void pairing_skip_load(struct pairing *pairing, uint64_t address)
{
	if (pairing->latest.address == address)
		pairing->latest.offset = 0;
}

void pairing_finish(struct pairing *pairing)
{
	const struct source *source = pairing->source;

	/* A table of ours at the very end has lost its load to a cut. */
	if (!pairing->latest.function_size)
		set_latest_aside(pairing);
	for (size_t i = source->events.count; pairing->waiting.count && i--;) {
		const struct code_event *event = &source->events.items[i];
		struct debug_record *table = find_waiting(pairing, event->address);

		if (event->kind != CODE_LOAD || !table ||
		    load_of(pairing, event->load)->offset > table->offset)
			continue;
		if (!load_of(pairing, event->load)->debug_offset)
			attach_out_of_order(pairing, table, event->load);
		table->offset = 0;
	}
	jd_set_deinit(&pairing->waiting);
	jd_buffer_deinit(&pairing->functions);
}
