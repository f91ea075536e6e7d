#include "replay/find_function.h"

#include "analysis/render/short_name.h"
#include "format/symbol.h"
#include "support/memory.h"
#include "support/messages.h"

#define LISTED_MATCHES 10

char *label_of_function(const struct jd_profile *profile, uint32_t function)
{
	const struct jd_function_key *key = &jd_profile_function(profile, function)->key;
	const char *file = jd_profile_string(profile, key->file ? key->file : key->module);
	struct jd_buffer label = { 0 };

	jd_put_symbol(&label, &(struct jd_function){ jd_function_name(profile, function), "", file,
						     key->line, key->column, 0 });
	return (char *)string_of(&label);
}

static bool ends_with_parts(const char *name, const char *wanted)
{
	struct jd_buffer storage = { 0 };

	jd_put_bare_name(&storage, name, 0);

	const char *bare = string_of(&storage);
	size_t length = strlen(bare), before = length - jd_min(length, strlen(wanted));
	bool ends = !strcmp(bare + before, wanted) && (!before || strchr(":.\\", bare[before - 1]));

	jd_buffer_deinit(&storage);
	return ends;
}

/* "name (file:12)" as a report shows it, with only the end of the path, and "file:12" alone. */
static bool is_short_label(const char *label, const char *name, const char *wanted)
{
	size_t length = strlen(name);

	if (!strncmp(wanted, name, length) && !strncmp(wanted + length, " (", 2))
		wanted += length + 2;

	char *place = xstrndup(wanted, strcspn(wanted, ")"));
	const char *found = strstr(label + jd_min(length, strlen(label)), place);
	bool fits =
		place[0] && found && strchr("/(", found[-1]) && strchr(":)", found[strlen(place)]);

	free(place);
	return fits;
}

enum name_fit fit_of_function(const struct jd_profile *profile, uint32_t function,
			      const char *wanted)
{
	const char *name = jd_function_name(profile, function);
	char *label = label_of_function(profile, function);
	enum name_fit fit = !strcmp(name, wanted) || !strcmp(label, wanted) ? FITS_WHOLE
			    : strstr(name, wanted)
				    ? ends_with_parts(name, wanted) ? FITS_LAST_PARTS : FITS_IN_NAME
			    : is_short_label(label, name, wanted) ? FITS_IN_LABEL
								  : NO_FIT;

	free(label);
	return fit;
}

uint32_t find_function(const struct jd_profile *profile, const char *wanted)
{
	ARRAY(const struct jd_row *) found = { 0 };
	enum name_fit best = FITS_IN_LABEL;
	struct jd_totals totals;

	must(!jd_totals_init(&totals, profile, JD_BY_FUNCTION));
	jd_totals_sort_by_total(&totals, profile);
	for (uint32_t i = 0; i < totals.count; i++) {
		enum name_fit fit = fit_of_function(profile, totals.rows[i].key.function, wanted);

		found.count = fit > best ? 0 : found.count;
		best = jd_max(best, fit);
		if (fit == best)
			*PUSH(found) = &totals.rows[i];
	}
	if (!found.count)
		fail("no sampled function matches \"%s\"; `jitdump report --sort total` lists them",
		     wanted);
	else if (found.count > 1)
		fail("%zu functions match \"%s\"; give one of them in full, or its FILE:LINE",
		     found.count, wanted);
	for (size_t i = 0; found.count > 1 && i < jd_min(found.count, LISTED_MATCHES); i++) {
		char *label = label_of_function(profile, found.items[i]->key.function);

		notice("%6.2f%%  %s", 100.0 * found.items[i]->total.weight / profile->weight,
		       label);
		free(label);
	}

	uint32_t function = found.count == 1 ? found.items[0]->key.function : JD_NONE;

	free(found.items);
	jd_totals_deinit(&totals);
	return function;
}
