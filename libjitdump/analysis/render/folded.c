/*
 * A line per stack: its frames from the outermost, joined by ";", then a space and a count. A frame
 * is "name (file:line) [Tier]". The tier goes last, since flamegraph.pl would take a number at the
 * end of a name for a second count.
 */
#include "analysis/profile/call_tree.h"
#include "analysis/render/writers.h"
#include "base/text.h"

#include <inttypes.h>

/* The format has no escapes. */
static void put_field(struct jd_buffer *line, const char *text)
{
	for (const char *end; (end = strchr(text, ';')); text = end + 1) {
		jd_put(line, text, end - text);
		jd_put_u8(line, ':');
	}
	jd_put_text(line, text);
}

static void put_frame(struct jd_buffer *line, const struct jd_profile *profile,
		      const struct jd_call_node *node)
{
	const struct jd_function_key *function = &jd_profile_function(profile, node->function)->key;
	const uint32_t position[] = { function->line, function->column };

	if (node->depth > 1)
		jd_put_u8(line, ';');
	put_field(line, jd_call_name(profile, node));
	if (function->file != JD_EMPTY_STRING) {
		jd_put_text(line, " (");
		put_field(line, jd_profile_string(profile, function->file));
		for (size_t i = 0; i < JD_COUNT(position) && position[i]; i++)
			jd_put_format(line, ":%u", position[i]);
		jd_put_u8(line, ')');
	}
	jd_put_text(line, " [");
	put_field(line, jd_profile_string(profile, node->tier));
	jd_put_u8(line, ']');
}

/* Viewers call the count samples. Where periods vary, only weights give them the true shares. */
static bool samples_weigh_alike(const struct jd_call_tree *tree)
{
	uint64_t period = tree->nodes[0].total_weight / jd_max(tree->nodes[0].total_samples, 1);

	for (uint32_t id = 1; id < tree->count; id++) {
		if (tree->nodes[id].self_weight != tree->nodes[id].self_samples * period)
			return false;
	}
	return true;
}

static int write_stacks(const struct jd_profile *profile, const struct jd_call_tree *tree,
			FILE *out)
{
	size_t *size_at_depth = calloc((size_t)tree->max_depth + 1, sizeof(*size_at_depth));
	bool counts_samples = samples_weigh_alike(tree);
	struct jd_buffer line = { .failed = !size_at_depth };
	int result;

	for (uint32_t id = 1; id < tree->count && !line.failed && !ferror(out); id++) {
		const struct jd_call_node *node = &tree->nodes[id];

		line.size = size_at_depth[node->depth - 1];
		put_frame(&line, profile, node);
		size_at_depth[node->depth] = line.size;
		if (!node->self_samples || line.failed)
			continue;
		fwrite(line.data, 1, line.size, out);
		fprintf(out, " %" PRIu64 "\n",
			counts_samples ? node->self_samples : node->self_weight);
	}
	result = line.failed ? -ENOMEM : 0;
	jd_buffer_deinit(&line);
	free(size_at_depth);
	return result;
}

int jd_write_folded(const struct jd_profile *profile, FILE *out)
{
	struct jd_call_tree tree;
	int result = jd_call_tree_init(&tree, profile, JD_CALLS_BY_NAME);

	if (!result)
		result = write_stacks(profile, &tree, out);
	jd_call_tree_deinit(&tree);
	return result;
}
