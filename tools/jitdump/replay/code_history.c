/*
 * What holds for a process's addresses over all time: which code had each first, and what its maps
 * say. A forked child shares what it inherits with its parent and its siblings.
 */
#include "replay/code_space.h"

struct extent {
	uint64_t address, size;
};

static const char *symbol_of(const struct code_space *space, const struct code_event *event)
{
	return source_symbol(source_of(space, event), event->load);
}

/* Marks the parts of the event's range where owners has code of another name. */
static void contest(const struct code_space *space, const struct jd_range_map *owners,
		    struct jd_range_map *contested, const struct code_event *event)
{
	uint64_t start = event->address, end = start + event->size;

	for (const struct jd_range *range = jd_range_map_next(owners, start);
	     range && range->start < end; range = jd_range_map_next(owners, range->end)) {
		if (strcmp(symbol_of(space, range->value), symbol_of(space, event)) != 0)
			must(!jd_range_map_set(contested, jd_max(start, range->start),
					       jd_min(end, range->end), NULL));
	}
}

static void give_free_parts(struct jd_range_map *owners, const struct code_event *event)
{
	for (uint64_t at = event->address, end = at + event->size; at < end;) {
		const struct jd_range *next = jd_range_map_next(owners, at);
		uint64_t free_end = next ? jd_min(next->start, end) : end,
			 after = next ? next->end : end;

		if (at < free_end)
			must(!jd_range_map_set(owners, at, free_end, (void *)event));
		at = after;
	}
}

static int compare_earliest_first(const void *first, const void *second)
{
	const struct code_event *a = *(const void *const *)first, *b = *(const void *const *)second;

	return a->time != b->time ? jd_compare(a->time, b->time)
				  : jd_compare((uintptr_t)a, (uintptr_t)b);
}

static size_t events_up_to(const struct view *view, uint64_t time)
{
	const struct source *source = view->dump->source;

	return jd_count_up_to(source->events.items, source->events.count, sizeof(struct code_event),
			      time);
}

/* Adds the inherited events in [from, until], and with no end to that, all of the process's own. */
static void extend(struct history *history, const struct process *process,
		   const struct sources *sources, uint64_t from, uint64_t until)
{
	const struct code_space *space = &process->code;
	ARRAY(const struct code_event *) events = { 0 };

	FOR_EACH(view, space->views) {
		bool is_own = view->holder == process;
		size_t end = is_own && until != UINT64_MAX ? 0 : events_up_to(view, until);

		for (size_t i = from && !is_own ? events_up_to(view, from - 1) : 0; i < end; i++) {
			const struct code_event *event = &view->dump->source->events.items[i];

			if (places_code(event) && code_event_applies(process, sources, view, event))
				*PUSH(events) = event;
		}
	}
	if (space->views.count > 1 && events.count)
		qsort(events.items, events.count, sizeof(*events.items), compare_earliest_first);
	FOR_EACH(event, events) {
		contest(space, &history->first_owners, &history->contested, *event);
		give_free_parts(&history->first_owners, *event);
	}
	free(events.items);
}

/* Brings the parent's heritage to the time of this child's fork. */
static struct history *heritage_of(const struct process *child, const struct sources *sources)
{
	struct code_space *parent = &child->parent->code;
	size_t count = 0;

	FOR_EACH(view, child->code.views)
		count += view->holder != child ? events_up_to(view, child->start_time) : 0;
	if (count < parent->heritage_events) {
		jd_range_map_clear(&parent->heritage.first_owners);
		jd_range_map_clear(&parent->heritage.contested);
		parent->heritage_events = 0;
	}
	if (count != parent->heritage_events) {
		extend(&parent->heritage, child, sources,
		       parent->heritage_events ? parent->heritage_until + 1 : 0, child->start_time);
		parent->heritage_events = count;
		parent->heritage_until = child->start_time;
	}
	return &parent->heritage;
}

void learn_history(struct process *process, const struct sources *sources)
{
	struct history *history = &process->code.history;
	bool inherits = can_share_with_parent(process);

	if (inherits) {
		struct history *heritage = heritage_of(process, sources);

		must(!jd_range_map_share(&history->first_owners, &heritage->first_owners));
		must(!jd_range_map_share(&history->contested, &heritage->contested));
	}
	extend(history, process, sources, inherits ? process->start_time + 1 : 0, UINT64_MAX);
	process->code.knows_history = true;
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

/* A line that a dump has too says nothing new, and would bring removed code back to life. */
static void add_map(struct code_space *space, struct known_map map)
{
	struct jd_set in_dumps = JD_SET(struct extent, struct extent);

	space->lacks_dump |= map.exists && !map.source;
	if (!map.source)
		return;
	*PUSH(space->maps) = map;
	FOR_EACH(view, space->views) {
		FOR_EACH(event, view->dump->source->events) {
			if (places_code(event))
				set_get(&in_dumps, &(struct extent){ event->address, event->size });
		}
	}
	FOR_EACH(line, map.source->events) {
		if (jd_set_find(&in_dumps, &(struct extent){ line->address, line->size }) !=
		    JD_NONE)
			continue;
		contest(space, &space->listed, &space->contested_listed, line);
		live_code_place(&space->listed, line);
	}
	jd_set_deinit(&in_dumps);
}

/* Its own lines come last, and so win. */
static void learn_own_maps(struct process *process, struct sources *sources)
{
	struct code_space *space = &process->code;

	if (process->parent) {
		struct code_space *parent = &process->parent->code;

		must(!jd_range_map_share(&space->listed, &parent->listed));
		must(!jd_range_map_share(&space->contested_listed, &parent->contested_listed));
		FOR_EACH(map, parent->maps)
			*PUSH(space->maps) = *map;
		space->lacks_dump |= parent->lacks_dump;
	} else if (process->earlier_parent) {
		add_map(space, find_inherited_map(sources, process));
	}
	add_map(space, find_map(sources, process, inner_pid(process)));
	space->knows_a_map = space->maps.count;
	space->knows_maps = true;
}

void learn_maps(struct process *process, struct sources *sources)
{
	ARRAY(struct process *) lineage = { 0 };

	for (; process && !process->code.knows_maps; process = process->parent)
		*PUSH(lineage) = process;
	while (lineage.count)
		learn_own_maps(lineage.items[--lineage.count], sources);
	free(lineage.items);
}
