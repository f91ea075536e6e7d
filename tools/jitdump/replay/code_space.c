#include "replay/code_space.h"

#include "readers/dumps/source.h"

/* Compiler threads and JVMTI report code after it has started to run. */
#define LATE_LOAD_LIMIT JD_NS_PER_SECOND

/* A dump that no mapping announces is looked for among this many ancestors. */
#define ANCESTORS_SEARCHED 8

static void advance(struct process *process, const struct sources *sources, uint64_t time);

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

/* Without exact times, what children wrote to a dump can't be told from what came before them. */
bool can_share_with_parent(const struct process *process)
{
	FOR_EACH(view, process->code.views) {
		if (view->holder != process && view->dump->has_other_writers &&
		    view->dump->timing != TIMING_EXACT)
			return false;
	}
	return process->parent && !process->code.found_dump_late;
}

static void inherit(struct process *process, const struct sources *sources)
{
	struct code_space *space = &process->code, *parent = &process->parent->code;

	space->lacks_dump = parent->lacks_dump;
	FOR_EACH(view, parent->views)
		add_view(process, view->dump, view->holder);
	if (!can_share_with_parent(process))
		return;
	advance(process->parent, sources, process->start_time);
	must(!jd_range_map_share(&space->live, &parent->live));
	for (size_t i = 0; i < parent->views.count; i++)
		space->views.items[i].next = parent->views.items[i].next;
	space->has_stopped = parent->has_stopped;
}

void code_space_init(struct process *process, struct sources *sources)
{
	size_t count;
	const struct dump_mapping *dump_mappings =
		dump_mappings_of(sources->prescan, process->pid, process->generation, &count);

	if (process->parent)
		inherit(process, sources);
	for (size_t i = 0; i < count; i++)
		add_view(process, find_dump(sources, &dump_mappings[i]), process);
}

void code_space_shrink(struct process *process)
{
	struct code_space *space = &process->code;

	jd_range_map_clear(&space->live);
	jd_range_map_clear(&space->history.first_owners);
	jd_range_map_clear(&space->history.contested);
	jd_range_map_clear(&space->heritage.first_owners);
	jd_range_map_clear(&space->heritage.contested);
	jd_range_map_clear(&space->listed);
	jd_range_map_clear(&space->contested_listed);
	FOR_EACH(view, space->views)
		view->next = 0;
	space->maps.count = space->next_time = space->heritage_events = 0;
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
	       !lifetime_of(sources->prescan, event->pid).has_started;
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

static const struct known_map *map_of(const struct code_space *space, const struct code_event *line)
{
	FOR_EACH(map, space->maps) {
		if (is_event_of(map->source, line))
			return map;
	}
	return NULL;
}

struct source *source_of(const struct code_space *space, const struct code_event *event)
{
	FOR_EACH(view, space->views) {
		if (is_event_of(view->dump->source, event))
			return view->dump->source;
	}
	return map_of(space, event)->source;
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
	else if (source->is_map && map_of(space, range->value)->is_doubtful)
		location->doubt = DOUBT_MAP_OWNER;
	else if (!source->is_map && space->has_stopped)
		location->doubt = DOUBT_STOP;
	else if (!source->is_map && space->timing != TIMING_EXACT &&
		 jd_range_map_find(&space->history.contested, address))
		location->doubt = DOUBT_CLOCK;
	else if (location->blob->is_all_zeros)
		location->doubt = DOUBT_ZEROS;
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

	const struct jd_range *range = jd_range_map_find(&space->history.first_owners, address);
	const struct code_event *first = range ? range->value : NULL;
	bool had_owner = first && first->time <= time, is_first_owners;

	if (space->timing == TIMING_EXACT)
		is_first_owners = location->is_late =
			first && !had_owner && first->time - time <= LATE_LOAD_LIMIT;
	else
		is_first_owners = first && (!had_owner ||
					    !jd_range_map_find(&space->history.contested, address));
	if (!is_first_owners)
		range = map_line(process, sources, address);
	if (range)
		name(space, range, address, location);
	else
		location->place = why_unnamed(space, had_owner);
}

/* For a process that runs JIT code and has announced no dump. */
static void seek_unannounced_dumps(struct process *process, struct sources *sources)
{
	const struct process *holder = process;

	process->code.sought_dump = true;
	for (int i = 0; holder && i < ANCESTORS_SEARCHED; i++, holder = holder->parent) {
		const struct dump *dump = find_unannounced_dump(sources, holder);

		if (dump->exists || dump->source)
			add_view(process, dump, holder);
	}
	if (!process->code.views.count)
		return;
	/* Its parent may not have the same views, and so has nothing to share. */
	process->code.found_dump_late = true;
	code_space_shrink(process);
}

static void seek_objects(struct process *process, struct sources *sources)
{
	const struct dump *dump = find_object_dump(sources, process);

	process->code.sought_objects = true;
	if (!dump)
		return;
	add_view(process, dump, process);
	process->code.found_dump_late = true;
	code_space_shrink(process);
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
	if (mapping && !is_text && !space->views.count && !space->lacks_dump && !space->sought_dump)
		seek_unannounced_dumps(process, sources);
	if (mapping && !is_text && !space->sought_objects)
		seek_objects(process, sources);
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
