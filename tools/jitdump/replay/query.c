#include "replay/query.h"

#include "replay/catalog.h"
#include "replay/summary.h"
#include "replay/waits.h"
#include "support/messages.h"

#include <ctype.h>

struct selection {
	const struct query *query;
	struct machine *machine;
	const struct sink *sink;
	struct selected *selected;
	struct waits waits;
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

static bool is_wanted(const struct selection *selection, const struct process *process,
		      uint32_t tid)
{
	const struct query *query = selection->query;

	return is_listed_process(&query->processes, process) &&
	       (!query->threads.count ||
		is_listed(&query->threads, tid, machine_thread_name(selection->machine, tid)));
}

static bool counts_waits(const struct selection *selection)
{
	return selection->selected->event.is_wall_time && selection->sink->wait;
}

static bool select_sample(void *context, const struct sample *sample, struct process *process,
			  const struct location *location)
{
	struct selection *selection = context;
	const struct sink *sink = selection->sink;
	struct sample weighed = *sample;

	weighed.period =
		weigh_sample(&selection->selected->event, &selection->machine->recording, sample);
	if (!is_wanted(selection, process, sample->tid))
		return true;
	if (counts_waits(selection) && is_off_cpu_event(sample->attr))
		note_wait_stack(&selection->waits, sample->tid,
				sink->keep_stack(sink->context, sample, process, location));
	if (!weighed.period || !is_in_range(selection->selected->times, sample->event->time))
		return true;
	selection->samples++;
	selection->jit_samples += is_jit(location->place);
	return sink->sample(sink->context, &weighed, process, location);
}

static void select_wait(void *context, struct wait wait)
{
	struct selection *selection = context;

	wait.start = jd_max(wait.start, selection->selected->times.start);
	wait.end = jd_min(wait.end, selection->selected->times.end);
	if (wait.start >= wait.end ||
	    !is_wanted(selection, machine_process(selection->machine, wait.pid), wait.tid))
		return;
	selection->samples++;
	selection->sink->wait(selection->sink->context, &wait);
}

static bool pass_event(void *context, const struct event *event)
{
	struct selection *selection = context;
	const struct sink *sink = selection->sink;

	if (counts_waits(selection))
		note_wait_event(&selection->waits, event);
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

static bool replay(struct selection *selection)
{
	const struct prescan *prescan = &selection->machine->prescan;
	struct waits *waits = &selection->waits;

	waits_init(waits);
	waits->first_time = prescan->first_sample_time;
	waits->report = select_wait;
	waits->context = selection;

	bool good = machine_run(selection->machine,
				&(struct sink){ pass_event, select_sample, .context = selection });

	waits_finish(waits, prescan->last_time);
	return good;
}

static bool explain_emptiness(const struct query *query, const char *name)
{
	if (query->from.text || query->to.text)
		return fail("%s has no such sample from %s to %s", name,
			    query->from.text ? query->from.text : "its start",
			    query->to.text ? query->to.text : "its end");
	return fail("no sample in %s is of that %s; `jitdump report --by thread` lists them", name,
		    query->threads.count ? "thread" : "process");
}

bool run_query(const struct query *query, struct machine *machine, const struct sink *sink,
	       struct selected *selected)
{
	struct selection selection = { query, machine, sink, .selected = selected };
	const struct prescan *prescan = &machine->prescan;

	*selected = (struct selected){ 0 };
	if (!machine_open(machine, &query->input) || !use_injection(machine, query->input.path) ||
	    !choose_event(&selected->event, &machine->recording, query->event))
		return false;

	struct time_range whole = { prescan->first_sample_time,
				    selected->event.is_wall_time ? prescan->last_time
								 : prescan->last_sample_time };

	if (!choose_time_range(query->from, query->to, whole, machine->recording.name,
			       &selected->times) ||
	    !replay(&selection))
		return false;
	if (!selection.samples)
		return explain_emptiness(query, machine->recording.name);
	if (!selection.jit_samples && !machine->blobs.count)
		warning("no sample is in JIT code; if the program has a JIT, it may need to run for longer");
	warn_of_unnamed(machine);
	warn_of_doubts(machine);
	warn_of_cut_stacks(machine);
	return true;
}
