/* A dump's interpreters, handles and events. */
#include "readers/dumps/index.h"

void add_note(struct source *source, uint64_t time, enum jd_section tag, struct jd_span payload)
{
	*PUSH(source->notes) =
		(struct note){ time, source->note_bytes.size, payload.size, tag, .id = JD_NONE };
	jd_put(&source->note_bytes, payload.data, payload.size);
	must(!source->note_bytes.failed);
}

static int compare_notes(const void *first, const void *second)
{
	const struct note *a = first, *b = second;

	return a->time != b->time ? jd_compare(a->time, b->time)
				  : jd_compare(a->position, b->position);
}

/* Reading the blob now also keeps it for an injected recording. */
void finish_notes(struct source *source)
{
	struct jd_range_map live = { 0 };
	size_t next = 0;

	if (source->notes.count)
		qsort(source->notes.items, source->notes.count, sizeof(struct note), compare_notes);
	FOR_EACH(note, source->notes) {
		struct jd_event event;

		if (note->tag != JD_SECTION_EVENT ||
		    !jd_read_event(note_payload(source, note), &event) || !event.pc)
			continue;
		for (; next < source->events.count && source->events.items[next].time <= note->time;
		     next++)
			live_code_apply(&live, source, &source->events.items[next]);

		const struct jd_range *range = jd_range_map_find(&live, event.pc);
		const struct code_event *placement = range ? range->value : NULL;

		if (!placement)
			continue;
		note->id = placement->load;
		note->offset = event.pc - placement->address;
		source_blob(source, note->id);
	}
	jd_range_map_clear(&live);
}

void source_complete(struct source *source)
{
	map_functions(source);
	read_v8_logs(source);
	finish_notes(source);
}

static int compare_keys(const void *first, const void *second)
{
	const struct note_key *a = first, *b = second;

	return a->key != b->key ? jd_compare(a->key, b->key) : jd_compare(a->note, b->note);
}

static void learn_notes(struct source *source)
{
	struct source_index *index = source->index;

	index->knows_notes = true;
	for (uint32_t i = 0; i < source->notes.count; i++) {
		const struct note *note = &source->notes.items[i];
		struct jd_handle handle;

		if (note->tag == JD_SECTION_INTERPRETER)
			*PUSH(index->interpreters) = i;
		else if (note->tag == JD_SECTION_HANDLE &&
			 jd_read_handle(note_payload(source, note), &handle))
			*PUSH(index->handles) = (struct note_key){ handle.handle, i };
	}
	if (index->handles.count)
		qsort(index->handles.items, index->handles.count, sizeof(struct note_key),
		      compare_keys);
}

bool find_interpreter(struct source *source, uint64_t address, uint64_t time,
		      struct jd_interpreter *found)
{
	bool is_known = false;

	if (!source->index->knows_notes)
		learn_notes(source);
	FOR_EACH(id, source->index->interpreters) {
		const struct note *note = &source->notes.items[*id];
		struct jd_interpreter interpreter;

		if (is_known && note->time > time)
			break;
		if (jd_read_interpreter(note_payload(source, note), &interpreter) &&
		    address - interpreter.address < interpreter.size) {
			*found = interpreter;
			is_known = true;
		}
	}
	return is_known && found->handle_offset;
}

struct note *find_handle(struct source *source, uint64_t handle, uint64_t time)
{
	const struct source_index *index = source->index;
	struct note *found = NULL;

	if (!index->knows_notes)
		learn_notes(source);
	for (size_t end = jd_count_up_to(index->handles.items, index->handles.count,
					 sizeof(struct note_key), handle);
	     end && index->handles.items[end - 1].key == handle && !(found && found->time <= time);
	     end--)
		found = &source->notes.items[index->handles.items[end - 1].note];
	return found;
}

const char *source_text_of(const struct source *source, const char *path)
{
	for (uint32_t id = 0; id < source->index->texts.count; id++) {
		const struct original_text *original = jd_set_item(&source->index->texts, id);

		if (!strcmp(original->path, path))
			return original->text;
	}
	return NULL;
}

/* Events, as a time and bytes, up to one with no bytes; then paths, each with its text. */
void store_extras(const struct source *source, struct jd_buffer *out)
{
	FOR_EACH(note, source->notes) {
		if (note->tag != JD_SECTION_EVENT)
			continue;
		jd_put_uleb(out, note->size);
		jd_put(out, note_payload(source, note).data, note->size);
		jd_put_uleb(out, note->time);
	}
	jd_put_uleb(out, 0);
	for (uint32_t id = 0; id < source->index->texts.count; id++) {
		const struct original_text *original = jd_set_item(&source->index->texts, id);

		if (!original->is_needed)
			continue;
		jd_put_string(out, original->path);
		jd_put_string(out, original->text);
	}
}

void restore_extras(struct source *source, struct jd_cursor *in)
{
	struct source_index *index = source->index;

	for (struct jd_span payload; (payload = jd_get_span(in, jd_get_uleb(in))).size;)
		add_note(source, jd_get_uleb(in), JD_SECTION_EVENT, payload);
	while (jd_cursor_left(in)) {
		const char *path = intern(&index->strings, jd_get_string(in));

		((struct original_text *)set_get(&index->texts, &path))->text =
			intern(&index->strings, jd_get_string(in));
	}
	finish_notes(source);
}
