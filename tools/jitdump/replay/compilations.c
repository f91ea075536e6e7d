#include "replay/collect.h"

#include "readers/dumps/source.h"

struct sampled_process {
	uint32_t pid;
	uint32_t thread; /* that gets the markers: the main one, if it was sampled */
};

static void count_compilations(const struct source *source, struct jd_profile *profile)
{
	struct jd_buffer storage = { 0 };
	struct jd_function function;

	for (uint32_t load = 0; load < source->load_count; load++) {
		source_function(source, load, &function, &storage);

		uint32_t id = jd_profile_find_function(profile, &function);

		if (id != JD_NONE)
			jd_profile_function(profile, id)->compilations++;
	}
	jd_buffer_deinit(&storage);
}

/* A removal names no blob, so live follows what is where. */
static void mark(struct jd_profile *profile, uint32_t thread, const struct source *source,
		 const struct code_event *event, const struct jd_range_map *live)
{
	uint64_t end = event->address + event->size;

	if (places_code(event))
		jd_profile_add_marker(profile, thread, event->time, event->time,
				      event->kind == CODE_LOAD ? JD_COMPILATION_MARKER
							       : "Code move",
				      source_symbol(source, event->load));
	if (event->kind != CODE_REMOVAL)
		return;
	for (const struct jd_range *range = jd_range_map_next(live, event->address);
	     range && range->start < end; range = jd_range_map_next(live, range->end))
		jd_profile_add_marker(
			profile, thread, event->time, event->time, "Code removal",
			source_symbol(source, ((struct code_event *)range->value)->load));
}

static void add_markers(const struct prescan *prescan, const struct source *source,
			struct jd_profile *profile, uint32_t thread)
{
	struct jd_range_map live = { 0 };

	FOR_EACH(event, source->events) {
		if (event->time && event->time >= prescan->first_time &&
		    event->time <= prescan->last_time)
			mark(profile, thread, source, event, &live);
		live_code_apply(&live, source, event);
	}
	jd_range_map_clear(&live);
}

/* Forked processes share their ancestors' sources. */
static void add_source(struct machine *machine, struct jd_set *seen, const struct source *source,
		       struct jd_profile *profile, uint32_t thread)
{
	uint32_t count = seen->count;

	if (!source || must_id(jd_set_add(seen, &source)) < count)
		return;
	count_compilations(source, profile);
	if (profile->has_timeline && !source->is_map)
		add_markers(&machine->prescan, source, profile, thread);
}

void add_compilations(struct machine *machine, struct jd_profile *profile)
{
	struct jd_set sampled = JD_SET(uint32_t, struct sampled_process);
	struct jd_set seen = JD_SET(const void *, const void *);

	for (uint32_t id = 0; id < profile->threads.count; id++) {
		struct jd_thread_key key = jd_profile_thread(profile, id)->key;
		uint32_t count = sampled.count;
		struct sampled_process *process = set_get(&sampled, &key.pid);

		if (sampled.count > count || key.tid == key.pid)
			process->thread = id;
	}
	FOR_EACH(slot, machine->processes) {
		const struct process *process = *slot;
		uint32_t id = jd_set_find(&sampled, &process->pid);

		if (id == JD_NONE)
			continue;

		uint32_t thread = ((struct sampled_process *)jd_set_item(&sampled, id))->thread;

		FOR_EACH(view, process->code.views)
			add_source(machine, &seen, view->dump->source, profile, thread);
		/* Beside a dump, a map mostly repeats it. */
		if (!process->code.views.count && process->has_jit_samples)
			add_source(machine, &seen, find_map(&machine->sources, process->pid, 0, 0),
				   profile, thread);
	}
	jd_profile_sort_timeline(profile);
	jd_set_deinit(&sampled);
	jd_set_deinit(&seen);
}
