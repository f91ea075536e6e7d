#include "commands/annotate/hits.h"

#include "replay/stack.h"

static bool add_sample(void *context, const struct sample *sample, struct process *process,
		       const struct location *location)
{
	struct hits *hits = context;
	struct frame frame = { sample->address, .location = *location };
	uint64_t weight = sample->period;

	(void)process;
	hits->weight += weight;
	if (location->place == PLACE_NATIVE) {
		struct jd_site site = site_of(&hits->machine, &frame);

		set_get(&hits->in_files, &site);
	}
	if (!location->blob)
		return true;

	struct hit key = { .blob = location->blob, .offset = offset_in_blob(&frame) };
	struct hit *hit = set_get(&hits->in_blobs, &key);

	if (!hit->samples++)
		hit->order = hits->in_blobs.count;
	hit->weight += weight;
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

	struct sampled_code code = { earliest->blob, blobs.count, first, hit };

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

bool collect_hits(const struct query *query, struct hits *hits)
{
	struct selected selected;

	*hits = (struct hits){
		.in_blobs = { .key_size = offsetof(struct hit, weight),
			      .item_size = sizeof(struct hit) },
		.in_files = JD_SET(struct jd_site, struct jd_site),
	};

	bool good = run_query(query, &hits->machine,
			      &(struct sink){ .sample = add_sample, .context = hits }, &selected);

	event_choice_deinit(&selected.event);
	group_hits(hits);
	return good;
}

void hits_deinit(struct hits *hits)
{
	machine_close(&hits->machine);
	jd_set_deinit(&hits->in_blobs);
	jd_set_deinit(&hits->in_files);
	free(hits->sorted.items);
	free(hits->codes.items);
}
