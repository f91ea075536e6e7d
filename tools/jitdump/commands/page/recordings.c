/* What holds for a recording in either view: its summary, its threads and its samples' times. */
#include "commands/page/page.h"
#include "commands/report/report.h"
#include "replay/collect.h"
#include "support/messages.h"

bool page_collect(struct page *page, const char *path, unsigned details, struct jd_profile *profile)
{
	struct page_recording *recording = &page->recordings[page->count++];
	struct query query = *page->query;

	*recording = (struct page_recording){ query.input.path = path, .profile = profile };
	message_copies = &recording->messages;

	bool good = collect_profile(&query, details | WITH_TIMELINE | WITH_COMPILATIONS, profile);

	message_copies = NULL;
	return good;
}

/* A page gets passed around, so it names only the end of a path. */
void print_page_messages(struct printer *json, struct jd_buffer *messages)
{
	struct jd_buffer text = { 0 };

	for (const char *word = string_of(messages); *word;) {
		const char *end = word + strcspn(word, " \n"),
			   *start = *word == '/' ? (const char *)memrchr(word, '/', end - word) + 1
						 : word;

		jd_put_text(&text, start > word ? "…/" : "");
		word = end + (*end != '\0');
		jd_put(&text, start, word - start);
	}
	print_text(json, "messages", string_of(&text));
	jd_buffer_deinit(&text);
	jd_buffer_reset(messages);
}

static void print_hint_lines(struct printer *json, const struct jd_profile *profile)
{
	struct report_view view = { .hints_name_no_options = true };
	char *lines = NULL;
	size_t size = 0;

	must((view.out = open_memstream(&lines, &size)));
	print_hints(profile, &view);
	must(!fclose(view.out));
	print_text(json, "hints", lines);
	free(lines);
}

static void print_band(struct page *page, enum jd_role role, const char *tier, uint64_t weight)
{
	begin_row(&page->json);
	print_text(&page->json, "name", tier ? tier : activity_names[role]);
	print_boolean(&page->json, "isGuest", tier);
	print_number(&page->json, "weight", weight);
	end_item(&page->json);
}

/* The guest's tiers come first, and then every role. */
static uint32_t band_of(const struct page_recording *recording, const struct activities *activities,
			const struct page_sample *sample)
{
	struct jd_group_key group = { sample->thread, original_of(recording, sample)->stack };
	const char *tier;
	enum jd_role role = activity_and_tier(recording->profile, group, &tier);
	uint32_t band = 0;

	while (band < activities->tiers.count &&
	       (!tier || strcmp(activities->tiers.items[band].tier, tier) != 0))
		band++;
	for (enum jd_role other = 0; !tier && other < role; other++)
		band += activity_names[other] && other != JD_ROLE_GUEST;
	return band;
}

static void print_bands(struct page *page, const struct page_recording *recording)
{
	struct activities activities = count_activities(recording->profile);
	struct printer *json = &page->json;

	print_boolean(json, "prefersGuest", activities.wants_guest_view);
	begin_list(json, "bands");
	FOR_EACH(tier, activities.tiers)
		print_band(page, JD_ROLE_GUEST, tier->tier, tier->weight);
	for (enum jd_role role = 0; role < JD_ROLE_COUNT; role++) {
		if (activity_names[role] && role != JD_ROLE_GUEST)
			print_band(page, role, NULL, activities.weights[role]);
	}
	end_list(json);
	begin_list(json, "band");
	FOR_EACH(sample, recording->samples)
		print_element(json, band_of(recording, &activities, sample));
	end_list(json);
	free(activities.tiers.items);
}

static void print_threads(struct printer *json, const struct jd_profile *profile)
{
	begin_list(json, "threads");
	for (uint32_t id = 0; id < profile->threads.count; id++) {
		const struct jd_profile_thread *thread = jd_profile_thread(profile, id);

		begin_row(json);
		print_number(json, "pid", thread->key.pid);
		print_number(json, "tid", thread->key.tid);
		print_text(json, "name", jd_profile_string(profile, thread->name));
		print_text(json, "process", jd_profile_string(profile, thread->process_name));
		print_number(json, "weight", thread->amount.weight);
		end_item(json);
	}
	end_list(json);
}

static void print_samples(struct printer *json, const struct page_recording *recording)
{
	int64_t previous = 0;

	begin_list(json, "timeStep");
	FOR_EACH(sample, recording->samples) {
		print_element(json, page_time(recording, sample->time) - previous);
		previous = page_time(recording, sample->time);
	}
	end_list(json);
	begin_list(json, "thread");
	FOR_EACH(sample, recording->samples)
		print_element(json, sample->thread);
	end_list(json);
	begin_list(json, "weight");
	FOR_EACH(sample, recording->samples)
		print_element(json, (int64_t)jd_min(sample->amount.weight, INT64_MAX));
	end_list(json);
	begin_list(json, "count");
	FOR_EACH(sample, recording->samples)
		print_element(json, (int64_t)sample->amount.samples);
	end_list(json);
	begin_list(json, "isWait");
	FOR_EACH(sample, recording->samples)
		print_element(json, sample->amount.samples == 1 &&
					    original_of(recording, sample)->number == JD_NONE);
	end_list(json);
}

static void print_recording(struct page *page, struct page_recording *recording)
{
	const struct jd_profile *profile = recording->profile;
	struct printer *json = &page->json;

	begin_row(json);
	print_text(json, "name", lbasename(recording->path));
	print_text(json, "title", jd_profile_string(profile, profile->title));
	print_text(json, "event", jd_profile_string(profile, profile->event));
	print_text(json, "unit",
		   profile->is_wall_time     ? "wall"
		   : profile->weight_is_time ? "cpu"
					     : "events");
	print_boolean(json, "hasTimes", !profile->lacks_times);
	print_number(json, "samples", profile->samples);
	print_number(json, "lostSamples", profile->lost_samples);
	print_page_messages(json, &recording->messages);
	print_hint_lines(json, profile);
	print_threads(json, profile);
	print_bands(page, recording);
	print_samples(json, recording);
	end_item(json);
}

void page_add_recordings(struct page *page)
{
	begin_row(&page->json);
	begin_list(&page->json, "recordings");
	for (unsigned i = 0; i < page->count; i++) {
		choose_page_samples(&page->recordings[i]);
		print_recording(page, &page->recordings[i]);
	}
	end_list(&page->json);
	begin_list(&page->json, "views");
}
