/* A dump's interpreters, handles, events and patches, and the origins of its blobs. */
#include "readers/dumps/index.h"

void add_note(struct source *source, uint64_t time, enum jd_section tag, struct jd_span payload)
{
	*PUSH(source->notes) =
		(struct note){ time, source->note_bytes.size, payload.size, tag, .id = JD_NONE };
	jd_put(&source->note_bytes, payload.data, payload.size);
	must(!source->note_bytes.failed);
}

/* Like an event's and a patch's, its payload begins with the address that it is about. */
void add_origin(struct source *source, uint64_t time, uint64_t address, struct jd_span section)
{
	uint8_t bytes[3 * JD_MAX_VARINT], *end = jd_encode_uleb(bytes, address);

	end = mempcpy(end, section.data, jd_min(section.size, 2 * JD_MAX_VARINT));
	add_note(source, time, JD_SECTION_ORIGIN, (struct jd_span){ bytes, end - bytes });
}

static bool is_about_code(const struct note *note)
{
	return note->tag == JD_SECTION_EVENT || note->tag == JD_SECTION_PATCH ||
	       note->tag == JD_SECTION_ORIGIN;
}

static int compare_notes(const void *first, const void *second)
{
	const struct note *a = first, *b = second;

	return a->time != b->time ? jd_compare(a->time, b->time)
				  : jd_compare(a->position, b->position);
}

static void place_note(struct source *source, const struct jd_range_map *live, struct note *note)
{
	struct jd_cursor in = jd_cursor_over(note_payload(source, note));
	uint64_t address = jd_get_uleb(&in);
	const struct jd_range *range = address ? jd_range_map_find(live, address) : NULL;
	const struct code_event *placement = range ? range->value : NULL;

	if (!placement)
		return;
	note->id = placement->load;
	note->offset = address - placement->address;
	/* Reading the blob now also keeps it for an injected recording. */
	if (note->tag == JD_SECTION_EVENT)
		source_blob(source, note->id);
	if (note->tag != JD_SECTION_ORIGIN)
		return;
	range = jd_range_map_find(live, jd_get_uleb(&in));

	uint32_t whole = range ? ((const struct code_event *)range->value)->load : note->id;

	whole = source_origin(source, whole).main_part;
	*(struct origin *)set_get(&source->index->origins, &note->id) =
		(struct origin){ note->id, whole, jd_get_uleb(&in) };
}

void finish_notes(struct source *source)
{
	struct jd_range_map live = { 0 };
	size_t next = 0;

	if (source->notes.count)
		qsort(source->notes.items, source->notes.count, sizeof(struct note), compare_notes);
	FOR_EACH(note, source->notes) {
		if (!is_about_code(note))
			continue;
		for (; next < source->events.count && source->events.items[next].time <= note->time;
		     next++)
			live_code_apply(&live, source, &source->events.items[next]);
		place_note(source, &live, note);
	}
	jd_range_map_clear(&live);
}

struct origin source_origin(const struct source *source, uint32_t load)
{
	uint32_t id = jd_set_find(&source->index->origins, &load);

	return id == JD_NONE ? (struct origin){ load, load, 0 }
			     : *(struct origin *)jd_set_item(&source->index->origins, id);
}

void apply_patches(const struct blob *blob, uint64_t until, uint8_t *code, bool *is_patched)
{
	FOR_EACH(note, blob->source->notes) {
		struct jd_cursor in = jd_cursor_over(note_payload(blob->source, note));

		if (note->tag != JD_SECTION_PATCH || note->id != blob->load || note->time > until ||
		    note->offset >= blob->bytes.size)
			continue;
		jd_get_uleb(&in); /* the address */

		size_t size = jd_min(jd_cursor_left(&in), blob->bytes.size - note->offset);

		jd_get(&in, code + note->offset, size);
		memset(is_patched + note->offset, true, size);
	}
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

/* Notes about code, as bytes, a time and a tag, up to one with no bytes; then paths, each with its
 * text. */
void store_extras(const struct source *source, struct jd_buffer *out)
{
	FOR_EACH(note, source->notes) {
		if (!is_about_code(note) ||
		    (note->tag == JD_SECTION_PATCH && !blob_if_read(source, note->id)))
			continue;
		jd_put_uleb(out, note->size);
		jd_put(out, note_payload(source, note).data, note->size);
		jd_put_uleb(out, note->time);
		jd_put_uleb(out, note->tag);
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

	for (struct jd_span payload; (payload = jd_get_span(in, jd_get_uleb(in))).size;) {
		uint64_t time = jd_get_uleb(in);

		add_note(source, time, jd_min(jd_get_uleb(in), JD_SECTION_COUNT), payload);
	}
	while (jd_cursor_left(in)) {
		const char *path = intern(&index->strings, jd_get_string(in));

		((struct original_text *)set_get(&index->texts, &path))->text =
			intern(&index->strings, jd_get_string(in));
	}
	finish_notes(source);
}
