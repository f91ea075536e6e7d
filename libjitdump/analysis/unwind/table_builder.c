#include "analysis/unwind/table_builder.h"

struct stored_expression {
	struct jd_expression expression;
	int32_t first_term;
};

void jd_unwind_builder_init(struct jd_unwind_builder *builder, const struct jd_cfi_log *log)
{
	*builder = (struct jd_unwind_builder){
		.log = log,
		.rule_sets = JD_SET(struct jd_rule_set, struct jd_rule_set),
		.expressions = JD_SET(struct jd_expression, struct stored_expression),
	};
}

static struct jd_unwind_row *rows_in(const struct jd_buffer *buffer, size_t *count)
{
	*count = buffer->size / sizeof(struct jd_unwind_row);
	return (struct jd_unwind_row *)buffer->data;
}

static inline void append_row(struct jd_buffer *buffer, uint32_t offset, uint32_t rules)
{
	size_t count;
	struct jd_unwind_row *rows = rows_in(buffer, &count);

	if (count && rows[count - 1].offset == offset)
		buffer->size = --count * sizeof(*rows);
	if (rules == (count ? rows[count - 1].rules : JD_NO_RULES))
		return;

	struct jd_unwind_row *row = jd_buffer_extend(buffer, sizeof(*row));

	if (row)
		*row = (struct jd_unwind_row){ offset, rules };
}

static uint32_t add_rule_set(struct jd_unwind_builder *builder, const struct jd_rule_set *rules)
{
	uint32_t mix = (uint32_t)rules->cfa.offset / 8 + rules->cfa.base * 32u +
		       (uint32_t)rules->fp.offset * 3 + (uint8_t)rules->slots[0] * 5u +
		       (uint8_t)rules->slots[4] * 7u;
	uint32_t *id = &builder->recent[mix % JD_RECENT_RULE_SETS];

	if (*id < builder->rule_sets.count &&
	    memcmp(jd_set_item(&builder->rule_sets, *id), rules, sizeof(*rules)) == 0)
		return *id;
	*id = jd_set_add(&builder->rule_sets, rules);
	builder->failed |= *id == JD_NONE;
	return *id;
}

void jd_unwind_add_row(struct jd_unwind_builder *builder, uint32_t offset,
		       const struct jd_rule_set *rules)
{
	append_row(&builder->rows, offset, rules ? add_rule_set(builder, rules) : JD_NO_RULES);
}

static struct jd_buffer overlay(const struct jd_buffer *upper, const struct jd_buffer *lower)
{
	struct jd_buffer merged = { 0 };
	size_t above_count, below_count, a = 0, b = 0;
	const struct jd_unwind_row *above = rows_in(upper, &above_count);
	const struct jd_unwind_row *below = rows_in(lower, &below_count);
	uint32_t above_rules = JD_NO_RULES, below_rules = JD_NO_RULES;

	while (a < above_count || b < below_count) {
		uint32_t offset;

		if (b == below_count || (a < above_count && above[a].offset <= below[b].offset)) {
			offset = above[a].offset;
			above_rules = above[a++].rules;
		} else {
			offset = below[b].offset;
			below_rules = below[b++].rules;
		}
		append_row(&merged, offset, above_rules == JD_NO_RULES ? below_rules : above_rules);
	}
	return merged;
}

void jd_unwind_end_layer(struct jd_unwind_builder *builder)
{
	struct jd_buffer layer = builder->rows, merged = layer;

	builder->rows = (struct jd_buffer){ 0 };
	builder->failed |= layer.failed;
	if (!layer.size) {
		jd_buffer_deinit(&layer);
		return;
	}
	if (builder->layers.size) {
		merged = overlay(&builder->layers, &layer);
		builder->failed |= merged.failed;
		jd_buffer_deinit(&layer);
	}
	jd_buffer_deinit(&builder->layers);
	builder->layers = merged;
}

int32_t jd_unwind_add_expression(struct jd_unwind_builder *builder,
				 const struct jd_expression *expression)
{
	uint32_t known = builder->expressions.count;
	uint32_t id = jd_set_add(&builder->expressions, expression);
	size_t term_count = builder->terms.size / sizeof(struct jd_term);

	if (id == JD_NONE || term_count > INT32_MAX) {
		builder->failed = true;
		return 0;
	}

	struct stored_expression *stored = jd_set_item(&builder->expressions, id);

	if (id == known) {
		stored->first_term = (int32_t)term_count;
		jd_put(&builder->terms, expression->terms,
		       expression->count * sizeof(struct jd_term));
	}
	return stored->first_term;
}

static void note(const struct jd_cfi_log *log, uint64_t address, const char *problem)
{
	if (log && log->note)
		log->note(log->context, address, problem);
}

void jd_unwind_note_damage(struct jd_unwind_builder *builder, uint64_t address, const char *problem)
{
	builder->damaged_entries++;
	note(builder->log, address, problem);
}

static const char *first_unknown_rule(const struct jd_rule_set *rules)
{
	if (rules->cfa.kind == JD_RULE_UNKNOWN)
		return "the CFA needs a register or an operation that a stack walk lacks";
	if (rules->ra.kind == JD_RULE_UNKNOWN)
		return "the return address needs a register or an operation that a stack walk lacks";
	if (rules->sp.kind == JD_RULE_UNKNOWN)
		return "the stack pointer needs a register or an operation that a stack walk lacks";
	if (rules->fp.kind == JD_RULE_UNKNOWN)
		return "the frame pointer needs a register or an operation that a stack walk lacks";
	return NULL;
}

static void count_unknown_rows(struct jd_unwind_table *table, const struct jd_cfi_log *log)
{
	for (uint32_t i = 0; i < table->row_count; i++) {
		struct jd_unwind_row row = table->rows[i];
		const char *problem = row.rules == JD_NO_RULES
					      ? NULL
					      : first_unknown_rule(&table->rule_sets[row.rules]);

		if (problem) {
			table->unknown_rows++;
			note(log, table->start + row.offset, problem);
		}
	}
}

static const void *place(uint8_t **next, const struct jd_buffer *part)
{
	uint8_t *start = *next;

	if (part->size)
		memcpy(start, part->data, part->size);
	*next += part->size;
	return start;
}

/* The rows are nearly all of a table, so it takes over their memory. */
static struct jd_unwind_table *pack(struct jd_unwind_builder *builder)
{
	size_t rows_size = builder->layers.size;
	size_t size = sizeof(struct jd_unwind_table) + rows_size + builder->rule_sets.items.size +
		      builder->terms.size;
	struct jd_unwind_table *table = realloc(builder->layers.data, size);

	if (!table)
		return NULL;
	builder->layers = (struct jd_buffer){ 0 };

	const struct jd_unwind_row *rows = memmove(table + 1, table, rows_size);
	uint8_t *next = (uint8_t *)(table + 1) + rows_size;

	*table = (struct jd_unwind_table){
		.start = builder->start,
		.row_count = rows_size / sizeof(*rows),
		.rule_set_count = builder->rule_sets.count,
		.term_count = builder->terms.size / sizeof(struct jd_term),
		.rows = rows,
		.memory_size = size,
		.damaged_entries = builder->damaged_entries,
	};
	table->rule_sets = place(&next, &builder->rule_sets.items);
	table->terms = place(&next, &builder->terms);
	count_unknown_rows(table, builder->log);
	return table;
}

struct jd_unwind_table *jd_unwind_builder_finish(struct jd_unwind_builder *builder)
{
	jd_unwind_end_layer(builder);

	struct jd_unwind_table *table =
		builder->failed || builder->terms.failed ? NULL : pack(builder);

	jd_buffer_deinit(&builder->layers);
	jd_buffer_deinit(&builder->terms);
	jd_set_deinit(&builder->rule_sets);
	jd_set_deinit(&builder->expressions);
	return table;
}
