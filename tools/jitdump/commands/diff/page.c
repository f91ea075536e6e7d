/* A comparison's part of an HTML page. */
#include "commands/diff/diff.h"

/* The two sides of a change are one function in the page, with the name and place that it has last.
 */
static uint32_t id_of_change(struct page *page, const struct change *change)
{
	enum side side = latest_side(change);

	return page_function(page, &page->recordings[side], change->sides[side]->function);
}

void add_compared_view(struct page *page, const struct comparison *comparison)
{
	struct printer *json = &page->json;
	struct jd_buffer remark = { 0 };

	page_begin_view(page);
	for (enum side side = 0; side < SIDES; side++) {
		for (uint32_t id = 0; id < comparison->profiles[side]->functions.count; id++) {
			uint32_t entry = comparison->entry_of_function[side][id];

			if (entry != JD_NONE)
				page->recordings[side].ids[id] =
					1 + id_of_change(page,
							 entry_at(comparison, side, entry)->change);
		}
	}
	begin_list(json, "changes");
	for (const struct change *change = comparison->changes;
	     change < comparison->changes + comparison->count; change++) {
		jd_buffer_reset(&remark);
		put_jit_changes(&remark, change);
		begin_row(json);
		print_number(json, "fn", id_of_change(page, change));
		print_text(json, "verdict", verdicts[change->verdict]);
		print_text(json, "remark", string_of(&remark));
		end_item(json);
	}
	end_list(json);
	page_end_view(page);
	jd_buffer_deinit(&remark);
}
