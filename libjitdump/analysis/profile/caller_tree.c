/* Each sampled stack is followed outwards, and stacks stay together while their callers agree. */
#include "analysis/profile/call_tree.h"

#include <errno.h>
#include <stdlib.h>

struct climber {
	uint64_t function; /* of the frame that it has reached; JD_NONE past the outermost */
	uint32_t stack;
	bool is_self;
	struct jd_amount amount;
};

struct pending_caller {
	struct jd_call call;
	size_t first, end; /* its climbers */
};

struct climb {
	const struct jd_profile *profile;
	struct climber *climbers;
	struct jd_buffer pending; /* the caller to visit next is the last */
};

/* Backwards, as the last is visited first. */
static int compare_callers(const void *left, const void *right, void *profile)
{
	const struct jd_call *a = right, *b = left;
	int order = jd_compare(b->total.weight, a->total.weight);

	if (!order)
		order = strcmp(jd_call_name(profile, a), jd_call_name(profile, b));
	return order ? order : jd_compare(a->function, b->function);
}

/* Merges the climbers from first on that have reached one function. */
static struct pending_caller merge(const struct climb *climb, size_t first, size_t end,
				   uint32_t depth)
{
	const struct climber *climbers = climb->climbers;
	const struct jd_profile_frame *frame =
		jd_stack_frame(climb->profile, climbers[first].stack);
	struct pending_caller next = { { frame->function, frame->tier, depth, .is_inlined = true },
				       first,
				       first };

	for (; next.end < end && climbers[next.end].function == next.call.function; next.end++) {
		const struct climber *climber = &climbers[next.end];

		frame = jd_stack_frame(climb->profile, climber->stack);
		next.call.is_inlined &= frame->inline_depth > 0;
		if (frame->tier != next.call.tier)
			next.call.tier = JD_EMPTY_STRING;
		jd_add_amount(&next.call.total, climber->amount);
		if (climber->is_self)
			jd_add_amount(&next.call.self, climber->amount);
	}
	return next;
}

static void add_pending(struct climb *climb, size_t first, size_t end, uint32_t depth)
{
	size_t before = climb->pending.size, count = 0;

	qsort(climb->climbers + first, end - first, sizeof(struct climber), jd_compare_first_u64);
	for (; first < end && climb->climbers[first].function != JD_NONE; count++) {
		struct pending_caller next = merge(climb, first, end, depth);

		jd_put(&climb->pending, &next, sizeof(next));
		first = next.end;
	}
	if (count > 1 && !climb->pending.failed)
		qsort_r(climb->pending.data + before, count, sizeof(struct pending_caller),
			compare_callers, (void *)climb->profile);
}

static void step_out(const struct jd_profile *profile, struct climber *climber)
{
	climber->stack = jd_stack_caller(profile, climber->stack);
	climber->function = climber->stack == JD_NONE
				    ? JD_NONE
				    : jd_stack_frame(profile, climber->stack)->function;
}

int jd_visit_callers(const struct jd_profile *profile, uint32_t function, jd_call_visitor *visit,
		     void *context)
{
	struct climb climb = { profile, .climbers = calloc(profile->groups.count + 1,
							   sizeof(struct climber)) };

	if (!climb.climbers)
		return -ENOMEM;
	for (uint32_t id = 0; id < profile->groups.count; id++) {
		const struct jd_sample_group *group = jd_profile_group(profile, id);
		struct climber *climber = &climb.climbers[id];

		*climber = (struct climber){ jd_stack_frame(profile, group->key.stack)->function,
					     group->key.stack, true, group->amount };
		for (; climber->function != function && climber->stack != JD_NONE;
		     climber->is_self = false)
			step_out(profile, climber);
	}
	add_pending(&climb, 0, profile->groups.count, 1);
	while (climb.pending.size && !climb.pending.failed) {
		climb.pending.size -= sizeof(struct pending_caller);

		struct pending_caller next =
			*(struct pending_caller *)(climb.pending.data + climb.pending.size);

		if (!visit(context, &next.call))
			continue;
		for (size_t i = next.first; i < next.end; i++)
			step_out(profile, &climb.climbers[i]);
		add_pending(&climb, next.first, next.end, next.call.depth + 1);
	}

	int result = climb.pending.failed ? -ENOMEM : 0;

	free(climb.climbers);
	jd_buffer_deinit(&climb.pending);
	return result;
}
