#include "commands/annotate/hits.h"

#include "replay/stack.h"

#define MOST_UNSAMPLED 1000

static bool add_sample(void *context, const struct sample *sample, struct process *process,
		       const struct location *location)
{
	struct hits *hits = context;
	struct frame frame = { sample->address, .location = *location };
	uint64_t weight = sample->period;

	hits->weight += weight;
	if (hits->lists_samples)
		*PUSH(hits->of_sample) = 0;
	if (location->place == PLACE_NATIVE) {
		struct jd_site site = site_of(&hits->machine, &frame);

		set_get(&hits->in_files, &site);
	}
	if (!location->blob)
		return true;

	struct hit key = { .blob = location->blob, .offset = offset_in_blob(&frame) };

	if (!hits->as_sampled)
		key.offset = correct_skid(&hits->skid, &hits->machine.recording, sample, key.blob,
					  key.offset);

	struct hit *hit = set_get(&hits->in_blobs, &key);

	hit->process = process;
	hit->time = sample->event->time;

	if (!hit->samples++)
		hit->order = hits->in_blobs.count;
	hit->weight += weight;
	if (hits->lists_samples)
		hits->of_sample.items[hits->of_sample.count - 1] = hit->order;
	return true;
}

static int compare_spans(struct jd_span a, struct jd_span b)
{
	return a.size == b.size && a.size ? memcmp(a.data, b.data, a.size)
					  : jd_compare(a.size, b.size);
}

static int compare_tables(const struct jd_code *a, const struct jd_code *b)
{
	struct jd_buffer first = { 0 }, second = { 0 };

	jd_put_code(&first, a);
	jd_put_code(&second, b);
	must(!first.failed && !second.failed);

	int order = compare_spans(jd_buffer_span(&first), jd_buffer_span(&second));

	jd_buffer_deinit(&first);
	jd_buffer_deinit(&second);
	return order;
}

static int compare_contents(const struct blob *a, const struct blob *b)
{
	if (a == b)
		return 0;

	int order = jd_compare(a->code->size, b->code->size);

	order = order ? order : strcmp(a->symbol, b->symbol);
	order = order ? order : compare_spans(a->bytes, b->bytes);
	return order ? order : compare_tables(a->code, b->code);
}

static int by_content_and_offset(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;
	int order = compare_contents(a->blob, b->blob);

	return order ? order : jd_compare(a->offset, b->offset);
}

static struct sampled_code gather_code(const struct hit *first, const struct hit *limit)
{
	struct jd_set blobs = JD_SET(uintptr_t, uintptr_t);
	const struct hit *hit = first, *earliest = first;

	for (; hit < limit && !compare_contents(hit->blob, first->blob); hit++) {
		set_get(&blobs, &(uintptr_t){ (uintptr_t)hit->blob });
		if (hit->order < earliest->order)
			earliest = hit;
	}

	struct sampled_code code = {
		earliest->blob, blobs.count, first, hit, earliest->process, 0
	};

	for (hit = first; hit < code.hits_end; hit++) {
		if (hit->blob == code.blob && hit->time >= code.time) {
			code.time = hit->time;
			code.process = hit->process;
		}
	}

	jd_set_deinit(&blobs);
	return code;
}

static void group_hits(struct hits *hits)
{
	for (uint32_t id = 0; id < hits->in_blobs.count; id++)
		*PUSH(hits->sorted) = *(struct hit *)jd_set_item(&hits->in_blobs, id);
	if (!hits->sorted.count)
		return;
	qsort(hits->sorted.items, hits->sorted.count, sizeof(struct hit), by_content_and_offset);
	for (const struct hit *hit = hits->sorted.items, *end = hit + hits->sorted.count;
	     hit < end;) {
		struct sampled_code code = gather_code(hit, end);

		*PUSH(hits->codes) = code;
		hit = code.hits_end;
	}
}

bool collect_hits(const struct query *query, bool lists_samples, struct hits *hits)
{
	struct selected selected;

	*hits = (struct hits){
		.in_blobs = { .key_size = offsetof(struct hit, weight),
			      .item_size = sizeof(struct hit) },
		.in_files = JD_SET(struct jd_site, struct jd_site),
		.as_sampled = query->as_sampled,
		.lists_samples = lists_samples,
	};

	bool good = run_query(query, &hits->machine,
			      &(struct sink){ .sample = add_sample, .context = hits }, &selected);

	event_choice_deinit(&selected.event);
	group_hits(hits);
	return good;
}

static void search_dump(struct hits *hits, struct process *process, struct source *source,
			const char *text)
{
	static const struct hit none;
	struct jd_buffer storage = { 0 };
	struct jd_function function;

	for (size_t i = source->events.count; i-- && hits->unsampled.count < MOST_UNSAMPLED;) {
		const struct code_event *event = &source->events.items[i];

		if (event->kind != CODE_LOAD)
			continue;
		source_function(source, event->load, &function, &storage);
		if (strstr(function.name, text) || strstr(source_symbol(source, event->load), text))
			*PUSH(hits->unsampled) =
				(struct sampled_code){ source_blob(source, event->load),
						       1,
						       &none,
						       &none,
						       process,
						       event->time };
	}
	jd_buffer_deinit(&storage);
}

void find_unsampled(struct hits *hits, const char *text)
{
	FOR_EACH(process, hits->machine.processes) {
		FOR_EACH(view, (*process)->code.views) {
			if (view->holder == *process)
				search_dump(hits, *process, view->dump->source, text);
		}
	}
}

void hits_deinit(struct hits *hits)
{
	skid_deinit(&hits->skid);
	free(hits->unsampled.items);
	machine_close(&hits->machine);
	jd_set_deinit(&hits->in_blobs);
	jd_set_deinit(&hits->in_files);
	free(hits->sorted.items);
	free(hits->of_sample.items);
	free(hits->codes.items);
}
