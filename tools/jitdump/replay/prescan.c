#include "replay/prescan.h"

#include "readers/perfdata/injected.h"

#include <fnmatch.h>
#include <stdio.h>

#define MAX_PROCESSES (1 << 20)

uint32_t pid_in_dump_name(const char *path)
{
	const char *name = lbasename(path);

	if (strncmp(name, "jit-", 4) != 0 ||
	    (fnmatch("jit-[0-9]*.dump", name, 0) && fnmatch("jit-[0-9]*.dump" DELETED, name, 0)))
		return 0;
	return strtoul(name + 4, NULL, 10);
}

static void add_dump_mapping(struct prescan *prescan, const struct event *event, uint32_t pid,
			     char *path)
{
	struct dump_mapping mapped = { 0, pid, event->time, prescan->dump_mappings.count, path };

	*PUSH(prescan->dump_mappings) = mapped;
}

static bool note_mapping(struct prescan *prescan, const struct event *event)
{
	struct mapping_event mapping;

	if (!parse_mapping(event, &mapping))
		return false;
	if (!strcmp(mapping.path, "[kernel.kallsyms]_text"))
		prescan->kernel_text = mapping.offset;
	if (!mapping.is_user || !mapping.is_executable)
		return true;
	if (pid_in_dump_name(mapping.path)) {
		const char *end = strrchr(mapping.path, '.') + strlen(".dump");

		add_dump_mapping(prescan, event, mapping.pid,
				 xstrndup(mapping.path, end - mapping.path));
	}
	if (prescan->injected_image && prescan->injected_image[0] == '/')
		return true;
	prescan->is_injected_by_perf =
		strstr(mapping.path, "/jitted-") &&
		!fnmatch("jitted-[0-9]*-[0-9]*.so", lbasename(mapping.path), 0);
	if (prescan->is_injected_by_perf || is_our_mapping(&mapping)) {
		free(prescan->injected_image);
		prescan->injected_image = xstrdup(mapping.path);
	}
	return true;
}

static bool note_task(struct prescan *prescan, const struct event *event)
{
	struct task_event task;

	if (!parse_task(event, &task))
		return false;
	if (prescan->dump_mappings.count >= MAX_PROCESSES)
		return fail_at_event(
			event,
			"more than 1048576 forks, execs and dumps, which is the limit; record for a shorter time");

	struct lifetime *lifetime = set_get(&prescan->lifetimes, &task.pid);

	if (task.is_fork || task.is_exec) {
		add_dump_mapping(prescan, event, task.pid, NULL);
		lifetime->has_started = true;
	}
	lifetime->forks += task.is_fork;
	if (event->type == PERF_RECORD_EXIT) {
		lifetime->last_exit = jd_max(lifetime->last_exit, event->time);
		if (task.tid == task.pid || lifetime->end_time)
			lifetime->end_time = lifetime->last_exit;
	}
	return true;
}

static bool note_deferred_chain(struct prescan *prescan, const struct event *event)
{
	struct jd_cursor body = event_body(event);
	uint64_t cookie = jd_get_u64(&body);
	struct jd_span chain =
		jd_get_span(&body, jd_min(jd_get_u64(&body), MAX_EVENT_SIZE) * sizeof(uint64_t));

	if (body.failed)
		return fail_at_event(event, "a deferred callchain is damaged");

	uint32_t id = must_id(
		jd_strings_add(&prescan->chain_bytes, (const char *)chain.data, chain.size));
	struct deferred_chain *kept = set_get(&prescan->deferred_chains, &cookie);

	kept->addresses = (struct jd_span){ (const uint8_t *)jd_string(&prescan->chain_bytes, id),
					    chain.size };
	return true;
}

struct lifetime lifetime_of(const struct prescan *prescan, uint32_t pid)
{
	uint32_t id = jd_set_find(&prescan->lifetimes, &pid);

	return id == JD_NONE ? (struct lifetime){ 0 }
			     : *(struct lifetime *)jd_set_item(&prescan->lifetimes, id);
}

struct jd_span deferred_chain(const struct prescan *prescan, uint64_t cookie)
{
	uint32_t id = jd_set_find(&prescan->deferred_chains, &cookie);

	return id == JD_NONE ? (struct jd_span){ 0 }
			     : ((struct deferred_chain *)jd_set_item(&prescan->deferred_chains, id))
				       ->addresses;
}

static void note_conversion(struct time_conversion *conversion, const struct event *event)
{
	struct jd_cursor body = event_body(event);

	conversion->shift = jd_get_u64(&body);
	conversion->multiplier = jd_get_u64(&body);
	conversion->zero = jd_get_u64(&body);
	conversion->is_known = !body.failed && conversion->multiplier && conversion->shift < 64;
	conversion->cycles = jd_get_u64(&body);
	conversion->mask = jd_get_u64(&body);
	jd_skip(&body, 1);
	/* Only a counter of less than 64 bits uses the last two. */
	if (!jd_get_u8(&body))
		conversion->mask = UINT64_MAX;
}

static bool note_event(void *context, const struct event *event)
{
	struct prescan *prescan = context;

	if (event->time) {
		prescan->first_time = jd_min(prescan->first_time, event->time);
		prescan->last_time = jd_max(prescan->last_time, event->time);
	}
	if (event->type == PERF_RECORD_SAMPLE) {
		if (!prescan->sample_count++ || event->time < prescan->first_sample_time)
			prescan->first_sample_time = event->time;
		prescan->last_sample_time = jd_max(prescan->last_sample_time, event->time);
	}
	if (event->type == EVENT_TIME_CONV)
		note_conversion(&prescan->conversion, event);
	if (event->type == EVENT_CALLCHAIN_DEFERRED)
		return note_deferred_chain(prescan, event);
	if (is_mapping_event(event))
		return note_mapping(prescan, event);
	return !is_task_event(event) || note_task(prescan, event);
}

static int compare_dump_mappings(const void *first, const void *second)
{
	const struct dump_mapping *a = first, *b = second;

	if (a->pid != b->pid)
		return jd_compare(a->pid, b->pid);
	return a->time != b->time ? jd_compare(a->time, b->time) : jd_compare(a->order, b->order);
}

/* Turns the forks and execs in the list into the generations of the others. */
static void number_generations(struct prescan *prescan)
{
	uint32_t pid = 0, generation = 0;
	size_t kept = 0;

	if (prescan->dump_mappings.count)
		qsort(prescan->dump_mappings.items, prescan->dump_mappings.count,
		      sizeof(struct dump_mapping), compare_dump_mappings);
	FOR_EACH(mapped, prescan->dump_mappings) {
		generation = mapped->pid == pid ? generation : 0;
		pid = mapped->pid;
		generation += !mapped->path;
		mapped->owner = (uint64_t)pid << 32 | generation;
		if (mapped->path)
			prescan->dump_mappings.items[kept++] = *mapped;
	}
	prescan->dump_mappings.count = kept;
}

bool prescan_recording(struct prescan *prescan, struct recording *recording)
{
	*prescan = (struct prescan){ .lifetimes = JD_SET(uint32_t, struct lifetime),
				     .deferred_chains = JD_SET(uint64_t, struct deferred_chain),
				     .first_time = UINT64_MAX };

	bool good = recording_prescan(recording, note_event, prescan);

	number_generations(prescan);
	prescan->first_time = jd_min(prescan->first_time, prescan->last_time);
	return good;
}

void prescan_deinit(struct prescan *prescan)
{
	FOR_EACH(mapped, prescan->dump_mappings)
		free(mapped->path);
	free(prescan->dump_mappings.items);
	free(prescan->injected_image);
	jd_set_deinit(&prescan->lifetimes);
	jd_set_deinit(&prescan->deferred_chains);
	jd_strings_deinit(&prescan->chain_bytes);
}

const struct dump_mapping *dump_mappings_of(const struct prescan *prescan, uint32_t pid,
					    uint32_t generation, size_t *count)
{
	const struct dump_mapping *all = prescan->dump_mappings.items;
	uint64_t owner = (uint64_t)pid << 32 | generation;
	size_t end = jd_count_up_to(all, prescan->dump_mappings.count, sizeof(*all), owner);

	*count = 0;
	while (*count < end && all[end - *count - 1].owner == owner)
		++*count;
	return *count ? &all[end - *count] : NULL;
}
