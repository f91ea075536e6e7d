#include "analysis/profile/call_tree.h"

struct call_key {
	uint32_t parent, function, tier;
};

/* A node before it has its place in the tree. Its parent has a lower id. */
struct call {
	struct call_key key;
	bool is_physical;
	uint32_t descendants;
	uint32_t place;
	uint64_t self_samples, self_weight, total_samples, total_weight;
};

struct merger {
	const struct jd_profile *profile;
	enum jd_call_order order;
	struct jd_set calls;
};

static struct call *call_at(const struct merger *merger, uint32_t id)
{
	return jd_set_item(&merger->calls, id);
}

static bool merge_stack(struct merger *merger, uint32_t id, uint32_t *call_of_stack)
{
	const struct jd_profile_stack *stack = jd_profile_stack(merger->profile, id);
	const struct jd_profile_frame *frame = jd_profile_frame(merger->profile, stack->key.frame);
	struct call_key key = { stack->key.prefix == JD_NONE ? 0 : call_of_stack[stack->key.prefix],
				frame->function, frame->tier };
	struct call *call;

	call_of_stack[id] = jd_set_add(&merger->calls, &key);
	if (call_of_stack[id] == JD_NONE)
		return false;
	call = call_at(merger, call_of_stack[id]);
	call->is_physical |= !frame->inline_depth;
	call->total_samples = call->self_samples += stack->samples;
	call->total_weight = call->self_weight += stack->weight;
	return true;
}

static bool merge_stacks(struct merger *merger)
{
	static const struct call_key root = { JD_NONE, JD_NONE, JD_NONE };
	uint32_t count = merger->profile->stacks.count;
	uint32_t *call_of_stack = calloc((size_t)count + 1, sizeof(*call_of_stack));
	bool ok = call_of_stack && jd_set_add(&merger->calls, &root) != JD_NONE;

	for (uint32_t id = 0; ok && id < count; id++)
		ok = merge_stack(merger, id, call_of_stack);
	free(call_of_stack);
	return ok;
}

static void add_up_totals(struct merger *merger)
{
	for (uint32_t id = merger->calls.count - 1; id; id--) {
		const struct call *call = call_at(merger, id);
		struct call *parent = call_at(merger, call->key.parent);

		if (!call->total_samples)
			continue;
		parent->total_samples += call->total_samples;
		parent->total_weight += call->total_weight;
		parent->descendants += call->descendants + 1;
	}
}

static int compare_calls(const void *left, const void *right, void *context)
{
	const struct merger *merger = context;
	const struct jd_profile *profile = merger->profile;
	const struct call *a = call_at(merger, *(const uint32_t *)left);
	const struct call *b = call_at(merger, *(const uint32_t *)right);
	int order = jd_compare(a->key.parent, b->key.parent);

	if (!order && merger->order == JD_CALLS_BY_WEIGHT)
		order = jd_compare(b->total_weight, a->total_weight);
	if (!order)
		order = jd_compare_strings(profile,
					   jd_profile_function(profile, a->key.function)->key.name,
					   jd_profile_function(profile, b->key.function)->key.name);
	if (!order)
		order = jd_compare_strings(profile, a->key.tier, b->key.tier);
	return order ? order : jd_compare(a->key.function, b->key.function);
}

/* Until all are placed, a node's end is where its next child goes. */
static void place_call(struct jd_call_tree *tree, const struct merger *merger, struct call *call)
{
	uint32_t parent = JD_NONE, depth = 0;

	if (call->key.parent != JD_NONE) {
		parent = call_at(merger, call->key.parent)->place;
		depth = tree->nodes[parent].depth + 1;
		call->place = tree->nodes[parent].end;
		tree->nodes[parent].end += call->descendants + 1;
	}
	tree->nodes[call->place] = (struct jd_call_node){
		.parent = parent,
		.function = call->key.function,
		.tier = call->key.tier,
		.depth = depth,
		.end = call->place + 1,
		.is_inlined = depth && !call->is_physical,
		.self_samples = call->self_samples,
		.self_weight = call->self_weight,
		.total_samples = call->total_samples,
		.total_weight = call->total_weight,
	};
	tree->max_depth = jd_max(tree->max_depth, depth);
}

/* Sorting by parent first puts every call after its own parent, and siblings in their order. */
static bool lay_out(struct jd_call_tree *tree, struct merger *merger)
{
	uint32_t *ids, count = 0;

	tree->count = call_at(merger, 0)->descendants + 1;
	tree->nodes = calloc(tree->count, sizeof(*tree->nodes));
	ids = tree->nodes ? calloc(tree->count, sizeof(*ids)) : NULL;
	if (!ids)
		return false;
	for (uint32_t id = 1; id < merger->calls.count; id++) {
		if (call_at(merger, id)->total_samples)
			ids[count++] = id;
	}
	qsort_r(ids, count, sizeof(*ids), compare_calls, merger);
	place_call(tree, merger, call_at(merger, 0));
	for (uint32_t i = 0; i < count; i++)
		place_call(tree, merger, call_at(merger, ids[i]));
	free(ids);
	return true;
}

int jd_call_tree_init(struct jd_call_tree *tree, const struct jd_profile *profile,
		      enum jd_call_order order)
{
	struct merger merger = { profile, order, JD_SET(struct call_key, struct call) };
	bool ok = merge_stacks(&merger);

	*tree = (struct jd_call_tree){ 0 };
	if (ok) {
		add_up_totals(&merger);
		ok = lay_out(tree, &merger);
	}
	jd_set_deinit(&merger.calls);
	if (!ok)
		jd_call_tree_deinit(tree);
	return ok ? 0 : -ENOMEM;
}

void jd_call_tree_deinit(struct jd_call_tree *tree)
{
	free(tree->nodes);
	*tree = (struct jd_call_tree){ 0 };
}
