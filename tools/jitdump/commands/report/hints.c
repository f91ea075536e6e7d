/* The two things that most often keep a JIT from making a hot function fast. */
#include "analysis/profile/guest.h"
#include "analysis/render/text.h"
#include "commands/report/report.h"

#include <inttypes.h>
#include <strings.h>

#define MOST_HINTS 3
/* A function keeps being deoptimised if that happens so often for one reason in one place. */
#define REPEATED_DEOPTS 3
#define HOT_ENOUGH_FOR_DEOPTS 0.02
/* It stays in a low tier if nearly all of this share of the time is there, and that is long enough.
 */
#define HOT_ENOUGH_FOR_TIER 0.1
#define NEARLY_ALL 0.9
#define LONG_ENOUGH_NS 200000000

static const char *const low_tiers[] = { "Interpreter",     "Baseline",    "C1",
					 "Liftoff",         "QuickJitted", "MinOptJitted",
					 "InstrumentedTier" };

/* A function's time, in its own code and in an interpreter on its behalf. */
struct running_time {
	uint64_t all, in_low_tiers;
	uint32_t tier; /* a low one */
	uint64_t in_that_tier;
};

static bool is_low(const char *tier)
{
	for (size_t i = 0; i < JD_COUNT(low_tiers); i++) {
		if (!strcasecmp(tier, low_tiers[i]))
			return true;
	}
	return false;
}

static void add_group(const struct jd_profile *profile, const struct jd_sample_group *group,
		      struct running_time *times)
{
	enum jd_role activity = jd_activity_of(profile, group->key);
	uint32_t stack = group->key.stack;

	if ((activity != JD_ROLE_GUEST && activity != JD_ROLE_INTERPRETER) ||
	    jd_profile_thread(profile, group->key.thread)->only_interprets)
		return;
	while (stack != JD_NONE && !jd_is_guest(jd_stack_frame(profile, stack)))
		stack = jd_stack_caller(profile, stack);
	if (stack == JD_NONE || jd_stack_frame(profile, stack)->role != JD_ROLE_GUEST)
		return;

	const struct jd_profile_frame *frame = jd_stack_frame(profile, stack);
	struct running_time *time = &times[frame->function];

	time->all += group->amount.weight;
	if (!is_low(jd_profile_string(profile, frame->tier)))
		return;
	time->in_low_tiers += group->amount.weight;
	/* The majority vote: it finds a tier that has more than half. */
	if (frame->tier != time->tier && group->amount.weight > time->in_that_tier) {
		time->tier = frame->tier;
		time->in_that_tier = group->amount.weight - time->in_that_tier;
	} else {
		time->in_that_tier +=
			frame->tier == time->tier ? group->amount.weight : -group->amount.weight;
	}
}

static void finish_hint(struct jd_buffer *text, const struct report_view *view, const char *option)
{
	jd_put_format(text, view->hints_name_no_options ? "." : "; see %s.", option);
	must(!jd_finish_paragraph(text, &view->terminal, view->out));
}

static void hint_at_tiers(const struct jd_profile *profile, const struct report_view *view)
{
	struct running_time *times = xcalloc(profile->functions.count + 1, sizeof(*times));

	for (uint32_t id = 0; id < profile->groups.count; id++)
		add_group(profile, jd_profile_group(profile, id), times);
	for (uint32_t id = 0, hints = 0; id < profile->functions.count && hints < MOST_HINTS;
	     id++) {
		uint64_t low = times[id].in_low_tiers;
		struct jd_buffer text = { 0 };

		if (!jd_reaches_share(profile, low, HOT_ENOUGH_FOR_TIER) ||
		    (double)low < NEARLY_ALL * (double)times[id].all ||
		    (profile->weight_is_time ? low : profile->end_time - profile->start_time) <
			    LONG_ENOUGH_NS)
			continue;
		jd_put_format(&text, "%s is hot but stays in a low tier, %s",
			      jd_function_name(profile, id),
			      jd_profile_string(profile, times[id].tier));
		finish_hint(&text, view, "--by compilation");
		hints++;
	}
	free(times);
}

static bool is_hot(const struct jd_profile *profile, const struct jd_totals *totals,
		   uint32_t function)
{
	for (uint32_t i = 0; i < totals->count; i++) {
		if (totals->rows[i].key.function == function)
			return jd_reaches_share(profile, totals->rows[i].total.weight,
						HOT_ENOUGH_FOR_DEOPTS);
	}
	return false;
}

static void hint_at_deopts(const struct jd_profile *profile, const struct report_view *view)
{
	struct jd_totals totals = { 0 };
	size_t count, hints = 0;
	struct event_row *rows = count_events(profile, &count);

	for (const struct event_row *row = rows;
	     row < rows + count && row->count >= REPEATED_DEOPTS && hints < MOST_HINTS; row++) {
		struct jd_buffer text = { 0 };

		if (row->function == JD_NONE ||
		    strcmp(jd_profile_string(profile, row->kind), "deopt") != 0)
			continue;
		if (!totals.rows)
			must(!jd_totals_init(&totals, profile, JD_BY_FUNCTION));
		if (!is_hot(profile, &totals, row->function))
			continue;

		const char *reason = jd_profile_string(profile, row->reason);

		jd_put_format(&text, "%s keeps being deoptimised: %" PRIu64 " times at %s:%u%s%s",
			      jd_function_name(profile, row->function), row->count,
			      lbasename(jd_profile_string(profile, row->file)), row->line,
			      reason[0] ? ", for " : "", reason);
		finish_hint(&text, view, "--by event");
		hints++;
	}
	jd_totals_deinit(&totals);
	free(rows);
}

void print_hints(const struct jd_profile *profile, const struct report_view *view)
{
	hint_at_deopts(profile, view);
	hint_at_tiers(profile, view);
}
