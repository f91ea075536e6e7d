#include "replay/sources.h"

#include "support/messages.h"

#include <time.h>

/* No machine has been up for thirty years, so a time above this is the wall clock's. */
#define WALL_CLOCK_TIMES (UINT64_C(1000000000) * JD_NS_PER_SECOND)
/* How long before its first record a header's time can be, and still be from the same clock. */
#define HEADER_LEAD (600 * JD_NS_PER_SECOND)

static uint64_t convert(const struct time_conversion *conversion, uint64_t cycles)
{
	cycles = conversion->cycles + ((cycles - conversion->cycles) & conversion->mask);
	return conversion->zero +
	       (uint64_t)((unsigned __int128)cycles * conversion->multiplier >> conversion->shift);
}

static bool uses_clock(const struct recording *recording, int clock)
{
	const struct perf_event_attr *attr = &recording->attrs.items[0].fields;

	return attr->use_clockid && attr->clockid == clock;
}

/* A runtime writes its header, maps the dump, and soon after writes its first record. */
static void shift_to_mapping(struct source *source, const struct dump_mapping *mapped)
{
	uint64_t first = source->events.items[0].time, header = source->header_time;
	uint64_t at_mapping = header <= first && first - header < HEADER_LEAD ? header : first;

	FOR_EACH(event, source->events)
		event->time += mapped->time - at_mapping;
}

enum timing align_clock(struct source *source, const struct dump_mapping *mapped,
			const struct recording *recording, const struct prescan *prescan)
{
	if (!source->events.count)
		return TIMING_EXACT;

	uint64_t first = source->events.items[0].time;
	uint64_t last = source->events.items[source->events.count - 1].time;

	if (source->has_arch_timestamps && prescan->conversion.is_known && prescan->last_time &&
	    !recording->attrs.items[0].fields.use_clockid) {
		FOR_EACH(event, source->events)
			event->time = convert(&prescan->conversion, event->time);
		return TIMING_EXACT;
	}
	if (source->has_arch_timestamps || !prescan->last_time || !last) {
		FOR_EACH(event, source->events)
			event->time = 0;
		return TIMING_UNKNOWN;
	}
	if (!uses_clock(recording, first < WALL_CLOCK_TIMES ? CLOCK_MONOTONIC : CLOCK_REALTIME)) {
		/* perf's own clock also counts from boot, which is the best guess after -p. */
		if (mapped->time)
			shift_to_mapping(source, mapped);
		return TIMING_ESTIMATED;
	}
	if (first > prescan->last_time + JD_NS_PER_SECOND)
		warning("%s: all its records are later than the recording; has another run overwritten it?",
			source->path);
	return TIMING_EXACT;
}
