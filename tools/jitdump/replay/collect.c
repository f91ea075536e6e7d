#include "replay/collect.h"

#include "readers/native/kernel.h"
#include "readers/perfdata/features.h"
#include "replay/stack.h"
#include "support/messages.h"

/* On the timeline of a recording with no times, samples are this many nanoseconds apart. */
#define UNTIMED_STEP 1000000

/* A frame that was pushed lately. Most of a stack is as in the sample before. */
struct recent_push {
	struct jd_site site;
	uint32_t prefix, stack;
};

struct collector {
	struct machine machine;
	struct jd_profile *profile;
	unsigned details;
	struct jd_resolver resolver;
	struct kernel kernel;
	struct stack stack;
	struct recent_push recent[1024];
};

/* Returns the stack that is prefix with the site's frames on top. */
static uint32_t push_site(struct collector *collector, uint32_t prefix, struct jd_site site)
{
	struct recent_push *recent =
		&collector->recent[(site.offset + prefix * 61) % JD_COUNT(collector->recent)];

	if (recent->prefix == prefix && !memcmp(&recent->site, &site, sizeof(site)))
		return recent->stack;

	struct jd_frame_ids frames = jd_resolve(&collector->resolver, &site);

	must(frames.count);
	*recent = (struct recent_push){ site, prefix, prefix };
	while (frames.count--)
		recent->stack = must_id(jd_profile_add_stack(collector->profile, recent->stack,
							     frames.items[frames.count]));
	return recent->stack;
}

static uint32_t push_kernel_frame(struct collector *collector, uint32_t prefix, uint64_t address)
{
	if (!collector->kernel.release)
		kernel_init(&collector->kernel, &collector->machine.recording,
			    collector->machine.prescan.kernel_text);

	const char *name = kernel_symbol(&collector->kernel, address);

	return push_site(collector, prefix,
			 (struct jd_site){ JD_CATEGORY_KERNEL,
					   .name = name[0] ? name : "[unknown in the kernel]" });
}

static uint32_t push_kernel_chain(struct collector *collector, uint32_t prefix,
				  struct jd_span chain)
{
	size_t first = 0, end = chain.size / sizeof(uint64_t);

	while (first < end && word_at(chain, first++) != (uint64_t)PERF_CONTEXT_KERNEL)
		;
	for (size_t i = end; i-- > first;) {
		uint64_t address = word_at(chain, i);

		if (address < (uint64_t)PERF_CONTEXT_MAX)
			prefix = push_kernel_frame(collector, prefix, address - (i > first));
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

	if (!(collector->details & LEAVES_ONLY))
		read_stack(&collector->machine, sample, process, stack);

	/* The sample's own address takes the place of the chain's first. */
	size_t first_caller = is_kernel ? 0 : 1;

	for (size_t i = stack->frames.count; i > first_caller; i--)
		prefix = push_site(collector, prefix,
				   site_of(&collector->machine, &stack->frames.items[i - 1]));
	if (!is_kernel) {
		struct jd_site site =
			site_of(&collector->machine,
				&(struct frame){ sample->address, .location = *location });

		site.wants_op = (collector->details & WITH_OPS) != 0;
		return push_site(collector, prefix, site);
	}

	uint32_t whole = push_kernel_chain(collector, prefix, stack->before_user);

	return whole != prefix ? whole : push_kernel_frame(collector, prefix, sample->address);
}

static bool add_sample(void *context, const struct sample *sample, struct process *process,
		       const struct location *location)
{
	struct collector *collector = context;
	struct jd_profile *profile = collector->profile;
	uint32_t thread = jd_profile_add_thread(profile, sample->pid, sample->tid);
	uint64_t time = collector->machine.prescan.last_time
				? sample->event->time
				: (profile->samples + 1) * UNTIMED_STEP;

	jd_profile_add_sample(profile, thread, time, stack_of(collector, sample, process, location),
			      sample->period);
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

static void describe_event(const struct machine *machine, const struct event_choice *event,
			   struct jd_profile *profile)
{
	const struct recording *recording = &machine->recording;
	const struct perf_event_attr *attr = &event->attr->fields;

	profile->event = jd_profile_add_string(profile, event->name);
	profile->lacks_times = !machine->prescan.last_time;
	if (attr->freq && attr->sample_freq && !profile->lacks_times)
		profile->interval = JD_NS_PER_SECOND / attr->sample_freq;
	if (profile->lacks_times && profile->has_timeline)
		warning("%s has no times, so the timeline shows only the order of the samples",
			recording->name);
	profile->weight_is_time =
		attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						     attr->config == PERF_COUNT_SW_TASK_CLOCK);
	if (!wall_clock_offset(recording, &profile->wall_clock_offset))
		profile->wall_clock_offset = 0;
}

bool collect_profile(const struct query *query, unsigned details, struct jd_profile *profile)
{
	struct collector collector = { .profile = profile,
				       .details = details,
				       .resolver = { jd_profile_add_frame, profile,
						     details & WITH_LINES,
						     .no_inline = query->no_inline } };
	struct machine *machine = &collector.machine;
	struct event_choice event;

	jd_profile_init(profile);
	profile->has_timeline = details & WITH_TIMELINE;

	bool good = run_query(query, machine, &(struct sink){ count_lost, add_sample, &collector },
			      &event);

	if (good) {
		add_compilations(machine, profile);
		name_threads(machine, profile);
		describe_event(machine, &event, profile);
		jd_profile_finish(profile);
		must(!profile->failed);
	}
	free(collector.stack.frames.items);
	jd_resolver_deinit(&collector.resolver);
	kernel_deinit(&collector.kernel);
	event_choice_deinit(&event);
	machine_close(machine);
	return good;
}
