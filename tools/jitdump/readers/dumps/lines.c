/* Turns another runtime's debug entries into a line table, repaired. */
#include "readers/dumps/index.h"
#include "runtimes/naming.h"

/* What survives of an overwritten file name. */
struct remnant {
	uint64_t length, tail_hash;
};

struct script {
	struct remnant remnant;
	uint32_t load; /* one whose symbol names it */
	bool is_known, is_ambiguous;
};

struct table_builder {
	struct source *source;
	struct jd_code *code;
	const char *script; /* the function's, before any source map */
	bool has_overwritten_files, restored_a_file;
};

/* FNV-1a. */
static struct remnant remnant_of(struct jd_span file)
{
	struct remnant remnant = { file.size, UINT64_C(0xcbf29ce484222325) };

	for (size_t i = OVERWRITTEN_BYTES; i < file.size; i++)
		remnant.tail_hash = (remnant.tail_hash ^ file.data[i]) * UINT64_C(0x100000001b3);
	return remnant;
}

static void gather_scripts(struct source *source)
{
	struct jd_buffer storage = { 0 }, known_storage = { 0 };
	struct jd_function function, known;

	source->index->scripts = JD_SET(struct remnant, struct script);
	for (uint32_t load = 0; load < source->load_count; load++) {
		split_symbol(source_symbol(source, load), &function, &storage);

		struct remnant remnant = remnant_of(jd_span_of(function.file));
		struct script *script = set_get(&source->index->scripts, &remnant);

		if (!script->is_known)
			*script = (struct script){ remnant, load, .is_known = true };
		split_symbol(source_symbol(source, script->load), &known, &known_storage);
		script->is_ambiguous |= strcmp(known.file, function.file) != 0;
	}
	jd_buffer_deinit(&storage);
	jd_buffer_deinit(&known_storage);
}

/* The function's own script, else the only one in the dump that fits: inlined code has another. */
static const char *restore_file(struct table_builder *builder, struct jd_span file,
				struct jd_buffer *storage)
{
	struct remnant remnant = remnant_of(file), own = remnant_of(jd_span_of(builder->script));
	struct jd_set *scripts = &builder->source->index->scripts;
	struct jd_function function;

	if (remnant.length == own.length && remnant.tail_hash == own.tail_hash)
		return builder->script;
	if (!scripts->count)
		gather_scripts(builder->source);

	uint32_t id = jd_set_find(scripts, &remnant);
	const struct script *script = id == JD_NONE ? NULL : jd_set_item(scripts, id);

	if (!script || script->is_ambiguous)
		return "";
	split_symbol(source_symbol(builder->source, script->load), &function, storage);
	return function.file;
}

static const char *lasting_file(struct table_builder *builder, struct jd_span file)
{
	struct jd_buffer storage = { 0 };

	if (builder->has_overwritten_files && !is_intact_file_name(file)) {
		file = jd_span_of(restore_file(builder, file, &storage));
		builder->restored_a_file = true;
	}

	struct jd_strings *strings = &builder->source->index->strings;
	uint32_t id = must_id(jd_strings_add(strings, (const char *)file.data, file.size));

	jd_buffer_deinit(&storage);
	return jd_string(strings, id);
}

struct ordered_entry {
	int64_t offset;
	const struct debug_entry *entry;
};

static int compare_entries(const void *a, const void *b)
{
	const struct ordered_entry *first = a, *second = b;

	if (first->offset != second->offset)
		return first->offset < second->offset ? -1 : 1;
	return jd_compare((uintptr_t)first->entry, (uintptr_t)second->entry);
}

static struct ordered_entry *order_entries(struct source *source,
					   const struct debug_entries *entries, uint64_t base)
{
	struct ordered_entry *ordered = xcalloc(entries->all.count, sizeof(*ordered));
	bool is_sorted = true;

	for (size_t i = 0; i < entries->all.count; i++) {
		const struct debug_entry *entry = &entries->all.items[i];

		ordered[i] = (struct ordered_entry){ entry->address - base, entry };
		is_sorted &= !i || ordered[i - 1].offset <= ordered[i].offset;
	}
	if (!is_sorted) {
		source->repairs[REPAIR_LINE_ORDER]++;
		qsort(ordered, entries->all.count, sizeof(*ordered), compare_entries);
	}
	return ordered;
}

/* The last entry before the code holds at its start. One at its end only closes the table. */
static void add_rows(struct table_builder *builder, const struct debug_entries *entries,
		     uint64_t base, int64_t size)
{
	struct ordered_entry *ordered = order_entries(builder->source, entries, base);
	size_t count = entries->all.count;

	builder->source->repairs[REPAIR_LINE_OUTSIDE] +=
		ordered[0].offset < 0 || ordered[count - 1].offset > size;
	for (size_t i = 0; i < count && ordered[i].offset < size; i++) {
		const struct debug_entry *entry = ordered[i].entry;

		jd_code_add_line(builder->code,
				 (struct jd_code_line){
					 .offset = ordered[i].offset < 0 ? 0 : ordered[i].offset,
					 .line = entry->line,
					 .column = entry->column,
					 .file = lasting_file(builder, entry->file),
				 });
	}
	free(ordered);
}

struct jd_code *read_line_table(struct source *source, uint32_t id, struct dump_scanner *scanner,
				const struct jd_load_record *load, const struct dump_record *debug)
{
	struct table_builder builder = { .source = source };
	struct debug_entries entries = { 0 };

	if (!debug->debug.count)
		return NULL;

	struct jd_function function = lasting_function(source, id), generated;
	struct jd_buffer storage = { 0 };
	bool is_shifted = has_line_shift(source, scanner);

	split_symbol(source_symbol(source, id), &generated, &storage);
	builder.script = generated.file;
	if (read_entries(dump_record_body(scanner, debug), debug->debug.count, load, builder.script,
			 &entries)) {
		builder.code =
			jd_code_allocate(&function, load->size,
					 (struct jd_row_counts){ .lines = entries.all.count });
		must(builder.code);
		builder.has_overwritten_files = entries.has_overwritten_files;
		add_rows(&builder, &entries, load->address + (is_shifted ? LINE_SHIFT : 0),
			 load->size);
		source->repairs[REPAIR_LINE_SHIFT] += is_shifted;
		source->repairs[REPAIR_FILE_NAME] += builder.restored_a_file;
	} else {
		source->repairs[REPAIR_DAMAGED_TABLE]++;
	}
	free(entries.all.items);
	jd_buffer_deinit(&storage);
	return builder.code;
}
