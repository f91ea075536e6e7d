#include "emitter/builder.h"

#include "base/host.h"
#include "base/versioned.h"

#include <stdatomic.h>

/* Threads mostly get a slot of their own. Thread-local storage can abort in a dlopen()ed library.
 */
static struct {
	_Alignas(64) _Atomic(struct jitdump_builder *) builder;
} spares[8];

static _Atomic(struct jitdump_builder *) *spare_slot(void)
{
	return &spares[jd_thread_id() % JD_COUNT(spares)].builder;
}

struct jitdump_builder *jd_builder_create(void)
{
	struct jitdump_builder *builder = atomic_exchange(spare_slot(), NULL);

	return builder ? builder : calloc(1, sizeof(*builder));
}

static void reset_rows(struct jd_rows *rows)
{
	jd_buffer_reset(&rows->bytes);
	rows->count = rows->highest_offset = 0;
	rows->needs_sorting = false;
	rows->error = 0;
}

static void reset(struct jitdump_builder *b)
{
	if (b->strings.size)
		memset(b->recent_strings, 0, sizeof(b->recent_strings));
	b->last_file = b->data_end = 0;
	jd_buffer_reset(&b->data);
	reset_rows(&b->lines);
	reset_rows(&b->ops);
	reset_rows(&b->inlinees);
	reset_rows(&b->rules);
	jd_buffer_reset(&b->depths);
	jd_buffer_reset(&b->strings);
	jd_buffer_reset(&b->fde);
	jd_buffer_reset(&b->block);
}

JD_COLD static void release(struct jitdump_builder *b)
{
	struct jd_buffer *buffers[] = { &b->lines.bytes, &b->ops.bytes, &b->inlinees.bytes,
					&b->rules.bytes, &b->depths,    &b->strings,
					&b->fde,         &b->block,     &b->data };

	for (size_t i = 0; i < JD_COUNT(buffers); i++)
		jd_buffer_deinit(buffers[i]);
	free(b);
}

void jd_builder_destroy(struct jitdump_builder *builder)
{
	reset(builder);
	builder = atomic_exchange(spare_slot(), builder);
	if (builder)
		release(builder);
}

void jd_builder_release_spares(void)
{
	for (size_t i = 0; i < JD_COUNT(spares); i++) {
		struct jitdump_builder *builder = atomic_exchange(&spares[i].builder, NULL);

		if (builder)
			release(builder);
	}
}

static bool string_is(const struct jitdump_builder *b, uint32_t reference, const char *text)
{
	return reference && strcmp((const char *)b->strings.data + reference - 1, text) == 0;
}

/* A string that can't be kept spoils the table that wanted it. */
static uint32_t add_string(struct jitdump_builder *b, struct jd_rows *table, const char *text)
{
	if (!text)
		return 0;

	size_t length = strnlen(text, JD_MAX_STRING);
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + (uint8_t)text[i];

	uint32_t *recent = &b->recent_strings[hash % JD_COUNT(b->recent_strings)];

	if (string_is(b, *recent, text))
		return *recent;

	bool fits = b->strings.size + length < JD_MAX_STRING_POOL;
	char *copy = fits ? jd_buffer_extend(&b->strings, length + 1) : NULL;

	if (!copy) {
		table->error = fits ? -ENOMEM : -E2BIG;
		return 0;
	}
	memcpy(copy, text, length);
	copy[length] = '\0';
	return *recent = b->strings.size - length;
}

static uint32_t frame_file(const struct jitdump_builder *b, uint32_t frame)
{
	return frame ? ((const struct jd_inlinee_row *)b->inlinees.bytes.data)[frame - 1].file : 0;
}

static inline uint32_t add_file(struct jitdump_builder *b, uint32_t frame, const char *file)
{
	if (!file)
		return frame_file(b, frame);
	if (!string_is(b, b->last_file, file))
		b->last_file = add_string(b, &b->lines, file);
	return b->last_file;
}

void jitdump_op(struct jitdump_builder *b, uint32_t offset, uint32_t bytecode_offset,
		const char *text)
{
	struct jd_op_row *row = b ? jd_rows_add(&b->ops, sizeof(*row), offset) : NULL;

	if (row)
		*row = (struct jd_op_row){ offset, bytecode_offset, add_string(b, &b->ops, text) };
}

void jitdump_line(struct jitdump_builder *b, uint32_t offset, uint32_t frame, const char *file,
		  uint32_t line, uint32_t column)
{
	if (!b)
		return;
	if (frame > b->inlinees.count) {
		b->lines.error = -EINVAL;
		return;
	}

	struct jd_line_row *row = jd_rows_add(&b->lines, sizeof(*row), offset);

	if (row)
		*row = (struct jd_line_row){ offset, line, column, frame,
					     add_file(b, frame, file) };
}

JD_COLD void jitdump_data(struct jitdump_builder *b, uint32_t offset, uint32_t size)
{
	if (!b || !size)
		return;
	jd_put_uleb(&b->data, offset);
	jd_put_uleb(&b->data, size);
	b->data_end = jd_max(b->data_end, (uint64_t)offset + size);
}

static int add_inlinee(struct jitdump_builder *b, const struct jitdump_inlinee *given)
{
	struct jitdump_inlinee inlinee;

	if (!jd_load_versioned(given, sizeof(inlinee), &inlinee) ||
	    inlinee.parent > b->inlinees.count)
		return -EINVAL;

	uint16_t depth = inlinee.parent ? ((uint16_t *)b->depths.data)[inlinee.parent - 1] + 1 : 1;

	if (depth > JD_MAX_INLINE_DEPTH)
		return -E2BIG;
	jd_put(&b->depths, &depth, sizeof(depth));
	if (b->depths.failed)
		return -ENOMEM;

	struct jd_inlinee_row *row = jd_rows_add(&b->inlinees, sizeof(*row), 0);

	if (row)
		*row = (struct jd_inlinee_row){
			.name = add_string(b, &b->inlinees, inlinee.name),
			.file = add_file(b, inlinee.parent, inlinee.file),
			.line = inlinee.line,
			.parent = inlinee.parent,
			.call_file = add_string(b, &b->inlinees, inlinee.call_file),
			.call_line = inlinee.call_line,
			.call_column = inlinee.call_column,
			.owner = inlinee.owner,
		};
	return b->inlinees.error;
}

uint32_t jitdump_inline(struct jitdump_builder *b, const struct jitdump_inlinee *inlinee)
{
	if (!b || b->inlinees.error)
		return 0;
	b->inlinees.error = add_inlinee(b, inlinee);
	return b->inlinees.error ? 0 : b->inlinees.count;
}

static uint32_t offset_of(const struct jd_rows *rows, size_t row_size, size_t index)
{
	return *(const uint32_t *)(rows->bytes.data + index * row_size);
}

void jd_rows_sort(struct jd_rows *rows, size_t row_size)
{
	size_t sorted = 1;

	while (sorted < rows->count &&
	       offset_of(rows, row_size, sorted - 1) <= offset_of(rows, row_size, sorted))
		sorted++;
	if (sorted >= rows->count)
		return;

	uint64_t *keys = malloc(rows->count * (sizeof(*keys) + row_size));

	if (!keys) {
		rows->error = -ENOMEM;
		return;
	}

	uint8_t *copy = memcpy(keys + rows->count, rows->bytes.data, rows->bytes.size);

	for (size_t i = 0; i < rows->count; i++)
		keys[i] = (uint64_t)offset_of(rows, row_size, i) << 32 | i;
	qsort(keys, rows->count, sizeof(*keys), jd_compare_first_u64);
	for (size_t i = 0; i < rows->count; i++)
		memcpy(rows->bytes.data + i * row_size, copy + (uint32_t)keys[i] * row_size,
		       row_size);
	free(keys);
}

/* Leaves only the rows that cover some code, in order. */
static int finish_rows(struct jd_rows *rows, size_t row_size, uint32_t code_size)
{
	if (!rows->error && rows->highest_offset > code_size)
		rows->error = -EINVAL;
	if (rows->error || (!rows->needs_sorting && rows->highest_offset < code_size))
		return rows->error;
	jd_rows_sort(rows, row_size);

	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		uint32_t end = i + 1 < rows->count ? offset_of(rows, row_size, i + 1) : code_size;

		if (offset_of(rows, row_size, i) < end)
			memmove(rows->bytes.data + kept++ * row_size,
				rows->bytes.data + i * row_size, row_size);
	}
	rows->count = kept;
	return rows->error;
}

int jd_builder_put_tables(struct jitdump_builder *b, uint32_t code_size)
{
	struct jd_buffer *out = &b->block;
	/* Without its inline frames, a line table would put callees' lines in the caller. */
	int line_error = jd_first_error(
		b->inlinees.error, finish_rows(&b->lines, sizeof(struct jd_line_row), code_size));
	int op_error = finish_rows(&b->ops, sizeof(struct jd_op_row), code_size);

	jd_put_section(out, JD_SECTION_STRINGS, jd_buffer_span(&b->strings));
	if (!line_error) {
		jd_put_inlinees(out, (const void *)b->inlinees.bytes.data, b->inlinees.count);
		jd_put_lines(out, (const void *)b->lines.bytes.data, b->lines.count);
	}
	if (!op_error)
		jd_put_ops(out, (const void *)b->ops.bytes.data, b->ops.count);

	if (b->data.failed || b->data_end > code_size)
		op_error = jd_first_error(op_error, b->data.failed ? -ENOMEM : -EINVAL);
	else if (b->data_end)
		jd_put_section(out, JD_SECTION_DATA, jd_buffer_span(&b->data));

	int unwind_error = jd_builder_put_unwind(b, code_size, out);

	return jd_first_error(line_error, jd_first_error(op_error, unwind_error));
}
