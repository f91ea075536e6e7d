/* The ELF objects in a dump. Each is read when a sample first hits one of its functions. */
#include "readers/dumps/index.h"
#include "readers/native/jit_object.h"
#include "support/messages.h"

void index_object(struct source *source, struct jd_span section, uint64_t record_offset)
{
	struct jd_cursor in = jd_cursor_over(section);

	((struct indexed_object *)set_get(&source->index->objects, &(uint64_t){ jd_get_uleb(&in) }))
		->offset = record_offset;
}

static void read_object(struct source *source, struct dump_scanner *scanner,
			struct indexed_object *object)
{
	struct dump_record record;
	struct found_block found = { 0 };

	if (dump_record_at(scanner, object->offset, JD_RECORD_DEBUG, &record))
		find_block(dump_record_body(scanner, &record), record.debug.count, &found);

	struct jd_cursor in = jd_block_rows(&found.block, JD_SECTION_OBJECT);

	if (jd_get_uleb(&in) == object->id && jd_cursor_left(&in))
		object->opened = jit_object_open(jd_get_rest(&in));
	if (!object->opened)
		warning("%s: offset %llu: the DWARF of this object is damaged, so its functions have no lines",
			source->path, (unsigned long long)object->offset);
	object->offset = 0;
}

void add_lines_from_object(struct blob *blob, struct dump_scanner *scanner)
{
	struct jd_set *objects = &blob->source->index->objects;
	struct jd_block block;

	if (!objects->count || !blob->code || jd_block_open(blob->code->block, &block))
		return;

	struct jd_cursor in = jd_block_rows(&block, JD_SECTION_IN_OBJECT);
	uint32_t found = jd_set_find(objects, &(uint64_t){ jd_get_uleb(&in) });
	struct indexed_object *object =
		found == JD_NONE || in.failed ? NULL : jd_set_item(objects, found);

	if (object && object->offset)
		read_object(blob->source, scanner, object);

	struct jd_code *code =
		object && object->opened
			? jit_object_tables(object->opened, jd_get_uleb(&in), blob->code)
			: NULL;

	if (!code)
		return;
	free(blob->code);
	blob->code = code;
}

void close_objects(struct source *source)
{
	for (uint32_t id = 0; id < source->index->objects.count; id++)
		jit_object_close(((struct indexed_object *)jd_set_item(&source->index->objects, id))
					 ->opened);
	jd_set_deinit(&source->index->objects);
}
