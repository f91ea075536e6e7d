#include "replay/event_choice.h"

#include "support/messages.h"

struct counter_key {
	uint64_t id, tid; /* an inherited counter counts each thread apart */
};

struct last_value {
	struct counter_key key;
	uint64_t value;
};

/* "cpu_core/cycles/P" gives "cycles:P". An event with terms, "cpu-clock/period=9/", has no PMU. */
static char *name_without_pmu(const struct attr *attr)
{
	const char *name = attr->name, *start = strchr(name, '/'), *end = strrchr(name, '/');

	if (start == end || attr->fields.type == PERF_TYPE_SOFTWARE)
		return xstrdup(name);
	return xasprintf("%.*s%s%s", (int)(end - start - 1), start + 1, end[1] ? ":" : "", end + 1);
}

static uint64_t pmu_of(const struct attr *attr)
{
	bool is_generic =
		attr->fields.type == PERF_TYPE_HARDWARE || attr->fields.type == PERF_TYPE_HW_CACHE;

	return is_generic ? attr->fields.config >> 32 : attr->fields.type;
}

static bool differ_only_by_pmu(const struct attr *a, const struct attr *b)
{
	char *first = name_without_pmu(a), *second = name_without_pmu(b);
	bool are_alike = pmu_of(a) != pmu_of(b) && !strcmp(first, second);

	free(first);
	free(second);
	return are_alike;
}

/* "cycles" also names "cycles:u", and "cpu_atom/cycles/" names "cpu_atom/cycles/P". */
static bool is_start_of(const char *wanted, const char *name)
{
	size_t length = strlen(wanted);

	return length && !strncmp(wanted, name, length) &&
	       (wanted[length - 1] == '/' || strchr(":/", name[length]));
}

/* The same event on the other kinds of core joins it. Returns the name for all of them. */
static char *gather(const struct recording *recording, const struct attr *attr, bool *has_attr)
{
	bool is_alone = true;

	for (size_t i = 0; i < recording->attrs.count; i++) {
		const struct attr *other = &recording->attrs.items[i];
		bool joins = other != attr && differ_only_by_pmu(attr, other);

		has_attr[i] |= joins || other == attr;
		is_alone &= !joins;
	}
	return is_alone ? xstrdup(attr->name) : name_without_pmu(attr);
}

/* The higher, the better the name fits. A name with its PMU picks only that kind of core. */
enum fit { FIT_NONE, FIT_PMU_START, FIT_START, FIT_PMU, FIT_EXACT };

static enum fit fit_of(const struct attr *attr, const char *wanted)
{
	char *plain = name_without_pmu(attr);
	enum fit fit = !strcmp(wanted, plain)            ? FIT_EXACT
		       : !strcmp(wanted, attr->name)     ? FIT_PMU
		       : is_start_of(wanted, plain)      ? FIT_START
		       : is_start_of(wanted, attr->name) ? FIT_PMU_START
							 : FIT_NONE;

	free(plain);
	return fit;
}

bool is_off_cpu_event(const struct attr *attr)
{
	return is_start_of(OFF_CPU_EVENT, attr->name) && attr->fields.type == PERF_TYPE_SOFTWARE &&
	       attr->fields.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

bool counts_time(const struct attr *attr)
{
	return attr->fields.type == PERF_TYPE_SOFTWARE &&
	       (attr->fields.config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->fields.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* The clock of a recording that has wall time, or NULL. A program that only waits has no samples of
 * it. */
static const struct attr *clock_of_wall_time(const struct recording *recording)
{
	const struct attr *clock = NULL;
	bool has_waits = false;

	FOR_EACH(attr, recording->attrs) {
		has_waits |= is_off_cpu_event(attr);
		clock = !clock && counts_time(attr) ? attr : clock;
	}
	return has_waits ? clock : NULL;
}

/* Returns how many there are. */
static size_t list_events(const struct recording *recording, struct jd_buffer *names)
{
	bool *is_listed = xcalloc(recording->attrs.count, sizeof(bool));
	size_t count = 0;

	FOR_EACH(attr, recording->attrs) {
		if (!attr->sample_count || is_listed[attr - recording->attrs.items])
			continue;

		char *name = gather(recording, attr, is_listed);

		jd_put_format(names, "%s%s", count++ ? ", " : "", name);
		free(name);
	}
	free(is_listed);
	return count;
}

bool choose_event(struct event_choice *choice, const struct recording *recording,
		  const char *wanted)
{
	struct jd_buffer names = { 0 };
	size_t count = list_events(recording, &names);
	enum fit best = FIT_NONE;

	*choice =
		(struct event_choice){ .has_attr = xcalloc(recording->attrs.count, sizeof(bool)),
				       .counters = JD_SET(struct counter_key, struct last_value) };
	if (!wanted && (choice->attr = clock_of_wall_time(recording))) {
		choice->is_wall_time = true;
		best = FIT_EXACT;
		count = 1;
	}
	FOR_EACH(attr, recording->attrs) {
		enum fit fit = !attr->sample_count ? FIT_NONE
			       : wanted            ? fit_of(attr, wanted)
						   : FIT_EXACT;

		if (fit > best) {
			best = fit;
			choice->attr = attr;
		}
	}
	if (best == FIT_PMU || best == FIT_PMU_START) {
		choice->has_attr[choice->attr - recording->attrs.items] = true;
		choice->name = xstrdup(choice->attr->name);
	} else if (choice->attr) {
		choice->name = gather(recording, choice->attr, choice->has_attr);
	}
	if (!count && recording->has_hardware_trace)
		fail("%s holds only a hardware trace, which jitdump does not decode; record a sampling event beside it",
		     recording->name);
	else if (!count)
		fail("%s has no samples; run the program for longer, or sample more often with -F",
		     recording->name);
	else if (!choice->attr)
		fail("%s has no samples of \"%s\"; it has %s", recording->name, wanted,
		     string_of(&names));
	else if (count > 1 && !wanted)
		notice("showing %s; --event picks among %s", choice->name, string_of(&names));
	if (count && recording->has_hardware_trace)
		notice("%s also holds a hardware trace, which is left out", recording->name);
	jd_buffer_deinit(&names);
	return choice->attr;
}

void event_choice_deinit(struct event_choice *choice)
{
	free(choice->name);
	free(choice->has_attr);
	jd_set_deinit(&choice->counters);
}

uint64_t weigh_sample(struct event_choice *choice, const struct recording *recording,
		      const struct sample *sample)
{
	struct counter counter;
	uint64_t weight = 0;

	if (!get_counter(recording, sample, 0, &counter))
		return choice->has_attr[sample->event->attr] ? jd_max(sample->period, 1) : 0;
	for (size_t i = 0; get_counter(recording, sample, i, &counter); i++) {
		if (!choice->has_attr[counter.attr])
			continue;

		struct counter_key key = { counter.id,
					   sample->attr->fields.inherit ? sample->tid : 0 };
		struct last_value *last = set_get(&choice->counters, &key);

		/* A thread with a reused id starts again from zero. */
		weight += counter.value - (counter.value >= last->value ? last->value : 0);
		last->value = counter.value;
	}
	return weight;
}
