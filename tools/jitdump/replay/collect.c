#include "replay/collect.h"

#include "readers/perfdata/features.h"
#include "replay/compilations.h"
#include "replay/frames.h"

struct collector {
	struct machine machine;
	struct jd_profile *profile;
	struct namer namer;
	struct stack stack;
};

static uint32_t push_kernel_chain(struct collector *collector, uint32_t prefix,
				  struct jd_span chain)
{
	size_t first = 0, end = chain.size / sizeof(uint64_t);

	while (first < end && word_at(chain, first++) != (uint64_t)PERF_CONTEXT_KERNEL)
		;
	for (size_t i = end; i-- > first;) {
		uint64_t address = word_at(chain, i);

		if (address < (uint64_t)PERF_CONTEXT_MAX)
			prefix =
				push_kernel_frame(&collector->namer, prefix, address - (i > first));
	}
	return prefix;
}

/* A callchain starts where the interrupt came, which a precise event's own address is before. */
static uint32_t stack_of(struct collector *collector, const struct sample *sample,
			 struct process *process, const struct location *location)
{
	struct stack *stack = &collector->stack;
	bool is_kernel = cpu_mode(sample->event) == PERF_RECORD_MISC_KERNEL;
	uint32_t prefix = JD_NONE;

	if (!(collector->namer.details & LEAVES_ONLY))
		read_stack(&collector->machine, sample, process, stack);
	for (size_t i = stack->frames.count; i-- > !is_kernel;)
		prefix = push_user_frame(&collector->namer, prefix, &stack->frames.items[i], false);
	if (!is_kernel)
		return push_user_frame(&collector->namer, prefix,
				       &(struct frame){ sample->address, *location }, true);

	uint32_t whole = push_kernel_chain(collector, prefix, stack->before_user);

	return whole != prefix ? whole
			       : push_kernel_frame(&collector->namer, prefix, sample->address);
}

static bool add_sample(void *context, const struct sample *sample, struct process *process,
		       const struct location *location)
{
	struct collector *collector = context;
	struct jd_profile *profile = collector->profile;
	uint32_t thread = jd_profile_add_thread(profile, sample->pid, sample->tid);

	jd_profile_add_sample(profile, thread, sample->event->time,
			      stack_of(collector, sample, process, location),
			      jd_max(sample->period, 1));
	must(!profile->failed);
	return true;
}

static bool count_lost(void *context, const struct event *event)
{
	struct jd_cursor body = event_body(event);

	/* perf also adds a LOST_SAMPLES with no time at the end, which repeats the LOST events. */
	if (event->type == PERF_RECORD_LOST)
		jd_skip(&body, sizeof(uint64_t)); /* the id */
	else if (event->type != PERF_RECORD_LOST_SAMPLES || !event->time)
		return true;
	((struct collector *)context)->profile->lost_samples += jd_get_u64(&body);
	return true;
}

/* The title is the name of the first process with JIT code, or else of the first of all. */
static void name_threads(struct machine *machine, struct jd_profile *profile)
{
	for (uint32_t id = profile->threads.count; id--;) {
		struct jd_profile_thread *thread = jd_profile_thread(profile, id);
		const struct process *process = machine_process(machine, thread->key.pid);

		thread->name = jd_profile_add_string(profile,
						     machine_thread_name(machine, thread->key.tid));
		thread->process_name = jd_profile_add_string(profile, process->name);
		if (process->has_jit_samples || (!id && !profile->title))
			profile->title = thread->process_name;
	}
}

static void describe_event(const struct recording *recording, uint32_t event,
			   struct jd_profile *profile)
{
	const struct perf_event_attr *attr = &recording->attrs.items[event].fields;

	profile->event = jd_profile_add_string(profile, event_name(recording, event));
	profile->weight_is_time =
		attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						     attr->config == PERF_COUNT_SW_TASK_CLOCK);
	if (!wall_clock_offset(recording, &profile->wall_clock_offset))
		profile->wall_clock_offset = 0;
}

bool collect_profile(const struct query *query, unsigned details, struct jd_profile *profile)
{
	struct collector collector = { .profile = profile };
	struct machine *machine = &collector.machine;
	uint32_t event;

	jd_profile_init(profile);
	profile->has_timeline = details & WITH_TIMELINE;
	namer_init(&collector.namer, machine, profile, details, query->no_inline);

	bool good = run_query(query, machine, &(struct sink){ count_lost, add_sample, &collector },
			      &event);

	if (good) {
		add_compilations(machine, profile);
		name_threads(machine, profile);
		describe_event(&machine->recording, event, profile);
		must(!profile->failed);
	}
	free(collector.stack.frames.items);
	namer_deinit(&collector.namer);
	machine_close(machine);
	return good;
}
