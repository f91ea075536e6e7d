#include "replay/code_space.h"

#include "readers/dumps/source.h"

/* Compiler threads and JVMTI report code after it has started to run. */
#define LATE_LOAD_LIMIT JD_NS_PER_SECOND

struct extent {
	uint64_t address, size;
};

static void add_view(struct process *process, const struct dump *dump, const struct process *holder)
{
	struct code_space *space = &process->code;

	if (!dump->source) {
		space->lacks_dump = true;
		return;
	}
	FOR_EACH(view, space->views) {
		if (view->dump == dump)
			return;
	}
	*PUSH(space->views) = (struct view){ dump, holder, 0 };
	space->timing = jd_max(space->timing, dump->timing);
}

void code_space_init(struct process *process, struct sources *sources)
{
	size_t count;
	const struct dump_mapping *dump_mappings =
		dump_mappings_of(sources->prescan, process->pid, process->generation, &count);

	if (process->parent) {
		process->code.lacks_dump = process->parent->code.lacks_dump;
		FOR_EACH(view, process->parent->code.views)
			add_view(process, view->dump, view->holder);
	}
	for (size_t i = 0; i < count; i++)
		add_view(process, find_dump(sources, &dump_mappings[i]), process);
}

void code_space_shrink(struct process *process)
{
	struct code_space *space = &process->code;

	jd_range_map_clear(&space->live);
	jd_range_map_clear(&space->first_owners);
	jd_range_map_clear(&space->contested);
	jd_range_map_clear(&space->listed);
	jd_range_map_clear(&space->contested_listed);
	FOR_EACH(view, space->views)
		view->next = 0;
	space->maps.count = space->next_time = 0;
	space->has_stopped = space->knows_history = space->knows_maps = false;
}

void code_space_deinit(struct process *process)
{
	code_space_shrink(process);
	free(process->code.views.items);
	free(process->code.maps.items);
}

/* Forked children may go on writing to their parent's dump, each with its own pid. */
static bool is_by_holder(const struct sources *sources, const struct view *view,
			 const struct code_event *event)
{
	if (event->pid == view->dump->writer_pid || event->pid == view->holder->pid)
		return true;
	/* With no pid namespace in between, a pid that never ran is just a field filled badly. */
	return view->dump->writer_pid == view->holder->pid &&
	       jd_set_find(&sources->prescan->pids, &event->pid) == JD_NONE;
}

bool code_event_applies(const struct process *process, const struct sources *sources,
			const struct view *view, const struct code_event *event)
{
	uint64_t until = UINT64_MAX;

	/* What an ancestor did counts up to the fork that leads here. */
	for (const struct process *owner = process; owner; owner = owner->parent) {
		if (owner == view->holder ? is_by_holder(sources, view, event)
					  : event->pid == owner->pid) {
			if (event->time <= until)
				return true;
			break;
		}
		if (owner == view->holder)
			break;
		until = owner->start_time;
	}

	const struct mapping *mapping = mapping_at(process, event->address);

	return mapping && mapping->is_shared;
}

static void apply(struct code_space *space, const struct source *source,
		  const struct code_event *event)
{
	/* With no times, a removal would only lose the name of the address's one owner. */
	if (event->kind != CODE_REMOVAL || space->timing != TIMING_UNKNOWN)
		live_code_apply(&space->live, source, event);
	space->has_stopped =
		event->kind == CODE_STOP || (space->has_stopped && space->views.count > 1);
}

static const struct code_event *next_event(const struct view *view)
{
	const struct source *source = view->dump->source;

	return view->next < source->events.count ? &source->events.items[view->next] : NULL;
}

static void advance(struct process *process, const struct sources *sources, uint64_t time)
{
	struct code_space *space = &process->code;

	for (;;) {
		struct view *first = NULL;

		space->next_time = UINT64_MAX;
		FOR_EACH(view, space->views) {
			const struct code_event *event = next_event(view);

			if (event && event->time < space->next_time) {
				first = view;
				space->next_time = event->time;
			}
		}
		if (!first || space->next_time > time)
			return;
		if (code_event_applies(process, sources, first, next_event(first)))
			apply(space, first->dump->source, next_event(first));
		first->next++;
	}
}

static struct source *source_of(const struct code_space *space, const struct code_event *event)
{
	FOR_EACH(view, space->views) {
		if (is_event_of(view->dump->source, event))
			return view->dump->source;
	}

	size_t map = 0;

	while (!is_event_of(space->maps.items[map], event))
		map++;
	return space->maps.items[map];
}

static const char *symbol_of(const struct code_space *space, const struct code_event *event)
{
	return source_symbol(source_of(space, event), event->load);
}

/* Gives the event its range. What that takes from code of another name is contested. */
static void claim(struct code_space *space, struct jd_range_map *owners,
		  struct jd_range_map *contested, const struct code_event *event)
{
	uint64_t start = event->address, end = start + event->size;

	for (const struct jd_range *range = jd_range_map_next(owners, start);
	     range && range->start < end; range = jd_range_map_next(owners, range->end)) {
		if (strcmp(symbol_of(space, range->value), symbol_of(space, event)) != 0)
			must(jd_range_map_set(contested, jd_max(start, range->start),
					      jd_min(end, range->end), NULL) == 0);
	}
	live_code_place(owners, event);
}

static int compare_latest_first(const void *first, const void *second)
{
	const struct code_event *a = *(const void *const *)first, *b = *(const void *const *)second;

	return a->time != b->time ? jd_compare(b->time, a->time)
				  : jd_compare((uintptr_t)b, (uintptr_t)a);
}

static void learn_history(struct process *process, const struct sources *sources)
{
	struct code_space *space = &process->code;
	ARRAY(const struct code_event *) events = { 0 };

	FOR_EACH(view, space->views) {
		const struct source *source = view->dump->source;

		for (size_t i = source->events.count; i--;) {
			const struct code_event *event = &source->events.items[i];

			if (places_code(event) && code_event_applies(process, sources, view, event))
				*PUSH(events) = event;
		}
	}
	if (space->views.count > 1 && events.count)
		qsort(events.items, events.count, sizeof(*events.items), compare_latest_first);
	FOR_EACH(event, events)
		claim(space, &space->first_owners, &space->contested, *event);
	free(events.items);
	space->knows_history = true;
}

static uint32_t inner_pid(const struct process *process)
{
	FOR_EACH(view, process->code.views) {
		if (view->holder == process)
			return view->dump->source->pid ? view->dump->source->pid
						       : view->dump->writer_pid;
	}
	return 0;
}

/* Ancestors first, so that a process's own lines win. */
static void find_maps(struct code_space *space, struct sources *sources,
		      const struct process *process)
{
	ARRAY(const struct process *) lineage = { 0 };

	for (; process; process = process->parent)
		*PUSH(lineage) = process;
	while (lineage.count) {
		process = lineage.items[--lineage.count];

		struct source *map = find_map(sources, process->pid, inner_pid(process),
					      process->generation == 1 ? process->start_time : 0);

		if (map)
			*PUSH(space->maps) = map;
	}
	free(lineage.items);
}

/* A line that a dump has too says nothing new, and would bring removed code back to life. */
static void learn_maps(struct process *process, struct sources *sources)
{
	struct code_space *space = &process->code;
	struct jd_set in_dumps = JD_SET(struct extent, struct extent);

	find_maps(space, sources, process);
	FOR_EACH(view, space->views) {
		for (size_t i = 0; space->maps.count && i < view->dump->source->events.count; i++) {
			const struct code_event *event = &view->dump->source->events.items[i];

			if (places_code(event))
				set_get(&in_dumps, &(struct extent){ event->address, event->size });
		}
	}
	FOR_EACH(map, space->maps) {
		FOR_EACH(line, (*map)->events) {
			if (jd_set_find(&in_dumps, &(struct extent){ line->address, line->size }) ==
			    JD_NONE)
				claim(space, &space->listed, &space->contested_listed, line);
		}
	}
	jd_set_deinit(&in_dumps);
	space->knows_maps = true;
}

static const struct jd_range *map_line(struct process *process, struct sources *sources,
				       uint64_t address)
{
	if (!process->code.knows_maps)
		learn_maps(process, sources);
	return jd_range_map_find(&process->code.listed, address);
}

static void name(const struct code_space *space, const struct jd_range *range, uint64_t address,
		 struct location *location)
{
	struct source *source = source_of(space, range->value);

	location->place = PLACE_BLOB;
	location->placement = range->value;
	location->blob = source_blob(source, location->placement->load);
	location->start = range->start;
	location->end = range->end;
	if (source->is_map && jd_range_map_find(&space->contested_listed, address))
		location->doubt = DOUBT_MAP;
	else if (!source->is_map && space->has_stopped)
		location->doubt = DOUBT_STOP;
	else if (!source->is_map && space->timing != TIMING_EXACT &&
		 jd_range_map_find(&space->contested, address))
		location->doubt = DOUBT_CLOCK;
}

static enum place why_unnamed(const struct code_space *space, bool had_owner)
{
	if (space->has_stopped)
		return PLACE_STOPPED_DUMP;
	if (had_owner)
		return PLACE_REMOVED;
	if (space->lacks_dump)
		return PLACE_MISSING_DUMP;
	return space->views.count || space->maps.count ? PLACE_UNRECORDED : PLACE_NO_SOURCE;
}

/* For JIT memory that no live blob covers. */
static void locate_in_gap(struct process *process, struct sources *sources, uint64_t address,
			  uint64_t time, struct location *location)
{
	const struct code_space *space = &process->code;

	if (!space->knows_history)
		learn_history(process, sources);

	const struct jd_range *range = jd_range_map_find(&space->first_owners, address);
	const struct code_event *first = range ? range->value : NULL;
	bool had_owner = first && first->time <= time, is_first_owners;

	if (space->timing == TIMING_EXACT)
		is_first_owners = location->is_late =
			first && !had_owner && first->time - time <= LATE_LOAD_LIMIT;
	else
		is_first_owners =
			first && (!had_owner || !jd_range_map_find(&space->contested, address));
	if (!is_first_owners)
		range = map_line(process, sources, address);
	if (range)
		name(space, range, address, location);
	else
		location->place = why_unnamed(space, had_owner);
}

/* A JIT may also use an array in its executable's data. */
static bool holds_native_code(const struct mapping *mapping, uint64_t address)
{
	const struct object *object = mapping->object;
	uint64_t offset = address - mapping->bias;

	return object->kind != OBJECT_MEMORY && offset >= object->text_start &&
	       offset < object->text_end;
}

void code_space_locate(struct process *process, struct sources *sources, uint64_t address,
		       uint64_t time, struct location *location)
{
	struct code_space *space = &process->code;
	const struct mapping *mapping = mapping_at(process, address);
	bool is_text = mapping && holds_native_code(mapping, address);

	*location = (struct location){ .mapping = mapping };
	if (time >= space->next_time)
		advance(process, sources, time);
	if (space->timing != TIMING_EXACT && !space->knows_history)
		learn_history(process, sources);

	const struct jd_range *range = jd_range_map_find(&space->live, address);
	const struct code_event *event = range ? range->value : NULL;
	/* What only the map has is newer than anything in a dump that has stopped. */
	const struct jd_range *line =
		space->has_stopped ? map_line(process, sources, address) : NULL;

	/*
	 * V8 names its builtins inside the executable. But a library that was mapped after a load
	 * has taken the place of code that went away unannounced.
	 */
	if (event && !(is_text && event->time < mapping->time && space->timing == TIMING_EXACT))
		name(space, line ? line : range, address, location);
	else if (mapping && !is_text)
		locate_in_gap(process, sources, address, time, location);
	if (!location->blob && mapping && mapping->object->kind != OBJECT_MEMORY)
		location->place = PLACE_NATIVE;
}
