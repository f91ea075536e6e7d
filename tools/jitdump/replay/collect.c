#include "replay/collect.h"

#include <stddef.h>

#include "readers/native/kernel.h"
#include "readers/perfdata/features.h"
#include "readers/perfdata/injected.h"
#include "replay/skid.h"
#include "replay/stack.h"
#include "replay/waits.h"
#include "runtimes/roles.h"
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
	struct selected selected;
	struct jd_profile *profile;
	unsigned details;
	struct jd_resolver resolver;
	struct kernel kernel;
	struct stack stack;
	const struct process *process; /* of the sample in hand */
	const char *module; /* of the last native frame, and the runtime that it is a part of */
	const struct runtime *module_runtime;
	struct jd_buffer name;
	struct jd_set hits; /* of struct load_hits */
	struct skid skid;
	bool corrects_skid;
	bool has_wait_stacks;
	bool is_unlisted; /* the frame in hand is in JIT code that its process's dump or map leaves
			     out */
	struct recent_push recent[1024];
};

static void judge_native_frame(struct collector *collector, struct jd_frame *frame)
{
	if (collector->module != frame->module)
		collector->module_runtime = runtime_of_file(collector->module = frame->module);

	const struct runtime *runtime = collector->module_runtime;

	jd_buffer_reset(&collector->name);

	const char *tier = runtime && runtime->name_builtin
				   ? runtime->name_builtin(frame->function.name, &collector->name)
				   : NULL;

	/* Inlined code has no say, so that roles are the same with DWARF and without. */
	if (!frame->inline_depth)
		frame->role = role_of_native_code(runtime, frame->function.name);
	if (!tier)
		return;
	*frame = (struct jd_frame){ JD_CATEGORY_JIT,
				    { string_of(&collector->name), tier, "", 0, 0, 0 },
				    .position.file = "" };
}

/* The resolver's `identify`. */
static uint32_t add_frame(void *context, const struct jd_frame *resolved)
{
	struct collector *collector = context;
	struct jd_frame frame = *resolved;

	if (frame.category == JD_CATEGORY_NATIVE)
		judge_native_frame(collector, &frame);
	if (frame.category == JD_CATEGORY_JIT)
		frame.role = role_of_jit_code(collector->process->runtime, &frame.function);
	else if (frame.category == JD_CATEGORY_KERNEL)
		frame.role = JD_ROLE_KERNEL;
	else if (!strcmp(frame.function.name, UNNAMED_JIT_CODE))
		frame.role = role_of_jit_code(collector->is_unlisted ? collector->process->runtime
								     : NULL,
					      &frame.function);
	return jd_profile_add_frame(collector->profile, &frame);
}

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

/* Code with no name is the guest's, so that its time goes to no caller, unless it is known for a
 * stub. */
static uint32_t push_user_frame(struct collector *collector, uint32_t prefix,
				const struct frame *frame, bool wants_op)
{
	struct jd_site site = site_of(&collector->machine, frame);

	collector->is_unlisted = frame->location.place == PLACE_UNRECORDED;
	if (collector->is_unlisted)
		site.offset = (uintptr_t)collector->process->runtime;
	site.wants_op = wants_op;
	return push_site(collector, prefix, site);
}

static uint32_t push_kernel_frame(struct collector *collector, uint32_t prefix, uint64_t address)
{
	if (collector->details & NO_KERNEL_NAMES)
		return push_site(collector, prefix,
				 (struct jd_site){ JD_CATEGORY_KERNEL, .name = "[kernel]" });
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

static uint64_t address_to_charge(struct collector *collector, const struct sample *sample,
				  const struct location *location)
{
	if (!collector->corrects_skid || !location->blob || !location->blob->code->op_count)
		return sample->address;

	uint64_t start = location->placement->address;

	return start + correct_skid(&collector->skid, &collector->machine.recording, sample,
				    location->blob, sample->address - start);
}

/* A callchain starts where the interrupt came, which a precise event's own address is before. */
static uint32_t stack_of(struct collector *collector, const struct sample *sample,
			 struct process *process, const struct location *location)
{
	struct stack *stack = &collector->stack;
	bool is_kernel = cpu_mode(sample->event) == PERF_RECORD_MISC_KERNEL;
	uint32_t prefix = JD_NONE;

	collector->process = process;
	read_stack(&collector->machine, sample, process, stack);

	/* The sample's own address takes the place of the chain's first. */
	bool is_interpreted = stack->frames.count && stack->frames.items[0].interpreted;
	size_t first_caller = is_kernel || is_interpreted ? 0 : 1;

	for (size_t i = stack->frames.count; i > first_caller; i--) {
		if (!stack->frames.items[i - 1].is_replaced)
			prefix = push_user_frame(collector, prefix, &stack->frames.items[i - 1],
						 false);
	}
	if (!is_kernel && is_interpreted)
		return prefix;
	if (!is_kernel)
		return push_user_frame(
			collector, prefix,
			&(struct frame){ address_to_charge(collector, sample, location),
					 .location = *location },
			collector->details & WITH_OPS);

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
	if (location->blob && (collector->details & WITH_COMPILATIONS)) {
		struct load_hits *hits = set_get(
			&collector->hits, &(struct load_hits){ location->blob->source,
							       .load = location->blob->load });

		jd_add_amount(&hits->amount, (struct jd_amount){ 1, sample->period });
	}
	must(!profile->failed);
	return true;
}

/* The time between samples that was asked for, or 0. */
static uint64_t interval_of(const struct attr *attr)
{
	if (attr->fields.freq)
		return attr->fields.sample_freq ? JD_NS_PER_SECOND / attr->fields.sample_freq : 0;
	return counts_time(attr) ? attr->fields.sample_period : 0;
}

static uint32_t keep_stack(void *context, const struct sample *sample, struct process *process,
			   const struct location *location)
{
	((struct collector *)context)->has_wait_stacks = true;
	return stack_of(context, sample, process, location);
}

static void add_wait(void *context, const struct wait *wait)
{
	struct collector *collector = context;
	struct jd_profile *profile = collector->profile;
	struct jd_frame leaf = jd_named_frame(JD_CATEGORY_UNKNOWN, JD_OFF_CPU_NAME);
	const struct attr *clock = collector->selected.event.attr;

	leaf.function.tier = "Off CPU";
	leaf.role = JD_ROLE_OFF_CPU;
	profile->interval = interval_of(clock);
	jd_profile_add_wait(
		profile, jd_profile_add_thread(profile, wait->pid, wait->tid), wait->start,
		wait->end,
		jd_profile_add_stack(profile, wait->stack, jd_profile_add_frame(profile, &leaf)));
	must(!profile->failed);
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
		thread->role =
			process->runtime || process->has_jit_samples || process->code.views.count
				? role_of_thread(process->runtime,
						 machine_thread_name(machine, thread->key.tid))
				: JD_ROLE_OTHER_PROGRAM;
		thread->only_interprets = process->runtime && process->runtime->only_interprets;
		if (process->has_jit_samples || (!id && !profile->title))
			profile->title = thread->process_name;
	}
}

static void describe_event(const struct machine *machine, const struct event_choice *event,
			   struct jd_profile *profile)
{
	const struct recording *recording = &machine->recording;

	profile->event = jd_profile_add_string(profile, event->name);
	profile->lacks_times = !machine->prescan.last_time;
	profile->interval = profile->lacks_times ? 0 : interval_of(event->attr);
	if (profile->lacks_times && profile->has_timeline)
		warning("%s has no times, so the timeline shows only the order of the samples",
			recording->name);
	profile->weight_is_time = counts_time(event->attr);
	profile->is_wall_time = event->is_wall_time;
	if (!wall_clock_offset(recording, &profile->wall_clock_offset))
		profile->wall_clock_offset = 0;
}

static void settle_waits(const struct query *query, const struct collector *collector)
{
	uint64_t whole = collector->profile->weight;
	uint32_t idlers = query->threads.count ? 0 : drop_idle_waits(collector->profile);

	if (idlers)
		notice("left out %.2f s in which %u thread%s waited for work; -t TID counts all of a thread's time",
		       (double)(whole - collector->profile->weight) / JD_NS_PER_SECOND, idlers,
		       idlers == 1 ? "" : "s");
	if (!collector->has_wait_stacks)
		notice("time off the CPU has no stacks here, since perf was not allowed to sample the kernel; `jitdump report --by thread` says which threads waited");
}

static bool complete(const struct query *query, struct collector *collector)
{
	struct jd_profile *profile = collector->profile;

	struct history_request request = { collector->selected.times,
					   collector->details & WITH_COMPILATIONS,
					   &collector->hits };

	profile->is_skid_corrected = collector->skid.was_corrected;
	profile->first_sample_time = collector->machine.prescan.first_sample_time;
	add_compilations(&collector->machine, &request, profile);
	name_threads(&collector->machine, profile);
	describe_event(&collector->machine, &collector->selected.event, profile);
	jd_profile_finish(profile);
	must(!profile->failed);
	if (profile->is_wall_time)
		settle_waits(query, collector);
	if (!profile->samples)
		return fail(
			"the threads that were asked for only waited for work; name them with -t");
	return !query->focus || keep_focus(profile, query->focus);
}

bool collect_profile(const struct query *query, unsigned details, struct jd_profile *profile)
{
	if (query->guest && !query->focus)
		details |= details & WITH_KERNEL_NAMES ? NO_NATIVE_DWARF
						       : NO_NATIVE_DWARF | NO_KERNEL_NAMES;

	struct collector collector = { .profile = profile,
				       .details = details,
				       .corrects_skid = (details & WITH_OPS) && !query->as_sampled,
				       .hits = { offsetof(struct load_hits, amount),
						 .item_size = sizeof(struct load_hits) },
				       .resolver = { add_frame, &collector, details & WITH_LINES,
						     query->no_inline,
						     .no_dwarf = details & NO_NATIVE_DWARF } };
	struct machine *machine = &collector.machine;
	struct sink sink = { count_lost, add_sample, &collector, keep_stack, add_wait };

	jd_profile_init(profile);
	profile->has_timeline = details & WITH_TIMELINE;

	bool good = run_query(query, machine, &sink, &collector.selected) &&
		    complete(query, &collector);

	jd_buffer_deinit(&collector.name);
	jd_set_deinit(&collector.hits);
	skid_deinit(&collector.skid);
	free(collector.stack.frames.items);
	jd_resolver_deinit(&collector.resolver);
	kernel_deinit(&collector.kernel);
	event_choice_deinit(&collector.selected.event);
	machine_close(machine);
	return good;
}
