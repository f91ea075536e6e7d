/*
 * A profile's stacks, merged by function and tier. The tree may have tens of millions of nodes, so
 * it is never built: a visitor gets each call in turn, before its callees.
 */
#ifndef JD_PROFILE_CALL_TREE_H
#define JD_PROFILE_CALL_TREE_H

#include "analysis/profile/profile.h"

enum jd_call_order {
	JD_CALLS_BY_WEIGHT, /* heaviest total first, then by name */
	JD_CALLS_BY_NAME,
};

struct jd_call {
	uint32_t function, tier;
	uint32_t depth;  /* 1 in an outermost frame */
	bool is_inlined; /* at every call that it merges */
	struct jd_amount self, total;
};

/* Returns whether to visit the call's callees. Every call has samples in it or under it. */
typedef bool jd_call_visitor(void *context, const struct jd_call *call);

/* 0 or -ENOMEM. */
int jd_visit_calls(const struct jd_profile *profile, enum jd_call_order order,
		   jd_call_visitor *visit, void *context);

/*
 * The same upside down, heaviest first: the function, in all its tiers, and then its callers. A
 * call's total and self are the function's own, as far as it was reached that way. Where it recurs,
 * its innermost frame counts. The tier is JD_EMPTY_STRING if there are several.
 */
int jd_visit_callers(const struct jd_profile *profile, uint32_t function, jd_call_visitor *visit,
		     void *context);

static inline const char *jd_call_name(const struct jd_profile *profile, const struct jd_call *call)
{
	return jd_function_name(profile, call->function);
}

#endif
