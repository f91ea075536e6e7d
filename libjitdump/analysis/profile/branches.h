/* A profile's stacks as a tree: each knows its callees, and the samples in it and under it. */
#ifndef JD_PROFILE_BRANCHES_H
#define JD_PROFILE_BRANCHES_H

#include "analysis/profile/profile.h"

/* Packed, since there is one for each stack. */
struct __attribute__((packed, aligned(4))) jd_branch {
	uint64_t weight;
	uint32_t samples;
	uint32_t first_callee, next_sibling; /* or JD_NONE */
};

/*
 * One for each stack, and a last one for the root, whose callees are the outermost frames. free()
 * releases them. NULL when out of memory.
 */
struct jd_branch *jd_link_branches(const struct jd_profile *profile);

static inline struct jd_amount jd_branch_total(const struct jd_branch *branch)
{
	return (struct jd_amount){ branch->samples, branch->weight };
}

#endif
