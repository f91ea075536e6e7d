#include "commands/annotate/choice.h"

#include "format/symbol.h"
#include "support/messages.h"

#define LISTED_MATCHES 20
#define LISTED_HOTTEST 5

/* Only the best fit that any sampled function has counts. */
enum fit { FIT_NONE, FIT_IN_SYMBOL, FIT_IN_NAME, FIT_SYMBOL, FIT_NAME };

struct candidate {
	const char *label; /* interned, and the key */
	uint64_t weight;
	const struct hit *last_hit; /* a recursive function is in a chain more than once */
};

/* One function in one compilation. */
struct appearance {
	const struct sampled_code *sampled;
	uint64_t frame; /* with sampled, the key */
	const char *label;
	enum fit fit;
};

struct chooser {
	const struct hits *hits;
	const char *wanted;
	struct jd_resolver resolver; /* gives the number of each frame within its blob */
	enum fit best;
	struct jd_set appearances;
	struct jd_strings labels;
	struct jd_buffer text;
};

static const char *spell(struct chooser *chooser, struct jd_function function)
{
	jd_buffer_reset(&chooser->text);
	jd_put_symbol(&chooser->text, &function);
	return string_of(&chooser->text);
}

static void try_spelling(const struct chooser *chooser, struct appearance *appearance,
			 const char *text, bool is_name)
{
	if (!strcmp(text, chooser->wanted))
		appearance->fit = jd_max(appearance->fit, is_name ? FIT_NAME : FIT_SYMBOL);
	else if (strstr(text, chooser->wanted))
		appearance->fit = jd_max(appearance->fit, is_name ? FIT_IN_NAME : FIT_IN_SYMBOL);
}

static void judge(struct chooser *chooser, struct appearance *appearance)
{
	const struct blob *blob = appearance->sampled->blob;
	struct jd_function whole = jd_frame_function(blob->code, appearance->frame);
	struct jd_function name = { whole.name, "", "", 0, 0, 0 };
	struct jd_function tiered = { whole.name, whole.tier, "", 0, 0, 0 };
	/* With no column, since an inlined copy has none. */
	struct jd_function placed = { whole.name, "", whole.file, whole.line, 0, 0 };

	appearance->label = intern(&chooser->labels, spell(chooser, placed));
	try_spelling(chooser, appearance, whole.name, true);
	try_spelling(chooser, appearance, spell(chooser, name), true);
	try_spelling(chooser, appearance, appearance->label, false);
	try_spelling(chooser, appearance, spell(chooser, tiered), false);
	try_spelling(chooser, appearance, appearance->frame ? spell(chooser, whole) : blob->symbol,
		     false);
	chooser->best = jd_max(chooser->best, appearance->fit);
}

static const struct appearance *appearance_of(struct chooser *chooser,
					      const struct sampled_code *sampled, uint32_t frame)
{
	struct appearance key = { .sampled = sampled, .frame = frame };
	struct appearance *appearance = set_get(&chooser->appearances, &key);

	if (!appearance->label)
		judge(chooser, appearance);
	return appearance;
}

static uint32_t number_of_frame(void *context, const struct jd_frame *frame)
{
	(void)context;
	return frame->position.frame;
}

/* Credits the hit to each function of its inline chain that fits well enough. */
static void credit_hit(struct chooser *chooser, const struct sampled_code *sampled,
		       const struct hit *hit, enum fit least, struct jd_set *candidates)
{
	struct jd_site site = { JD_CATEGORY_JIT, .code = sampled->blob->code,
				.offset = hit->offset };
	struct jd_frame_ids frames = jd_resolve(&chooser->resolver, &site);

	must(frames.count);
	for (uint32_t i = 0; i < frames.count; i++) {
		const struct appearance *appearance =
			appearance_of(chooser, sampled, frames.items[i]);

		if (appearance->fit < least)
			continue;

		struct candidate *candidate = set_get(candidates, &appearance->label);

		if (candidate->last_hit != hit)
			candidate->weight += hit->weight;
		candidate->last_hit = hit;
	}
}

static struct jd_set find_candidates(struct chooser *chooser, enum fit least)
{
	struct jd_set candidates = JD_SET(const char *, struct candidate);

	FOR_EACH(sampled, chooser->hits->codes) {
		for (const struct hit *hit = sampled->hits; hit < sampled->hits_end; hit++)
			credit_hit(chooser, sampled, hit, least, &candidates);
	}
	return candidates;
}

static int hottest_candidate_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->weight != b->weight ? jd_compare(b->weight, a->weight)
				      : strcmp(a->label, b->label);
}

/* The set is good for nothing but jd_set_deinit() afterwards. */
static void list_candidates(struct jd_set *candidates, uint32_t limit, uint64_t total)
{
	struct candidate *all = jd_set_item(candidates, 0);

	qsort(all, candidates->count, sizeof(*all), hottest_candidate_first);
	for (uint32_t i = 0; i < jd_min(candidates->count, limit); i++)
		notice("%7.2f%%  %s", percent(all[i].weight, total), all[i].label);
	if (candidates->count > limit)
		notice("and %u more", candidates->count - limit);
}

static bool point_to_perf(const struct hits *hits, const char *recording, const char *wanted)
{
	const char *name = NULL, *path = NULL;

	for (uint32_t id = 0; id < hits->in_files.count; id++) {
		const struct jd_site *site = jd_set_item(&hits->in_files, id);
		const char *symbol = jd_native_symbol(site->file, site->offset);

		if (name ? !strcmp(symbol, wanted) : strstr(symbol, wanted) != NULL) {
			name = symbol;
			path = site->file->path;
		}
	}
	if (name)
		fail("%s is native code, in %s; use: perf annotate -i %s '%s'", name, path,
		     recording, name);
	return name != NULL;
}

static void explain_no_match(struct chooser *chooser, const char *recording, struct jd_set *all)
{
	if (point_to_perf(chooser->hits, recording, chooser->wanted))
		return;
	fail("no JIT function in %s matches \"%s\"; %s", recording, chooser->wanted,
	     all->count ? "the hottest are:" : "`jitdump report` shows where the time went");
	if (all->count)
		list_candidates(all, LISTED_HOTTEST, chooser->hits->weight);
}

static struct part new_part(const struct sampled_code *sampled)
{
	return (struct part){ sampled, .has_frame = xcalloc(sampled->blob->code->inlinee_count + 1,
							    sizeof(bool)) };
}

/* The part comes with the function's own frames, and gains those that are inlined into them. */
static void finish_part(struct part part, bool no_inline, struct choice *choice)
{
	const struct sampled_code *sampled = part.sampled;
	const struct jd_code *code = sampled->blob->code;

	for (uint32_t frame = 1; frame <= code->inlinee_count; frame++)
		part.has_frame[frame] = part.has_frame[code->inlinees[frame - 1].parent] ||
					(part.has_frame[frame] && !no_inline);
	for (const struct hit *hit = sampled->hits; hit < sampled->hits_end; hit++) {
		if (part.has_frame[jd_frame_at(code, hit->offset)]) {
			part.weight += hit->weight;
			part.samples += hit->samples;
		}
	}
	choice->weight += part.weight;
	choice->samples += part.samples;
	if (part.samples || sampled->hits == sampled->hits_end)
		*PUSH(choice->parts) = part;
	else
		free(part.has_frame);
}

static void add_part(struct chooser *chooser, const struct sampled_code *sampled, const char *label,
		     enum fit fit, struct choice *choice)
{
	struct part part = new_part(sampled);

	for (uint32_t frame = 0; frame <= sampled->blob->code->inlinee_count; frame++) {
		const struct appearance *appearance = appearance_of(chooser, sampled, frame);

		part.has_frame[frame] = appearance->label == label && appearance->fit >= fit;
	}
	finish_part(part, chooser->resolver.no_inline, choice);
}

static int hottest_part_first(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return a->weight != b->weight ? jd_compare(b->weight, a->weight)
				      : jd_compare((uintptr_t)a->sampled, (uintptr_t)b->sampled);
}

static void sort_parts(struct choice *choice)
{
	if (choice->parts.count)
		qsort(choice->parts.items, choice->parts.count, sizeof(struct part),
		      hottest_part_first);
}

/* False, having listed them, if there are several. */
static bool take_only_match(const struct chooser *chooser, struct jd_set *matches,
			    struct choice *choice)
{
	if (matches->count == 1) {
		choice->label = xstrdup(((const struct candidate *)jd_set_item(matches, 0))->label);
		return true;
	}
	fail("\"%s\" matches %u functions; give more of one of these:", chooser->wanted,
	     matches->count);
	list_candidates(matches, LISTED_MATCHES, chooser->hits->weight);
	return false;
}

static void choose_among_matches(struct chooser *chooser, struct choice *choice)
{
	enum fit fit = chooser->best;
	struct jd_set matches = find_candidates(chooser, fit);

	if (take_only_match(chooser, &matches, choice)) {
		const struct candidate *only = jd_set_item(&matches, 0);

		FOR_EACH(sampled, chooser->hits->codes)
			add_part(chooser, sampled, only->label, fit, choice);
		sort_parts(choice);
	}
	jd_set_deinit(&matches);
}

/* For a function with no time of its own. False if the best fit of a sampled one is as good. */
static bool choose_unsampled(struct chooser *chooser, struct hits *hits, struct choice *choice)
{
	struct jd_set matches = JD_SET(const char *, struct candidate);
	enum fit best_sampled = chooser->best, best = FIT_NONE;

	find_unsampled(hits, chooser->wanted);
	FOR_EACH(code, hits->unsampled)
		best = jd_max(best, appearance_of(chooser, code, 0)->fit);
	chooser->best = best_sampled;
	if (!best || (best_sampled && best < FIT_SYMBOL))
		return false;
	FOR_EACH(code, hits->unsampled) {
		if (appearance_of(chooser, code, 0)->fit == best)
			set_get(&matches, &appearance_of(chooser, code, 0)->label);
	}
	if (take_only_match(chooser, &matches, choice)) {
		const char *label = ((const struct candidate *)jd_set_item(&matches, 0))->label;

		FOR_EACH(code, hits->unsampled) {
			if (appearance_of(chooser, code, 0)->label == label &&
			    appearance_of(chooser, code, 0)->fit == best)
				add_part(chooser, code, label, best, choice);
		}
	}
	jd_set_deinit(&matches);
	return true;
}

bool choose_function(struct hits *hits, const struct query *query, const char *wanted,
		     struct choice *choice)
{
	struct chooser chooser = {
		.hits = hits,
		.wanted = wanted,
		.resolver = { number_of_frame, .no_inline = query->no_inline },
		.appearances = { .key_size = offsetof(struct appearance, label),
				 .item_size = sizeof(struct appearance) },
	};
	struct jd_set all = find_candidates(&chooser, FIT_NONE);

	bool is_unsampled = chooser.best < FIT_SYMBOL && choose_unsampled(&chooser, hits, choice);

	if (!is_unsampled && chooser.best == FIT_NONE)
		explain_no_match(&chooser, query->input.path, &all);
	else if (!is_unsampled)
		choose_among_matches(&chooser, choice);
	jd_set_deinit(&all);
	jd_set_deinit(&chooser.appearances);
	jd_resolver_deinit(&chooser.resolver);
	jd_strings_deinit(&chooser.labels);
	jd_buffer_deinit(&chooser.text);
	return choice->label != NULL;
}

static bool is_same_text(const struct jd_profile *profile, uint32_t string, const char *text)
{
	char *clean = printable(text, JD_MAX_SYMBOL_NAME);
	bool is_same = !strcmp(clean, jd_profile_string(profile, string));

	free(clean);
	return is_same;
}

/* A profile keeps a column only where it is needed, and an inlined copy may have none. */
static bool is_profiled_function(const struct jd_profile *profile, uint32_t id,
				 struct jd_function function)
{
	const struct jd_profile_function *known = jd_profile_function(profile, id);
	bool has_same_column =
		!known->key.column || function.column == known->key.column ||
		(!function.column && function.owner && function.owner == known->owner);

	return function.line == known->key.line && has_same_column &&
	       is_same_text(profile, known->key.name,
			    function.name[0] ? function.name : JD_ANONYMOUS_NAME) &&
	       is_same_text(profile, known->key.file, function.file);
}

void choose_profiled_function(const struct hits *hits, const struct query *query,
			      const struct jd_profile *profile, uint32_t function,
			      struct choice *choice)
{
	FOR_EACH(sampled, hits->codes) {
		const struct jd_code *code = sampled->blob->code;
		struct part part = new_part(sampled);

		for (uint32_t frame = 0; frame <= code->inlinee_count; frame++)
			part.has_frame[frame] = is_profiled_function(
				profile, function, jd_frame_function(code, frame));
		if (memchr(part.has_frame, true, code->inlinee_count + 1))
			finish_part(part, query->no_inline, choice);
		else
			free(part.has_frame);
	}
	sort_parts(choice);
}

void choice_deinit(struct choice *choice)
{
	FOR_EACH(part, choice->parts)
		free(part->has_frame);
	free(choice->parts.items);
	free(choice->label);
}
