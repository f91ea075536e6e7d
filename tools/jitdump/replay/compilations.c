#include "replay/collect.h"

#include "readers/dumps/source.h"
#include "runtimes/naming.h"

struct sampled_process {
	uint32_t pid;
	uint32_t thread; /* that gets the markers: the main one, if it was sampled */
};

/* Code of a function of the profile, as one dump has it. */
struct placed {
	const struct source *source;
	uint64_t address, function;
};

/* The profile's id for a load's function, or JD_NONE. */
static uint32_t function_of(const struct source *source, uint32_t load, bool adds,
			    struct jd_profile *profile, struct jd_buffer *storage)
{
	struct jd_function function;

	source_function(source, load, &function, storage);

	char *plain = demangle_name(function.name);

	function.name = plain ? plain : function.name;

	uint32_t id = adds ? jd_profile_add_function(profile, &function, NULL)
			   : jd_profile_find_function(profile, &function);

	free(plain);
	return id;
}

/* A writer that replays its live code gives all of it one time, or does so after a stop. */
static bool is_in_burst(const struct source *source, const struct code_event *event)
{
	const struct code_event *events = source->events.items;

	return event->time &&
	       ((event > events &&
		 (event[-1].time == event->time || event[-1].kind == CODE_STOP)) ||
		(event + 1 < events + source->events.count && event[1].time == event->time));
}

/* Whether the process had this code before: from its parent's dump, or an earlier part of its own.
 */
static bool is_replay(const struct process *process, const struct jd_set *seen, struct placed code,
		      const struct code_event *event)
{
	const struct source *source = code.source;

	if (jd_set_find(seen, &code) != JD_NONE)
		return is_in_burst(source, event);
	FOR_EACH(view, process->code.views) {
		code.source = view->dump->source;
		if (jd_set_find(seen, &code) != JD_NONE &&
		    event->time == source->events.items[0].time)
			return true;
	}
	return false;
}

/* With is_compilation, it looks at every function and not only at the profile's. */
static void count_compilations(const struct process *process, const struct source *source,
			       struct time_range times, bool *is_compilation, struct jd_set *seen,
			       struct jd_profile *profile)
{
	struct jd_buffer storage = { 0 };

	FOR_EACH(event, source->events) {
		struct placed code = { source, event->address,
				       places_code(event)
					       ? function_of(source, event->load, is_compilation,
							     profile, &storage)
					       : JD_NONE };

		if (code.function == JD_NONE)
			continue;

		struct jd_profile_function *function = jd_profile_function(profile, code.function);

		function->code_size = jd_max(function->code_size, jd_min(event->size, UINT32_MAX));

		bool is_new = event->kind == CODE_LOAD && !is_replay(process, seen, code, event);

		function->compilations +=
			is_new && source_origin(source, event->load).main_part == event->load &&
			is_in_range(times, event->time);
		if (is_compilation)
			is_compilation[event->load] |= is_new;
		set_get(seen, &code);
	}
	jd_buffer_deinit(&storage);
}

/* A removal names no blob, so live follows what is where. */
static void mark(struct jd_profile *profile, uint32_t thread, const struct source *source,
		 const struct code_event *event, const struct jd_range_map *live)
{
	uint64_t end = event->address + event->size;
	uint64_t took =
		event->kind == CODE_LOAD ? source_origin(source, event->load).compile_ns : 0;

	if (places_code(event))
		jd_profile_add_marker(
			profile, thread, event->time - jd_min(took, event->time - 1), event->time,
			event->kind == CODE_LOAD ? JD_COMPILATION_MARKER : "Code move",
			source_symbol(source, event->load));
	if (event->kind != CODE_REMOVAL)
		return;
	for (const struct jd_range *range = jd_range_map_next(live, event->address);
	     range && range->start < end; range = jd_range_map_next(live, range->end))
		jd_profile_add_marker(
			profile, thread, event->time, event->time, "Code removal",
			source_symbol(source, ((struct code_event *)range->value)->load));
}

static void add_markers(struct time_range times, const struct source *source,
			struct jd_profile *profile, uint32_t thread)
{
	struct jd_range_map live = { 0 };

	FOR_EACH(event, source->events) {
		if (event->time && is_in_range(times, event->time))
			mark(profile, thread, source, event, &live);
		live_code_apply(&live, source, event);
	}
	jd_range_map_clear(&live);
}

void add_compilations(struct machine *machine, const struct history_request *request,
		      struct jd_profile *profile)
{
	struct time_range times = request->times;
	struct time_range recorded = { jd_max(times.start, machine->prescan.first_time),
				       jd_min(times.end, machine->prescan.last_time) };
	struct jd_set sampled = JD_SET(uint32_t, struct sampled_process);
	struct jd_set counted = JD_SET(const void *, const void *);
	struct jd_set seen = JD_SET(struct placed, struct placed);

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

		/* Forked processes share their ancestors' dumps. A map's lines are no compilations.
		 */
		FOR_EACH(view, process->code.views) {
			struct source *source = view->dump->source;
			uint32_t count = counted.count;

			if (must_id(jd_set_add(&counted, &source)) < count)
				continue;

			bool *is_compilation =
				request->wants_compilations
					? xcalloc(source->load_count + 1, sizeof(bool))
					: NULL;

			count_compilations(process, source, times, is_compilation, &seen, profile);
			add_history(process, source, request, is_compilation, thread, profile);
			free(is_compilation);
			if (profile->has_timeline)
				add_markers(recorded, source, profile, thread);
		}
	}
	jd_set_deinit(&counted);
	jd_set_deinit(&sampled);
	jd_set_deinit(&seen);
}
