#include "replay/summary.h"

#include "runtimes/runtimes.h"
#include "support/messages.h"

#include <inttypes.h>

#define MAX_NAME_SHOWN 100
#define NOTABLE_PERCENT 5
#define LARGE_PERCENT 25
/* Any program has a few while it is being loaded. */
#define FEWEST_CUT_STACKS 25
#define LARGEST_STACK_DUMP 65528

static const char *const causes[PLACE_COUNT] = {
	[PLACE_NO_SOURCE] = "in processes for which no dump or map was found",
	[PLACE_MISSING_DUMP] = "in processes whose dump or map is missing or unusable",
	[PLACE_STOPPED_DUMP] = "after a dump had stopped",
	[PLACE_REMOVED] = "where code had been removed or moved away",
	[PLACE_UNRECORDED] = "at addresses that no dump or map covers",
};

static const char *const doubts[DOUBT_COUNT] = {
	[DOUBT_CLOCK] =
		"their addresses were reused, and the recording and the dump have no clock in common; record with `-k mono`, and outside any time namespace",
	[DOUBT_MAP] =
		"a perf map lists several functions at their addresses, and has no times; have the runtime write a dump",
	[DOUBT_STOP] =
		"they were taken after a dump had stopped or was cut, and the code may have been replaced",
	[DOUBT_MAP_OWNER] =
		"a later process with the same pid may have written their perf map; inject a recording soon after making it",
	[DOUBT_ZEROS] =
		"their dump has only zeros for their code, which was recorded before it was written or could not be read; its lines and callers may be wrong too",
	[DOUBT_NATIVE_FILE] =
		"they are in a native file that may not be the one that ran; give that with --search",
};

static const char *const stack_ends[STACK_END_COUNT] = {
	[STACK_DUMP_ENDED] = "at the end of the stack dump",
	[STACK_TOO_DEEP] = "at the kernel's limit on frames",
	[STACK_NO_FRAME_POINTER] = "in code that keeps no frame pointer",
	[STACK_NO_RULES] = "in code with no unwind rules and no frame pointer",
	[STACK_NO_FILE] = "in native files that are missing or have changed",
	[STACK_UNKNOWN_RULE] = "at unwind rules that need a register whose value is lost",
	[STACK_GARBAGE] = "where the rules led nowhere",
};

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static uint64_t count_unnamed(const struct statistics *statistics)
{
	uint64_t count = 0;

	for (enum place place = 0; place < PLACE_COUNT; place++)
		count += is_unnamed(place) ? statistics->places[place] : 0;
	return count;
}

static void print_unnamed(const struct statistics *statistics)
{
	uint64_t unnamed = count_unnamed(statistics);
	const char *separator = ": ";

	fprintf(stderr, "  unnamed    %.1f%% of the samples in JIT code",
		percent(unnamed, unnamed + statistics->places[PLACE_BLOB]));
	for (enum place place = 0; place < PLACE_COUNT; place++) {
		if (!is_unnamed(place) || !statistics->places[place])
			continue;
		fprintf(stderr, "%s%" PRIu64 " %s", separator, statistics->places[place],
			causes[place]);
		separator = ", ";
	}
	fputc('\n', stderr);
}

static void put_commonest_stop(struct jd_buffer *text, const struct jd_set *places)
{
	const struct stop_place *commonest = NULL;

	for (uint32_t id = 0; id < places->count; id++) {
		const struct stop_place *place = jd_set_item(places, id);

		if (!commonest || place->count > commonest->count)
			commonest = place;
	}
	if (!commonest)
		return;
	jd_put_text(text, "; most often in ");
	jd_put_printable(text, commonest->name, strlen(commonest->name), MAX_NAME_SHOWN);
	jd_put_format(text, " (%" PRIu64 ")", commonest->count);
}

static const char *advice_on(const struct machine *machine, enum stack_end end)
{
	if (end == STACK_DUMP_ENDED && machine->stack_dump_size < LARGEST_STACK_DUMP)
		return " (try --call-graph dwarf,65528)";
	if (end == STACK_DUMP_ENDED)
		return " (perf has no larger one)";
	if (end == STACK_TOO_DEEP)
		return " (127 unless you raise kernel.perf_event_max_stack; or try --call-graph dwarf,65528)";
	return end == STACK_NO_FRAME_POINTER ? " (try --call-graph dwarf)" : "";
}

static uint64_t count_stacks(const struct statistics *statistics)
{
	uint64_t total = 0;

	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		total += statistics->stack_ends[end];
	return total;
}

/* The caller frees it. */
static char *describe_stacks(const struct machine *machine)
{
	const struct statistics *statistics = &machine->statistics;
	const char *separator = "; the others stopped: ";
	uint64_t total = count_stacks(statistics);
	struct jd_buffer text = { 0 };

	jd_put_format(&text, "%.1f%% of %" PRIu64 " complete",
		      percent(statistics->stack_ends[STACK_COMPLETE], total), total);
	for (enum stack_end end = STACK_COMPLETE + 1; end < STACK_END_COUNT; end++) {
		if (!statistics->stack_ends[end])
			continue;
		jd_put_format(&text, "%s%" PRIu64 " %s%s", separator, statistics->stack_ends[end],
			      stack_ends[end], advice_on(machine, end));
		separator = ", ";
	}
	put_commonest_stop(&text, &statistics->stop_places);
	return (char *)string_of(&text);
}

static void print_stacks(const struct machine *machine)
{
	char *description = describe_stacks(machine);

	if (count_stacks(&machine->statistics))
		fprintf(stderr, "  stacks     %s\n", description);
	free(description);
}

void warn_of_cut_stacks(const struct machine *machine)
{
	uint64_t total = count_stacks(&machine->statistics),
		 cut = total - machine->statistics.stack_ends[STACK_COMPLETE];
	char *description = describe_stacks(machine);

	if (cut >= FEWEST_CUT_STACKS && percent(cut, total) >= NOTABLE_PERCENT)
		warning("totals and callers are too low, since stacks are only %s", description);
	free(description);
}

static void print_repair(const char *description, uint64_t count)
{
	if (count)
		fprintf(stderr, "  repaired   %s (%" PRIu64 ")\n", description, count);
}

static void print_repairs(const struct machine *machine)
{
	uint64_t estimated = 0;

	for (enum repair repair = 0; repair < REPAIR_COUNT; repair++) {
		uint64_t count = 0;

		FOR_EACH(source, machine->sources.opened)
			count += (*source)->repairs[repair];
		print_repair(repair_description(repair), count);
	}
	FOR_EACH(dump, machine->sources.dumps)
		estimated += (*dump)->timing != TIMING_EXACT;
	print_repair("dumps with another clock than the recording's", estimated);
	print_repair("samples taken before their code was recorded", machine->statistics.late);
}

static bool wrote_nothing(const struct process *process)
{
	return process->has_jit_samples && !process->code.views.count &&
	       !process->code.knows_a_map && !process->code.lacks_dump;
}

static void advise(const struct runtime *runtime, const char *process_name)
{
	if (runtime && !runtime->switches)
		notice("to name the code of %s, %s", process_name, runtime->advice);
	else if (runtime)
		notice("to name the code of %s, use `jitdump record --runtime %s -- COMMAND`, or %s",
		       process_name, runtime->name, runtime->advice);
	else
		notice("to name the code of '%s', have it write a dump or a perf map; if it embeds a "
		       "known runtime, use `jitdump record --runtime NAME -- COMMAND`",
		       process_name);
}

/* Once for each runtime, and once for all the processes that we don't know. */
static void advise_on_unnamed(const struct machine *machine)
{
	const struct statistics *statistics = &machine->statistics;
	struct jd_set advised = JD_SET(uintptr_t, uintptr_t);

	if (percent(statistics->places[PLACE_NO_SOURCE], statistics->samples) < NOTABLE_PERCENT)
		return;
	FOR_EACH(process, machine->processes) {
		if (!wrote_nothing(*process))
			continue;

		const struct runtime *runtime =
			(*process)->runtime ? (*process)->runtime : find_runtime((*process)->name);
		uint32_t known = advised.count;

		set_get(&advised, &(uintptr_t){ (uintptr_t)runtime });
		if (advised.count > known)
			advise(runtime, (*process)->name);
	}
	jd_set_deinit(&advised);
}

/* `record` chooses how to get stacks before it can see what a program starts. */
static void advise_on_stacks(const struct machine *machine)
{
	const struct statistics *statistics = &machine->statistics;

	if (machine->stack_dump_size || percent(statistics->stack_ends[STACK_NO_FRAME_POINTER],
						statistics->samples) < LARGE_PERCENT)
		return;
	FOR_EACH(process, machine->processes) {
		const struct runtime *runtime = (*process)->runtime;

		if (runtime && runtime->stack_dump_size) {
			notice("to get the stacks of %s, use `jitdump record --runtime %s -- COMMAND`",
			       (*process)->name, runtime->name);
			return;
		}
	}
}

void print_summary(const struct machine *machine)
{
	const struct statistics *statistics = &machine->statistics;
	struct jd_set pids = JD_SET(uint32_t, uint32_t);
	uint64_t loaded = 0;

	FOR_EACH(process, machine->processes) {
		if ((*process)->has_jit_samples)
			set_get(&pids, &(*process)->pid);
	}
	FOR_EACH(source, machine->sources.opened)
		loaded += (*source)->load_count;
	fprintf(stderr, "  processes  %u with samples in JIT code\n", pids.count);
	fprintf(stderr, "  blobs      %" PRIu64 " loaded, %zu hit\n", loaded, machine->blobs.count);
	fprintf(stderr, "  samples    %" PRIu64 ", %.1f%% in JIT code\n", statistics->samples,
		percent(statistics->places[PLACE_BLOB] + count_unnamed(statistics),
			statistics->samples));
	print_unnamed(statistics);
	print_stacks(machine);
	print_repairs(machine);
	advise_on_stacks(machine);
	advise_on_unnamed(machine);
	jd_set_deinit(&pids);
}

void warn_of_unnamed(const struct machine *machine)
{
	const struct statistics *statistics = &machine->statistics;

	for (enum place place = 0; place < PLACE_COUNT; place++) {
		double share = percent(statistics->places[place], statistics->samples);

		if (is_unnamed(place) && share >= NOTABLE_PERCENT)
			warning("%.0f%% of the samples are in JIT code with no name, %s", share,
				causes[place]);
	}
	advise_on_unnamed(machine);
}

void warn_of_doubts(const struct machine *machine)
{
	for (enum doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++) {
		if (machine->statistics.doubts[doubt])
			warning("%" PRIu64 " samples have uncertain names: %s",
				machine->statistics.doubts[doubt], doubts[doubt]);
	}
}
