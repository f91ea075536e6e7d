#include "replay/query.h"

#include "readers/perfdata/features.h"
#include "replay/catalog.h"
#include "replay/summary.h"
#include "support/messages.h"

#include <ctype.h>

struct selection {
	const struct query *query;
	struct machine *machine;
	const struct sink *sink;
	uint32_t attr;
	uint64_t samples, jit_samples;
};

void query_deinit(struct query *query)
{
	free(query->input.search.items);
	free(query->processes.items);
	free(query->threads.items);
}

static bool is_listed(const char *const *items, size_t count, uint32_t id, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		char *end;

		if (!strcmp(items[i], name) || (isdigit((unsigned char)items[i][0]) &&
						strtoul(items[i], &end, 10) == id && !*end))
			return true;
	}
	return !count;
}

static bool select_sample(void *context, const struct sample *sample, struct process *process,
			  const struct location *location)
{
	struct selection *selection = context;
	const struct query *query = selection->query;

	if (sample->event->attr != selection->attr ||
	    !is_listed(query->processes.items, query->processes.count, sample->pid,
		       process->name) ||
	    (query->threads.count &&
	     !is_listed(query->threads.items, query->threads.count, sample->tid,
			machine_thread_name(selection->machine, sample->tid))))
		return true;
	selection->samples++;
	selection->jit_samples += is_jit(location->place);
	return selection->sink->sample(selection->sink->context, sample, process, location);
}

static bool pass_event(void *context, const struct event *event)
{
	const struct sink *sink = ((struct selection *)context)->sink;

	return !sink->event || sink->event(sink->context, event);
}

/* "cycles" also names "cycles:u". */
static bool names_event(const char *wanted, const char *name)
{
	size_t length = strlen(wanted);

	return !strncmp(wanted, name, length) && (!name[length] || strchr(":/", name[length]));
}

static bool choose_event(const struct recording *recording, const char *wanted, uint32_t *chosen)
{
	struct jd_buffer names = { 0 };
	size_t sampled = 0;

	*chosen = JD_NONE;
	for (uint32_t i = 0; i < recording->attrs.count; i++) {
		const char *name = event_name(recording, i);

		if (!recording->attrs.items[i].sample_count)
			continue;
		if ((*chosen == JD_NONE && (!wanted || names_event(wanted, name))) ||
		    (wanted && !strcmp(wanted, name)))
			*chosen = i;
		jd_put_format(&names, "%s%s", sampled++ ? ", " : "", name);
	}
	if (!sampled)
		fail("%s has no samples; run the program for longer, or sample more often with -F",
		     recording->name);
	else if (*chosen == JD_NONE)
		fail("%s has no samples of \"%s\"; it has %s", recording->name, wanted,
		     string_of(&names));
	else if (sampled > 1 && !wanted)
		notice("showing %s; --event picks among %s", event_name(recording, *chosen),
		       string_of(&names));
	jd_buffer_deinit(&names);
	return *chosen != JD_NONE;
}

static bool use_injection(struct machine *machine, const char *path)
{
	if (machine->prescan.is_injected_by_perf)
		return fail(
			"%s was injected by `perf inject`, which loses what jitdump needs; give the original recording",
			machine->recording.name);
	return !machine->prescan.injected_image || read_catalog(machine, path);
}

bool run_query(const struct query *query, struct machine *machine, const struct sink *sink,
	       uint32_t *event)
{
	struct selection selection = { query, machine, .sink = sink };

	if (!machine_open(machine, &query->input) || !use_injection(machine, query->input.path) ||
	    !choose_event(&machine->recording, query->event, &selection.attr))
		return false;
	*event = selection.attr;
	if (!machine_run(machine, &(struct sink){ pass_event, select_sample, &selection }))
		return false;
	if (!selection.samples)
		return fail("no sample in %s is of that %s; `perf report --sort pid` lists them",
			    machine->recording.name, query->threads.count ? "thread" : "process");
	if (!selection.jit_samples && !machine->blobs.count)
		warning("no sample is in JIT code; if the program has a JIT, it may need to run for longer");
	warn_of_unnamed(machine);
	warn_of_doubts(machine);
	return true;
}
