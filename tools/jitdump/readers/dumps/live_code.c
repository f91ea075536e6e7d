/* Which code is where: a range map whose values are the loads and moves that put it there. */
#include "readers/dumps/source.h"

void live_code_place(struct jd_range_map *live, const struct code_event *event)
{
	must(!jd_range_map_set(live, event->address, event->address + event->size, (void *)event));
}

/* Another blob may have taken some of the old place before the move was written. */
static void vacate(struct jd_range_map *live, const struct source *source,
		   const struct code_event *move)
{
	uint64_t end = move->from + jd_min(move->size, UINT64_MAX - move->from);
	const struct jd_range *range;

	for (uint64_t at = move->from;
	     (range = jd_range_map_next(live, at)) && range->start < end;) {
		const struct code_event *owner = range->value;

		at = range->end;
		if (is_event_of(source, owner) && owner->load == move->load)
			must(!jd_range_map_erase(live, range->start, range->end));
	}
}

void live_code_apply(struct jd_range_map *live, const struct source *source,
		     const struct code_event *event)
{
	if (event->kind == CODE_MOVE)
		vacate(live, source, event);
	if (places_code(event))
		live_code_place(live, event);
	else if (event->kind == CODE_REMOVAL)
		must(!jd_range_map_erase(live, event->address, event->address + event->size));
}
