#include "replay/sources.h"

#include "support/messages.h"

#include <time.h>
#include <unistd.h>

/* No machine has been up for thirty years, so a time above this is the wall clock's. */
#define WALL_CLOCK_TIMES (UINT64_C(1000000000) * JD_NS_PER_SECOND)
/* How long before its first record a header's time can be, and still be from the same clock. */
#define HEADER_LEAD (600 * JD_NS_PER_SECOND)

/* How long a busy machine may hold a process up between a dump's header and its mapping. */
#define MAPPING_DELAY (JD_NS_PER_SECOND / 2)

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
static uint64_t time_of_mapping(const struct source *source)
{
	uint64_t first = source->events.items[0].time, header = source->header_time;

	return header <= first && first - header < HEADER_LEAD ? header : first;
}

static void shift(struct source *source, uint64_t distance)
{
	FOR_EACH(event, source->events)
		event->time += distance;
	FOR_EACH(note, source->notes)
		note->time += distance;
}

static uint64_t last_own_time(const struct source *source)
{
	size_t count = source->events.count;

	while (count > 1 && source->events.items[count - 1].pid != source->events.items[0].pid)
		count--;
	return source->events.items[count - 1].time;
}

/* Whether the process that made this mapping could have written the dump with these times. */
static bool agrees_with(const struct prescan *prescan, const struct source *source,
			const struct dump_mapping *mapped)
{
	uint64_t start = time_of_mapping(source), end = lifetime_of(prescan, mapped->pid).end_time;

	if (start + MAPPING_DELAY < mapped->time || start > prescan->last_time + JD_NS_PER_SECOND)
		return false;
	if (start == source->header_time && start > mapped->time + MAPPING_DELAY)
		return false;
	return !end || last_own_time(source) <= end + MAPPING_DELAY;
}

/* Several processes may have had one path in turn. *mapped becomes the last, unless one agrees. */
static bool find_agreeing_mapping(const struct prescan *prescan, const struct source *source,
				  const struct dump_mapping **mapped)
{
	if (agrees_with(prescan, source, *mapped))
		return true;
	FOR_EACH(other, prescan->dump_mappings) {
		if (!other->time || strcmp(other->path, (*mapped)->path) != 0)
			continue;
		if (agrees_with(prescan, source, other))
			return true;
		if (other->time > (*mapped)->time && other->owner != (*mapped)->owner)
			*mapped = other;
	}
	return false;
}

/* How far the monotonic clock of a process that still runs is ahead of the kernel's. */
static uint64_t live_clock_offset(const struct dump_mapping *mapped)
{
	char *offsets = xasprintf("/proc/%u/timens_offsets", mapped->pid),
	     *inside = xasprintf("/proc/%u/root%s", mapped->pid, mapped->path);
	FILE *file = access(inside, F_OK) == 0 ? fopen(offsets, "re") : NULL;
	char line[128], *rest = line + strlen("monotonic");
	uint64_t offset = 0;

	if (file && fgets(line, sizeof(line), file) && !strncmp(line, "monotonic", rest - line)) {
		offset = strtoll(rest, &rest, 10) * JD_NS_PER_SECOND;
		offset += strtoull(rest, NULL, 10);
	}
	if (file)
		fclose(file);
	free(offsets);
	free(inside);
	return offset;
}

/* Both say that they use one clock, but a time namespace gives a process its own. */
static enum timing align_same_clock(const struct prescan *prescan, struct source *source,
				    const struct dump_mapping *mapped)
{
	if (!mapped->time) {
		if (source->events.items[0].time < WALL_CLOCK_TIMES)
			shift(source, -live_clock_offset(mapped));
		if (source->events.items[0].time > prescan->last_time + JD_NS_PER_SECOND)
			warning("%s: all its records are later than the recording; has another run overwritten it?",
				source->path);
		return TIMING_EXACT;
	}
	if (find_agreeing_mapping(prescan, source, &mapped))
		return TIMING_EXACT;

	int64_t distance = (int64_t)(mapped->time - time_of_mapping(source));

	warning("%s: its times are %.1f s %s than the recording's, and were shifted to fit; was its process in a time namespace, or has another run overwritten it?",
		source->path, (double)llabs(distance) / JD_NS_PER_SECOND,
		distance < 0 ? "later" : "earlier");
	shift(source, distance);
	return TIMING_ESTIMATED;
}

enum timing align_clock(const struct sources *sources, struct source *source,
			const struct dump_mapping *mapped)
{
	const struct recording *recording = sources->recording;
	const struct prescan *prescan = sources->prescan;

	if (!source->events.count)
		return TIMING_EXACT;

	uint64_t first = source->events.items[0].time;
	uint64_t last = source->events.items[source->events.count - 1].time;

	/* Ticks would not land on the very moment of the mapping by chance. */
	if (source->has_arch_timestamps && mapped->time && uses_clock(recording, CLOCK_MONOTONIC) &&
	    agrees_with(prescan, source, mapped)) {
		source->has_arch_timestamps = false;
		source->repairs[REPAIR_FALSE_TICKS]++;
	}
	if (source->has_arch_timestamps && prescan->conversion.is_known && prescan->last_time &&
	    !recording->attrs.items[0].fields.use_clockid) {
		FOR_EACH(event, source->events)
			event->time = convert(&prescan->conversion, event->time);
		FOR_EACH(note, source->notes)
			note->time = convert(&prescan->conversion, note->time);
		return TIMING_EXACT;
	}
	if (source->has_arch_timestamps || !prescan->last_time || !last) {
		FOR_EACH(event, source->events)
			event->time = 0;
		FOR_EACH(note, source->notes)
			note->time = 0;
		return TIMING_UNKNOWN;
	}
	if (uses_clock(recording, first < WALL_CLOCK_TIMES ? CLOCK_MONOTONIC : CLOCK_REALTIME))
		return align_same_clock(prescan, source, mapped);
	/* perf's own clock also counts from boot, which is the best guess after -p. */
	if (mapped->time)
		shift(source, mapped->time - time_of_mapping(source));
	return TIMING_ESTIMATED;
}
