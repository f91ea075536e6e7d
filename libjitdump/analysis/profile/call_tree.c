#include "analysis/profile/call_tree.h"

#include "analysis/profile/branches.h"

#include <errno.h>
#include <stdlib.h>

/* One of the stacks that a call merges. */
struct member {
	uint64_t call; /* the function and the tier */
	uint32_t stack;
};

struct pending_call {
	struct jd_call call;
	size_t first, end; /* its members */
	size_t all_end;    /* past the members of it and its siblings */
};

struct traversal {
	const struct jd_profile *profile;
	enum jd_call_order order;
	struct jd_branch *branches;
	struct jd_buffer members;
	struct jd_buffer pending; /* the call to visit next is the last */
};

static struct member *member_at(const struct traversal *traversal, size_t index)
{
	return (struct member *)traversal->members.data + index;
}

static void add_callees_of(struct traversal *traversal, uint32_t stack)
{
	const struct jd_branch *branches = traversal->branches;

	for (uint32_t id = branches[stack].first_callee; id != JD_NONE;
	     id = branches[id].next_sibling) {
		const struct jd_profile_frame *frame = jd_stack_frame(traversal->profile, id);
		struct member member = { (uint64_t)frame->function << 32 | frame->tier, id };

		if (branches[id].samples)
			jd_put(&traversal->members, &member, sizeof(member));
	}
}

/* Backwards, as the last is visited first. */
static int compare_calls(const void *left, const void *right, void *context)
{
	const struct traversal *traversal = context;
	const struct jd_profile *profile = traversal->profile;
	const struct jd_call *a = right, *b = left;
	int order = traversal->order == JD_CALLS_BY_WEIGHT
			    ? jd_compare(b->total.weight, a->total.weight)
			    : 0;

	if (!order)
		order = strcmp(jd_call_name(profile, a), jd_call_name(profile, b));
	if (!order)
		order = jd_compare_strings(profile, a->tier, b->tier);
	return order ? order : jd_compare(a->function, b->function);
}

/* Makes pending calls of the members from first on. */
static void merge_members(struct traversal *traversal, size_t first, uint32_t depth)
{
	size_t all_end = traversal->members.size / sizeof(struct member);
	size_t before = traversal->pending.size, count = 0;

	if (all_end - first > 1)
		qsort(member_at(traversal, first), all_end - first, sizeof(struct member),
		      jd_compare_first_u64);
	for (size_t at = first; at < all_end; count++) {
		uint64_t key = member_at(traversal, at)->call;
		struct pending_call next = { { key >> 32, (uint32_t)key, depth,
					       .is_inlined = true },
					     at,
					     .all_end = all_end };

		for (; at < all_end && member_at(traversal, at)->call == key; at++) {
			uint32_t stack = member_at(traversal, at)->stack;

			next.call.is_inlined &=
				jd_stack_frame(traversal->profile, stack)->inline_depth > 0;
			jd_add_amount(&next.call.self, jd_stack_amount(traversal->profile, stack));
			jd_add_amount(&next.call.total,
				      jd_branch_total(&traversal->branches[stack]));
		}
		next.end = at;
		jd_put(&traversal->pending, &next, sizeof(next));
	}
	if (count > 1 && !traversal->pending.failed)
		qsort_r(traversal->pending.data + before, count, sizeof(struct pending_call),
			compare_calls, traversal);
}

static bool traverse(struct traversal *traversal, jd_call_visitor *visit, void *context)
{
	add_callees_of(traversal, traversal->profile->stacks.count);
	merge_members(traversal, 0, 1);
	while (traversal->pending.size && !traversal->pending.failed &&
	       !traversal->members.failed) {
		traversal->pending.size -= sizeof(struct pending_call);

		struct pending_call next =
			*(struct pending_call *)(traversal->pending.data + traversal->pending.size);

		if (!visit(context, &next.call))
			continue;
		traversal->members.size = next.all_end * sizeof(struct member);
		for (size_t i = next.first; i < next.end; i++)
			add_callees_of(traversal, member_at(traversal, i)->stack);
		merge_members(traversal, next.all_end, next.call.depth + 1);
	}
	return !traversal->pending.failed && !traversal->members.failed;
}

int jd_visit_calls(const struct jd_profile *profile, enum jd_call_order order,
		   jd_call_visitor *visit, void *context)
{
	struct traversal traversal = { profile, order, .branches = jd_link_branches(profile) };
	bool good = traversal.branches && traverse(&traversal, visit, context);

	free(traversal.branches);
	jd_buffer_deinit(&traversal.members);
	jd_buffer_deinit(&traversal.pending);
	return good ? 0 : -ENOMEM;
}
