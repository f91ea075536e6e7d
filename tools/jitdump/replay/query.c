#include "replay/query.h"

#include "replay/catalog.h"
#include "replay/summary.h"
#include "support/messages.h"

#include <ctype.h>

struct selection {
	const struct query *query;
	struct machine *machine;
	const struct sink *sink;
	struct event_choice *event;
	uint64_t samples, jit_samples;
};

void query_deinit(struct query *query)
{
	free(query->input.search.items);
	free(query->processes.items);
	free(query->threads.items);
}

static bool is_listed(const word_list *list, uint32_t id, const char *name)
{
	FOR_EACH(word, *list) {
		char *end;

		if (!strcmp(*word, name) ||
		    (isdigit((unsigned char)**word) && strtoul(*word, &end, 10) == id && !*end))
			return true;
	}
	return !list->count;
}

static bool is_listed_process(const word_list *list, const struct process *process)
{
	return is_listed(list, process->pid, process->name) ||
	       is_listed(list, process->pid, process->latest_name) ||
	       (process->program &&
		is_listed(list, process->pid, lbasename(process->program->path)));
}

static bool select_sample(void *context, const struct sample *sample, struct process *process,
			  const struct location *location)
{
	struct selection *selection = context;
	const struct query *query = selection->query;
	struct sample weighed = *sample;

	weighed.period = weigh_sample(selection->event, &selection->machine->recording, sample);
	if (!weighed.period || !is_listed_process(&query->processes, process) ||
	    (query->threads.count &&
	     !is_listed(&query->threads, sample->tid,
			machine_thread_name(selection->machine, sample->tid))))
		return true;
	selection->samples++;
	selection->jit_samples += is_jit(location->place);
	return selection->sink->sample(selection->sink->context, &weighed, process, location);
}

static bool pass_event(void *context, const struct event *event)
{
	const struct sink *sink = ((struct selection *)context)->sink;

	return !sink->event || sink->event(sink->context, event);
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
	       struct event_choice *event)
{
	struct selection selection = { query, machine, sink, .event = event };

	*event = (struct event_choice){ 0 };

	if (!machine_open(machine, &query->input) || !use_injection(machine, query->input.path) ||
	    !choose_event(event, &machine->recording, query->event))
		return false;
	if (!machine_run(machine, &(struct sink){ pass_event, select_sample, &selection }))
		return false;
	if (!selection.samples)
		return fail("no sample in %s is of that %s; `perf report --sort pid` lists them",
			    machine->recording.name, query->threads.count ? "thread" : "process");
	if (!selection.jit_samples && !machine->blobs.count)
		warning("no sample is in JIT code; if the program has a JIT, it may need to run for longer");
	warn_of_unnamed(machine);
	warn_of_doubts(machine);
	warn_of_cut_stacks(machine);
	return true;
}
