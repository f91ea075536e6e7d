#include "analysis/profile/branches.h"

#include <stdlib.h>

struct jd_branch *jd_link_branches(const struct jd_profile *profile)
{
	uint32_t root = profile->stacks.count;
	struct jd_branch *branches = malloc(((size_t)root + 1) * sizeof(*branches));

	if (!branches)
		return NULL;
	for (uint32_t id = 0; id <= root; id++) {
		struct jd_amount self =
			id < root ? jd_stack_amount(profile, id) : (struct jd_amount){ 0 };

		branches[id] = (struct jd_branch){ self.weight, self.samples, JD_NONE, JD_NONE };
	}
	/* A caller has a lower id than its callees. */
	for (uint32_t id = root; id--;) {
		struct jd_branch *caller =
			&branches[jd_min(jd_profile_stack(profile, id)->key.prefix, root)];

		caller->weight += branches[id].weight;
		caller->samples += branches[id].samples;
		branches[id].next_sibling = caller->first_callee;
		caller->first_callee = id;
	}
	return branches;
}
