#include "replay/survey.h"

#include "readers/perfdata/events.h"

#include <fnmatch.h>
#include <stdio.h>

#define MAX_PROCESSES (1 << 20)
#define DELETED " (deleted)"

uint32_t pid_in_dump_name(const char *path)
{
	const char *name = lbasename(path);

	if (strncmp(name, "jit-", 4) != 0 ||
	    (fnmatch("jit-[0-9]*.dump", name, 0) && fnmatch("jit-[0-9]*.dump" DELETED, name, 0)))
		return 0;
	return strtoul(name + 4, NULL, 10);
}

static void add_marker(struct survey *survey, const struct event *event, uint32_t pid, char *path)
{
	struct marker marker = { pid, 0, event->time, survey->markers.count, path };

	*PUSH(survey->markers) = marker;
}

static bool note_mapping(struct survey *survey, const struct event *event)
{
	struct mapping_event mapping;

	if (!parse_mapping(event, &mapping))
		return false;
	if (!strcmp(mapping.path, "[kernel.kallsyms]_text"))
		survey->kernel_text = mapping.offset;
	if (!mapping.is_user || !mapping.is_executable)
		return true;
	if (pid_in_dump_name(mapping.path)) {
		const char *end = strrchr(mapping.path, '.') + strlen(".dump");

		add_marker(survey, event, mapping.pid, xstrndup(mapping.path, end - mapping.path));
	}
	if (survey->injected_image && survey->injected_image[0] == '/')
		return true;
	survey->is_injected_by_perf =
		strstr(mapping.path, "/jitted-") &&
		!fnmatch("jitted-[0-9]*-[0-9]*.so", lbasename(mapping.path), 0);
	if (survey->is_injected_by_perf || mapping.is_injected) {
		free(survey->injected_image);
		survey->injected_image = xstrdup(mapping.path);
	}
	return true;
}

static bool note_task(struct survey *survey, const struct event *event)
{
	struct task_event task;

	if (!parse_task(event, &task))
		return false;
	if (survey->markers.count >= MAX_PROCESSES)
		return fail_at_event(
			event,
			"more than 1048576 forks, execs and dumps, which is the limit; record for a shorter time");
	if (task.is_fork || task.is_exec) {
		add_marker(survey, event, task.pid, NULL);
		set_get(&survey->pids, &task.pid);
	}
	return true;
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
	struct survey *survey = context;

	if (event->time) {
		survey->first_time = jd_min(survey->first_time, event->time);
		survey->last_time = jd_max(survey->last_time, event->time);
	}
	survey->sample_count += event->type == PERF_RECORD_SAMPLE;
	if (event->type == EVENT_TIME_CONV)
		note_conversion(&survey->conversion, event);
	if (is_mapping_event(event))
		return note_mapping(survey, event);
	return !is_task_event(event) || note_task(survey, event);
}

static int compare_markers(const void *first, const void *second)
{
	const struct marker *a = first, *b = second;

	if (a->pid != b->pid)
		return jd_compare(a->pid, b->pid);
	return a->time != b->time ? jd_compare(a->time, b->time) : jd_compare(a->order, b->order);
}

/* Turns the forks and execs among the markers into the generations of the others. */
static void number_generations(struct survey *survey)
{
	uint32_t pid = 0, generation = 0;
	size_t kept = 0;

	if (survey->markers.count)
		qsort(survey->markers.items, survey->markers.count, sizeof(struct marker),
		      compare_markers);
	FOR_EACH(marker, survey->markers) {
		generation = marker->pid == pid ? generation : 0;
		pid = marker->pid;
		marker->generation = generation += !marker->path;
		if (marker->path)
			survey->markers.items[kept++] = *marker;
	}
	survey->markers.count = kept;
}

bool survey_recording(struct survey *survey, struct recording *recording)
{
	*survey = (struct survey){ .pids = JD_SET(uint32_t, uint32_t), .first_time = UINT64_MAX };

	bool good = recording_survey(recording, note_event, survey);

	number_generations(survey);
	survey->first_time = jd_min(survey->first_time, survey->last_time);
	return good;
}

void survey_deinit(struct survey *survey)
{
	FOR_EACH(marker, survey->markers)
		free(marker->path);
	free(survey->markers.items);
	free(survey->injected_image);
	jd_set_deinit(&survey->pids);
}

static uint64_t owner_of(const struct marker *marker)
{
	return (uint64_t)marker->pid << 32 | marker->generation;
}

const struct marker *markers_of(const struct survey *survey, uint32_t pid, uint32_t generation,
				size_t *count)
{
	const struct marker *markers = survey->markers.items;
	uint64_t owner = owner_of(&(struct marker){ .pid = pid, .generation = generation });
	size_t low = 0, high = survey->markers.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (owner_of(&markers[middle]) < owner)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < survey->markers.count && owner_of(&markers[high]) == owner)
		high++;
	*count = high - low;
	return *count ? &markers[low] : NULL;
}
