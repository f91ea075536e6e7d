/*
 * A profile's stacks, merged by function and tier. The nodes lie in the order in which a tree is
 * printed, each before its callees, so that a walk is a loop however deep the stacks are:
 *
 *	for (uint32_t id = 1; id < tree.count; id = is_wanted(id) ? id + 1 : tree.nodes[id].end)
 */
#ifndef JD_PROFILE_CALL_TREE_H
#define JD_PROFILE_CALL_TREE_H

#include "analysis/profile/profile.h"

enum jd_call_order {
	JD_CALLS_BY_WEIGHT, /* heaviest total first, then by name */
	JD_CALLS_BY_NAME,
};

struct jd_call_node {
	uint32_t parent;
	uint32_t function, tier;
	uint32_t depth; /* 1 in an outermost frame */
	uint32_t end; /* past its last descendant: its next sibling, unless the parent ends there */
	bool is_inlined; /* at every call that the node merges */
	uint64_t self_samples, self_weight;
	uint64_t total_samples, total_weight;
};

/*
 * Node 0 is the root. It holds the totals, and JD_NONE as its parent, function and tier. Every
 * other node has samples in or under it.
 */
struct jd_call_tree {
	struct jd_call_node *nodes;
	uint32_t count;
	uint32_t max_depth;
};

/* Returns 0, or -ENOMEM and an empty tree. */
int jd_call_tree_init(struct jd_call_tree *tree, const struct jd_profile *profile,
		      enum jd_call_order order);
void jd_call_tree_deinit(struct jd_call_tree *tree);

/* Not for the root. */
static inline const char *jd_call_name(const struct jd_profile *profile,
				       const struct jd_call_node *node)
{
	return jd_profile_string(profile, jd_profile_function(profile, node->function)->key.name);
}

#endif
