#include "commands/diff/diff.h"

#include "runtimes/naming.h"

#include <math.h>
#include <stddef.h>

static int compare_tiers(const void *first, const void *second)
{
	return jd_compare(((const struct tier_weight *)second)->weight,
			  ((const struct tier_weight *)first)->weight);
}

static void add_tier(struct entry *entry, const char *name, uint64_t weight)
{
	FOR_EACH(tier, entry->tiers) {
		if (tier->tier == name) {
			tier->weight += weight;
			return;
		}
	}
	*PUSH(entry->tiers) = (struct tier_weight){ name, weight };
}

static void add_row(struct comparison *comparison, enum side side, const struct jd_row *row)
{
	const struct jd_profile *profile = comparison->profiles[side];
	const struct jd_profile_function *function =
		jd_profile_function(profile, row->key.function);
	const struct jd_function_key *place = &function->key;
	char *name = lasting_name(jd_function_name(profile, row->key.function));
	struct entry key = { intern(&comparison->strings, name),
			     intern(&comparison->strings,
				    jd_profile_string(profile,
						      place->module ? place->module : place->file)),
			     place->line, .column = place->column };
	uint32_t id = must_id(jd_set_add(&comparison->entries[side], &key));
	struct entry *entry = entry_at(comparison, side, id);

	comparison->entry_of_function[side][row->key.function] = id;
	if (!entry->total.samples)
		entry->function = row->key.function;
	jd_add_amount(&entry->self, row->self);
	jd_add_amount(&entry->total, row->total);
	entry->compilations += function->compilations;
	entry->code_size = jd_max(entry->code_size, function->code_size);
	entry->is_jit = !place->module;
	for (uint32_t i = 0; i < row->tier_count && row->tiers[i].self.weight; i++)
		add_tier(entry,
			 intern(&comparison->strings,
				jd_profile_string(profile, row->tiers[i].key.tier)),
			 row->tiers[i].self.weight);
	if (entry->tiers.count)
		qsort(entry->tiers.items, entry->tiers.count, sizeof(struct tier_weight),
		      compare_tiers);
	free(name);
}

static void add_side(struct comparison *comparison, enum side side)
{
	const struct jd_profile *profile = comparison->profiles[side];
	struct jd_totals totals;

	comparison->entries[side] = (struct jd_set){ .key_size = offsetof(struct entry, function),
						     .item_size = sizeof(struct entry) };
	comparison->entry_of_function[side] = xcalloc(profile->functions.count, sizeof(uint32_t));
	for (uint32_t id = 0; id < profile->functions.count; id++)
		comparison->entry_of_function[side][id] = JD_NONE;
	must(!jd_totals_init(&totals, profile, JD_BY_FUNCTION));
	for (uint32_t i = 0; i < totals.count; i++)
		add_row(comparison, side, &totals.rows[i]);
	jd_totals_deinit(&totals);
	for (uint32_t id = 0; id < profile->groups.count; id++) {
		const struct jd_sample_group *group = jd_profile_group(profile, id);
		uint32_t function = jd_stack_frame(profile, group->key.stack)->function;

		entry_at(comparison, side, comparison->entry_of_function[side][function])
			->chance_weight += group->chance_weight;
	}
}

static int compare_changes(const void *first, const void *second)
{
	const struct change *a = first, *b = second;
	const struct entry *e = a->sides[latest_side(a)], *f = b->sides[latest_side(b)];
	int order = jd_compare((uint64_t)fabs(self_change(b)), (uint64_t)fabs(self_change(a)));

	order = order ? order : strcmp(e->name, f->name);
	order = order ? order : strcmp(e->file, f->file);
	return order ? order : jd_compare(e->line, f->line);
}

void comparison_init(struct comparison *comparison, const struct jd_profile *before,
		     const struct jd_profile *after)
{
	*comparison = (struct comparison){ .profiles = { before, after } };
	add_side(comparison, BEFORE);
	add_side(comparison, AFTER);
	match_entries(comparison);
	qsort(comparison->changes, comparison->count, sizeof(struct change), compare_changes);
	for (size_t i = 0; i < SIDES * comparison->count; i++) {
		struct change *change = &comparison->changes[i / SIDES];

		if (change->sides[i % SIDES])
			change->sides[i % SIDES]->change = change;
	}
	judge_changes(comparison);
}

void comparison_deinit(struct comparison *comparison)
{
	for (enum side side = 0; side < SIDES; side++) {
		for (uint32_t id = 0; id < comparison->entries[side].count; id++)
			free(entry_at(comparison, side, id)->tiers.items);
		jd_set_deinit(&comparison->entries[side]);
		free(comparison->entry_of_function[side]);
	}
	jd_strings_deinit(&comparison->strings);
	free(comparison->changes);
}
