/* A view of each recording: its stacks, compilations and events. */
#include "analysis/profile/guest.h"
#include "analysis/render/text.h"
#include "commands/page/page.h"
#include "commands/report/report.h"
#include "replay/collect.h"
#include "support/messages.h"

#define MOST_COMPILATIONS 30000
#define MOST_EVENTS 30000
#define MOST_CANDIDATES 80

bool page_has_guest(const struct page *page)
{
	for (unsigned i = 0; i < page->count; i++) {
		const struct jd_profile *profile = page->recordings[i].profile;

		for (uint32_t id = 0; id < profile->stacks.count; id++) {
			if (jd_is_guest(jd_stack_frame(profile, id)))
				return true;
		}
	}
	return page->query->guest;
}

void page_keep_guest(struct page *page)
{
	page->is_guest_view = true;
	for (unsigned i = 0; i < page->count; i++) {
		struct page_recording *recording = &page->recordings[i];

		message_copies = &recording->messages;
		keep_guest(recording->profile);
	}
	message_copies = NULL;
}

static void print_stacks(struct page *page, struct page_recording *recording)
{
	const struct jd_profile *profile = recording->profile;
	struct printer *json = &page->json;
	uint32_t count, *numbers = number_page_stacks(recording, &count);

	begin_list(json, "stacks");
	for (uint32_t id = 0; id < profile->stacks.count; id++) {
		const struct jd_profile_frame *frame = jd_stack_frame(profile, id);
		uint32_t caller = jd_stack_caller(profile, id);

		if (!numbers[id])
			continue;
		print_element(json, caller == JD_NONE ? 0 : numbers[id] - numbers[caller]);
		print_element(json, page_function(page, recording, frame->function));
		print_element(json, 2 * (int64_t)page_tier(
						page, jd_profile_string(profile, frame->tier)) +
					    (frame->inline_depth > 0));
	}
	end_list(json);
	begin_list(json, "stack");
	FOR_EACH(sample, recording->samples)
		print_element(json, numbers[original_of(recording, sample)->stack] - 1);
	end_list(json);
	free(numbers);
}

static void print_string(struct printer *json, const char *key, const struct jd_profile *profile,
			 uint32_t string)
{
	if (string != JD_EMPTY_STRING)
		print_text(json, key, jd_profile_string(profile, string));
}

static void print_compilations(struct page *page, struct page_recording *recording)
{
	const struct jd_profile *profile = recording->profile;
	struct printer *json = &page->json;
	size_t count;
	struct jd_profile_compilation *all = order_compilations(profile, &count);

	print_number(json, "compilationCount", count);
	begin_list(json, "compilations");
	for (const struct jd_profile_compilation *it = all;
	     it < all + jd_min(count, MOST_COMPILATIONS); it++) {
		const struct jd_profile_frame *frame = jd_profile_frame(profile, it->frame);

		begin_row(json);
		print_number(json, "fn", page_function(page, recording, frame->function));
		print_number(json, "tier",
			     page_tier(page, jd_profile_string(profile, frame->tier)));
		print_signed(json, "time", page_time(recording, it->time));
		print_number(json, "bytes", it->size);
		print_number(json, "weight", it->self.weight);
		if (it->compile_ns)
			print_number(json, "took", it->compile_ns);
		if (it->end)
			print_signed(json, "endTime", page_time(recording, it->end_time));
		print_string(json, "end", profile, it->end);
		print_string(json, "reason", profile, it->reason);
		end_item(json);
	}
	end_list(json);
	free(all);
}

static void print_place_of_event(struct page *page, struct page_recording *recording,
				 const struct jd_profile_frame *frame)
{
	struct jd_buffer place = { 0 };

	if (frame->file)
		jd_put_place(&place, recording->short_paths, frame->file, frame->line, 0);
	print_number(&page->json, "fn", page_function(page, recording, frame->function));
	print_text(&page->json, "place", string_of(&place));
	jd_buffer_deinit(&place);
}

static void print_events(struct page *page, struct page_recording *recording)
{
	const struct jd_profile *profile = recording->profile;
	const struct jd_profile_event *events = (const void *)profile->events.data;
	struct printer *json = &page->json;
	size_t count = profile->events.size / sizeof(*events);

	print_number(json, "eventCount", count);
	begin_list(json, "events");
	for (size_t i = 0; i < jd_min(count, MOST_EVENTS); i++) {
		begin_row(json);
		print_signed(json, "time", page_time(recording, events[i].time));
		print_text(json, "kind", jd_profile_string(profile, events[i].kind));
		print_string(json, "reason", profile, events[i].reason);
		if (events[i].frame != JD_NONE)
			print_place_of_event(page, recording,
					     jd_profile_frame(profile, events[i].frame));
		end_item(json);
	}
	end_list(json);
}

static void print_whole_totals(struct page *page, struct page_recording *recording,
			       const struct jd_totals *totals)
{
	struct printer *json = &page->json;

	begin_list(json, "wholeTotals");
	for (const struct jd_row *row = totals->rows; row < totals->rows + totals->count; row++) {
		print_element(json, page_function(page, recording, row->key.function));
		print_element(json, (int64_t)jd_min(row->self.weight, INT64_MAX));
		print_element(json, (int64_t)jd_min(row->total.weight, INT64_MAX));
	}
	end_list(json);
}

/* A function is hot by its self time, or by the time in its compilations, which has what was
 * inlined there. */
static void add_candidates(struct page *page, struct page_recording *recording,
			   const struct jd_totals *totals)
{
	const struct jd_profile *profile = recording->profile;
	const struct jd_profile_compilation *compilations =
		(const void *)profile->compilations.data;
	struct page_candidate *all = xcalloc(profile->functions.count + 1, sizeof(*all));
	uint32_t count = 0;

	for (size_t i = 0; i < profile->compilations.size / sizeof(*compilations); i++)
		all[jd_profile_frame(profile, compilations[i].frame)->function].weight +=
			compilations[i].self.weight;
	for (const struct jd_row *row = totals->rows; row < totals->rows + totals->count; row++)
		all[row->key.function].weight =
			jd_max(all[row->key.function].weight, row->self.weight);
	for (uint32_t id = 0; id < profile->functions.count; id++) {
		if (all[id].weight && !jd_profile_function(profile, id)->key.module)
			all[count++] = (struct page_candidate){ all[id].weight, .function = id };
	}
	qsort(all, count, sizeof(*all), jd_compare_first_u64);
	for (uint32_t i = count - jd_min(count, MOST_CANDIDATES); i < count; i++) {
		all[i].id = page_function(page, recording, all[i].function);
		*PUSH(recording->candidates) = all[i];
	}
	free(all);
}

void page_begin_view(struct page *page)
{
	begin_row(&page->json);
	print_text(&page->json, "name", page->is_guest_view ? "guest" : "all");
	for (unsigned i = 0; i < page->count; i++) {
		struct page_recording *recording = &page->recordings[i];

		recording->ids = xcalloc(recording->profile->functions.count + 1, sizeof(uint32_t));
		must((recording->short_paths = jd_shorten_paths(recording->profile)));
	}
}

static void print_side(struct page *page, struct page_recording *recording)
{
	struct jd_totals totals;

	must(!jd_totals_init(&totals, recording->profile, JD_BY_FUNCTION));
	begin_row(&page->json);
	print_page_messages(&page->json, &recording->messages);
	print_stacks(page, recording);
	if (recording->samples.count < recording->profile->samples)
		print_whole_totals(page, recording, &totals);
	print_compilations(page, recording);
	print_events(page, recording);
	end_item(&page->json);
	add_candidates(page, recording, &totals);
	jd_totals_deinit(&totals);
}

void page_end_view(struct page *page)
{
	begin_list(&page->json, "sides");
	for (unsigned i = 0; i < page->count; i++) {
		print_side(page, &page->recordings[i]);
		free(page->recordings[i].ids);
		free(page->recordings[i].short_paths);
	}
	end_list(&page->json);
	end_item(&page->json);
}
