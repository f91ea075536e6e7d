#include "readers/dumps/index.h"

#include "base/text.h"
#include "format/symbol.h"
#include "runtimes/naming.h"
#include "support/messages.h"

/* Room for a tier and a file besides the longest name. */
#define MAX_SYMBOL (2 * JD_MAX_SYMBOL_NAME)
#define MAX_LOADS (1u << 30)
/* ": " after a tier, and " (" after a name. */
#define SEPARATOR_LENGTH 2
#define PARTS 3

struct source *source_create(const char *path)
{
	struct source *source = xcalloc(1, sizeof(*source));

	source->path = xstrdup(path);
	source->index = xcalloc(1, sizeof(*source->index));
	source->index->blobs = JD_SET(uint32_t, struct cached_blob);
	source->index->logged_loads = JD_SET(uint32_t, struct logged_load);
	source->index->objects = JD_SET(uint64_t, struct indexed_object);
	source->index->origins = JD_SET(uint32_t, struct origin);
	source->index->texts = JD_SET(const char *, struct original_text);
	return source;
}

void source_close(struct source *source)
{
	if (!source)
		return;

	struct source_index *index = source->index;

	for (uint32_t i = 0; i < index->blobs.count; i++) {
		struct blob *blob = ((struct cached_blob *)jd_set_item(&index->blobs, i))->blob;

		free(blob->code);
		free((void *)blob->bytes.data);
		free((void *)blob->eh_frame.data);
		free(blob);
	}
	FOR_EACH(log, index->v8_logs) {
		v8_log_deinit(*log);
		free(*log);
	}
	close_source_maps(source);
	close_objects(source);
	jd_set_deinit(&index->origins);
	free(index->v8_logs.items);
	free(index->handles.items);
	free(index->interpreters.items);
	jd_set_deinit(&index->logged_loads);
	jd_set_deinit(&index->texts);
	jd_set_deinit(&index->blobs);
	jd_set_deinit(&index->scripts);
	jd_strings_deinit(&index->strings);
	jd_buffer_deinit(&index->names);
	free(index->loads.items);
	free(index);
	free(source->events.items);
	free(source->notes.items);
	jd_buffer_deinit(&source->note_bytes);
	close_blob_reader(source);
	free(source->path);
	free(source);
}

static void count_repair(void *context, enum repair repair, uint64_t offset)
{
	struct source *source = context;

	if (!source->repairs[repair]++)
		verbose("%s: offset %llu: the first of its %s", source->path,
			(unsigned long long)offset, repair_description(repair));
}

struct fault_listener repair_counter(struct source *source)
{
	return (struct fault_listener){ count_repair, source };
}

void warn_if_unreadable(const struct source *source, const struct file_window *file)
{
	if (file->error)
		warning("%s: offset %llu: %s; code listed after that stays unnamed", source->path,
			(unsigned long long)file->size, strerror(file->error));
}

bool accept_range(struct source *source, uint64_t address, uint64_t size)
{
	if (address + size > address)
		return true;
	source->repairs[REPAIR_EMPTY_CODE]++;
	return false;
}

static void put_symbol(struct jd_buffer *out, const char *symbol, size_t length)
{
	if (length)
		jd_put_printable(out, symbol, length, MAX_SYMBOL);
	else
		jd_put_text(out, JD_ANONYMOUS_NAME);
	jd_put_u8(out, 0);
	must(!out->failed);
}

struct indexed_load *index_add_load(struct source *source, struct code_event event,
				    const char *symbol, size_t length)
{
	struct source_index *index = source->index;
	struct indexed_load *load = PUSH(index->loads);

	must(source->load_count < MAX_LOADS);
	*load = (struct indexed_load){ .symbol = index->names.size,
				       .size = jd_min(event.size, UINT32_MAX) };
	put_symbol(&index->names, symbol, length);
	event.kind = CODE_LOAD;
	event.load = source->load_count++;
	*PUSH(source->events) = event;
	return load;
}

const char *source_symbol(const struct source *source, uint32_t load)
{
	return (const char *)source->index->names.data + source->index->loads.items[load].symbol;
}

bool index_has_symbol(const struct source *source, uint32_t load, const char *symbol, size_t length)
{
	struct jd_buffer printable = { 0 };

	put_symbol(&printable, symbol, length);

	bool is_equal = !strcmp((const char *)printable.data, source_symbol(source, load));

	jd_buffer_deinit(&printable);
	return is_equal;
}

/*
 * A function's tier, name and file are nearly always in its symbol, in that order. So each is kept
 * as twice its length, plus one if it is not in the symbol and its bytes follow.
 */
void index_set_function(struct source *source, uint32_t load, const struct jd_function *function)
{
	struct jd_buffer *names = &source->index->names;
	struct indexed_load *indexed = &source->index->loads.items[load];
	const char *parts[] = { function->tier, function->name, function->file };
	size_t length = strlen(source_symbol(source, load)), position = 0;

	if (indexed->symbol + length + 1 != names->size) {
		char *copy = jd_buffer_extend(names, length + 1);

		must(copy);
		memcpy(copy, source_symbol(source, load), length + 1);
		indexed->symbol = names->size - length - 1;
	}
	for (size_t i = 0; i < JD_COUNT(parts); i++) {
		size_t size = strlen(parts[i]);
		bool is_apart = position + size > length ||
				memcmp(source_symbol(source, load) + position, parts[i], size) != 0;

		jd_put_uleb(names, size << 1 | is_apart);
		if (is_apart)
			jd_put(names, parts[i], size);
		position += size ? size + SEPARATOR_LENGTH : 0;
	}
	jd_put_uleb(names, function->line);
	jd_put_uleb(names, function->column);
	must(!names->failed);
	indexed->has_function = true;
}

/* The tier, the name and the file, as index_set_function() stored them. */
static void read_parts(struct jd_cursor *in, const char *symbol, struct text parts[PARTS])
{
	struct jd_cursor rest = jd_cursor_over(jd_span_of(symbol));

	for (size_t i = 0; i < PARTS; i++) {
		uint64_t number = jd_get_uleb(in), size = number >> 1;
		bool is_apart = number & 1;
		struct jd_cursor in_symbol = rest;
		struct jd_span part = jd_get_span(is_apart ? in : &in_symbol, size);

		parts[i] = (struct text){ (const char *)part.data,
					  (const char *)part.data + part.size };
		jd_skip(&rest, size ? size + SEPARATOR_LENGTH : 0);
	}
}

void decode_function(struct jd_cursor *in, const char *symbol, struct jd_function *function,
		     struct jd_buffer *storage)
{
	struct text parts[PARTS];

	read_parts(in, symbol, parts);
	store_function(parts[0], parts[1], parts[2], function, storage);
	function->line = jd_get_uleb(in);
	function->column = jd_get_uleb(in);
}

static struct jd_cursor after_symbol(const struct source *source, uint32_t load)
{
	struct jd_cursor in = jd_cursor_over(jd_buffer_span(&source->index->names));

	jd_skip(&in,
		source->index->loads.items[load].symbol + strlen(source_symbol(source, load)) + 1);
	return in;
}

struct jd_span index_names(const struct source *source, uint32_t load)
{
	const struct indexed_load *indexed = &source->index->loads.items[load];
	struct jd_cursor in = after_symbol(source, load);

	if (indexed->has_function) {
		read_parts(&in, source_symbol(source, load), (struct text[PARTS]){ 0 });
		jd_get_uleb(&in); /* the line */
		jd_get_uleb(&in); /* the column */
	}
	return (struct jd_span){ in.data + indexed->symbol, in.offset - indexed->symbol };
}

const struct blob *blob_if_read(const struct source *source, uint32_t load)
{
	uint32_t id = jd_set_find(&source->index->blobs, &load);

	return id == JD_NONE ? NULL
			     : ((struct cached_blob *)jd_set_item(&source->index->blobs, id))->blob;
}

void source_function(const struct source *source, uint32_t load, struct jd_function *function,
		     struct jd_buffer *storage)
{
	struct jd_cursor in = after_symbol(source, load);
	const struct blob *blob = blob_if_read(source, load);

	/* An object's DWARF gives a function its place only when the blob is read. */
	if (blob && blob->code)
		*function = blob->code->function;
	else if (source->index->loads.items[load].has_function)
		decode_function(&in, source_symbol(source, load), function, storage);
	else
		split_symbol(source_symbol(source, load), function, storage);
}

struct jd_function lasting_function(struct source *source, uint32_t load)
{
	struct jd_strings *strings = &source->index->strings;
	struct jd_buffer storage = { 0 };
	struct jd_function function;

	source_function(source, load, &function, &storage);
	function.name = intern(strings, function.name);
	function.tier = intern(strings, function.tier);
	function.file = intern(strings, function.file);
	jd_buffer_deinit(&storage);
	return function;
}
