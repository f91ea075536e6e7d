/* The functions and tiers that all recordings and views of a page refer to by number. */
#include "analysis/render/short_name.h"
#include "analysis/render/text.h"
#include "commands/page/page.h"
#include "runtimes/naming.h"

#include <stddef.h>

/* In columns of text: what the table of functions has room for. */
#define NAME_WIDTH 34

/* Its strings are interned. */
struct named_function {
	const char *name, *file, *module;
	uint32_t line, column;
	const char *place; /* not part of the key */
};

uint32_t page_tier(struct page *page, const char *name)
{
	return must_id(jd_strings_add(&page->tiers, name, strlen(name)));
}

uint32_t page_function(struct page *page, struct page_recording *recording, uint32_t function)
{
	if (recording->ids[function])
		return recording->ids[function] - 1;
	page->functions.key_size = offsetof(struct named_function, place);
	page->functions.item_size = sizeof(struct named_function);

	const struct jd_profile *profile = recording->profile;
	const struct jd_function_key *key = &jd_profile_function(profile, function)->key;
	struct named_function named = {
		intern(&page->strings, jd_profile_string(profile, key->name)),
		intern(&page->strings, jd_profile_string(profile, key->file)),
		intern(&page->strings, jd_profile_string(profile, key->module)), key->line,
		.column = key->column
	};
	uint32_t id = must_id(jd_set_add(&page->functions, &named));
	struct jd_buffer place = { 0 };

	jd_put_definition(&place, recording->short_paths, key);
	((struct named_function *)jd_set_item(&page->functions, id))->place =
		intern(&page->strings, string_of(&place));
	jd_buffer_deinit(&place);
	recording->ids[function] = id + 1;
	return id;
}

static void print_if_shorter(struct printer *json, const char *key, const char *name, size_t width)
{
	struct jd_buffer bare = { 0 };
	char *with_no_address = lasting_name(name);

	jd_put_bare_name(&bare, with_no_address, width);
	free(with_no_address);

	const char *shorter = jd_skip_qualifiers(string_of(&bare), width);

	if (strcmp(shorter, name) != 0)
		print_text(json, key, shorter);
	jd_buffer_deinit(&bare);
}

/* A page gets passed around, so it names only the end of a path. */
void print_page_tables(struct page *page)
{
	struct printer *json = &page->json;

	begin_list(json, "functions");
	for (uint32_t id = 0; id < page->functions.count; id++) {
		const struct named_function *function = jd_set_item(&page->functions, id);

		begin_row(json);
		print_text(json, "name", function->name);
		print_if_shorter(json, "shorter", function->name, NAME_WIDTH);
		print_if_shorter(json, "shortest", function->name, 0);
		print_text(json, "place", function->place);
		end_item(json);
	}
	end_list(json);
	begin_list(json, "tiers");
	for (uint32_t id = 0; id < page->tiers.set.count; id++) {
		begin_row(json);
		print_text(json, "name", jd_string(&page->tiers, id));
		end_item(json);
	}
	end_list(json);
}
