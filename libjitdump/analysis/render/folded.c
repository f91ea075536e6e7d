/*
 * A line per stack: its frames from the outermost, joined by ";", then a space and a count. A frame
 * is "name (file:line) [Tier]". The tier goes last, since flamegraph.pl would take a number at the
 * end of a name for a second count.
 */
#include "analysis/profile/call_tree.h"
#include "analysis/render/writers.h"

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
		      const struct jd_call *node)
{
	const struct jd_function_key *function = &jd_profile_function(profile, node->function)->key;
	const uint32_t position[] = { function->line, function->column };

	if (node->depth > 1)
		jd_put_u8(line, ';');
	put_field(line, jd_call_name(profile, node));
	if (function->file != JD_EMPTY_STRING) {
		jd_put_text(line, " (");
		put_field(line, jd_profile_string(profile, function->file));
		for (size_t i = 0; i < JD_COUNT(position) && position[i]; i++) {
			jd_put_u8(line, ':');
			jd_put_decimal(line, position[i]);
		}
		jd_put_u8(line, ')');
	}
	jd_put_text(line, " [");
	put_field(line, jd_profile_string(profile, node->tier));
	jd_put_u8(line, ']');
}

/* Viewers call the count samples. Where periods vary, only weights give them the true shares. */
static bool samples_weigh_alike(const struct jd_profile *profile)
{
	const struct jd_amount *amounts = (const struct jd_amount *)profile->amounts.data;
	uint64_t period = profile->weight / jd_max(profile->samples, 1);

	for (size_t i = 0; i < profile->amounts.size / sizeof(*amounts); i++) {
		if (amounts[i].weight != amounts[i].samples * period)
			return false;
	}
	return true;
}

struct folder {
	const struct jd_profile *profile;
	FILE *out;
	bool counts_samples;
	struct jd_buffer line;
	struct jd_buffer sizes; /* of the line up to each depth */
};

static bool write_call(void *context, const struct jd_call *call)
{
	struct folder *folder = context;
	struct jd_buffer *line = &folder->line;

	if (line->failed || folder->sizes.failed || ferror(folder->out))
		return false;
	folder->sizes.size = (call->depth - 1) * sizeof(uint64_t);
	line->size = call->depth > 1 ? ((uint64_t *)folder->sizes.data)[call->depth - 2] : 0;
	put_frame(line, folder->profile, call);
	jd_put_u64(&folder->sizes, line->size);
	if (call->self.samples && !line->failed) {
		fwrite(line->data, 1, line->size, folder->out);
		fprintf(folder->out, " %" PRIu64 "\n",
			folder->counts_samples ? call->self.samples : call->self.weight);
	}
	return true;
}

int jd_write_folded(const struct jd_profile *profile, FILE *out)
{
	struct folder folder = { profile, out, .counts_samples = samples_weigh_alike(profile) };
	int result = jd_visit_calls(profile, JD_CALLS_BY_NAME, write_call, &folder);

	if (folder.line.failed || folder.sizes.failed)
		result = -ENOMEM;
	jd_buffer_deinit(&folder.line);
	jd_buffer_deinit(&folder.sizes);
	return result;
}
