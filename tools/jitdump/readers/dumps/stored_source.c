/*
 * A source in small: all its events and names, and the code and tables of only those blobs that
 * have been read. It is how an injected recording does without its dumps. docs/formats.md has
 * the layout.
 */
#include "readers/dumps/source.h"

#include "readers/dumps/index.h"

#define FLUSH_SIZE (64 * 1024)

static void flush(struct jd_buffer *bytes, size_t threshold, FILE *out)
{
	must(!bytes->failed);
	if (bytes->size < threshold)
		return;
	fwrite(bytes->data, 1, bytes->size, out);
	bytes->size = 0;
}

static void put_span(struct jd_buffer *bytes, struct jd_span span)
{
	jd_put_uleb(bytes, span.size);
	jd_put(bytes, span.data, span.size);
}

static void put_event(struct jd_buffer *bytes, const struct code_event *event,
		      const struct code_event *before)
{
	uint8_t *next = jd_buffer_reserve(bytes, 7 * JD_MAX_VARINT);

	must(next);
	next = jd_encode_uleb(next, (uint64_t)event->load << 2 | event->kind);
	next = jd_encode_sleb(next, (int64_t)(event->time - before->time));
	next = jd_encode_sleb(next, (int64_t)(event->address - before->address));
	next = jd_encode_uleb(next, event->size);
	next = jd_encode_sleb(next, (int64_t)event->pid - before->pid);
	if (event->kind == CODE_MOVE)
		next = jd_encode_uleb(next, event->from);
	bytes->size = next - bytes->data;
}

void store_source(const struct source *source, FILE *out)
{
	const struct source_index *index = source->index;
	const struct code_event *before = &(struct code_event){ 0 };
	struct jd_buffer bytes = { 0 }, block = { 0 };

	jd_put_string(&bytes, source->path);
	jd_put_uleb(&bytes, source->is_map);
	jd_put_uleb(&bytes, source->pid);
	jd_put_uleb(&bytes, source->elf_machine);
	jd_put_uleb(&bytes, source->load_count);
	for (uint32_t load = 0; load < source->load_count; load++) {
		struct jd_span names = index_names(source, load);

		jd_put_uleb(&bytes, (uint64_t)index->loads.items[load].size << 1 |
					    index->loads.items[load].has_function);
		jd_put(&bytes, names.data, names.size);
		flush(&bytes, FLUSH_SIZE, out);
	}
	jd_put_uleb(&bytes, source->events.count);
	FOR_EACH(event, source->events) {
		put_event(&bytes, event, before);
		before = event;
		flush(&bytes, FLUSH_SIZE, out);
	}
	jd_put_uleb(&bytes, index->blobs.count);
	for (uint32_t i = 0; i < index->blobs.count; i++) {
		const struct blob *blob =
			((struct cached_blob *)jd_set_item(&index->blobs, i))->blob;

		jd_put_uleb(&bytes, blob->load);
		block.size = 0;
		jd_put_code(&block, blob->code);
		must(!block.failed);
		put_span(&bytes, jd_buffer_span(&block));
		put_span(&bytes, blob->bytes);
		put_span(&bytes, blob->eh_frame);
		flush(&bytes, FLUSH_SIZE, out);
	}
	flush(&bytes, 1, out);
	jd_buffer_deinit(&bytes);
	jd_buffer_deinit(&block);
}

static void get_loads(struct jd_cursor *in, struct source *source)
{
	struct jd_buffer storage = { 0 };
	struct jd_function function;

	for (uint64_t count = jd_get_uleb(in); count && !in->failed; count--) {
		uint64_t number = jd_get_uleb(in);
		const char *symbol = jd_get_string(in);

		index_add_load(source, (struct code_event){ .size = number >> 1 }, symbol,
			       strlen(symbol));
		/* The events come in a list of their own. */
		source->events.count = 0;
		if (!(number & 1))
			continue;
		decode_function(in, symbol, &function, &storage);
		index_set_function(source, source->load_count - 1, &function);
	}
	jd_buffer_deinit(&storage);
}

static void get_events(struct jd_cursor *in, struct source *source)
{
	struct code_event event = { 0 };

	for (uint64_t count = jd_get_uleb(in); count && !in->failed; count--) {
		uint64_t number = jd_get_uleb(in);

		event.kind = number & 3;
		event.load = number >> 2;
		event.time += jd_get_sleb(in);
		event.address += jd_get_sleb(in);
		event.size = jd_get_uleb(in);
		event.pid += (uint32_t)jd_get_sleb(in);
		event.from = event.kind == CODE_MOVE ? jd_get_uleb(in) : 0;
		if ((event.kind != CODE_STOP && event.address + event.size <= event.address) ||
		    (event.kind <= CODE_MOVE && event.load >= source->load_count) ||
		    (source->is_map && event.kind != CODE_LOAD))
			jd_cursor_fail(in);
		*PUSH(source->events) = event;
	}
}

static void get_blobs(struct jd_cursor *in, struct source *source)
{
	for (uint64_t count = jd_get_uleb(in); count && !in->failed; count--) {
		uint64_t load = jd_get_uleb(in);
		struct jd_span block = jd_get_span(in, jd_get_uleb(in));
		struct jd_span bytes = jd_get_span(in, jd_get_uleb(in));
		struct jd_span eh_frame = jd_get_span(in, jd_get_uleb(in));

		if (load >= source->load_count ||
		    !restore_blob(source, load, block, bytes, eh_frame))
			jd_cursor_fail(in);
	}
}

struct source *restore_source(struct jd_cursor *in)
{
	struct source *source = source_create(jd_get_string(in));

	source->index->is_stored = true;
	source->is_map = jd_get_uleb(in);
	source->pid = jd_get_uleb(in);
	source->elf_machine = jd_get_uleb(in);
	get_loads(in, source);
	get_events(in, source);
	get_blobs(in, source);
	FOR_EACH(event, source->events) {
		if (!in->failed && event->kind == CODE_LOAD && blob_if_read(source, event->load))
			source_blob(source, event->load)->address = event->address;
	}
	if (!in->failed)
		return source;
	source_close(source);
	return NULL;
}
