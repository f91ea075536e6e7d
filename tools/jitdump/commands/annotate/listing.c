#include "commands/annotate/listing.h"

#define MAX_OP_TEXT 200

/* A listing this short is shown whole. In a longer one, so many rows stay on either side of a warm
 * one. */
#define SHORT_LISTING 40
#define CONTEXT 3
#define SHORTEST_FOLD 8
#define WARM_SHARE 0.002

const struct hit *first_hit_from(const struct sampled_code *sampled, uint32_t offset)
{
	return sampled->hits +
	       (offset ? jd_count_up_to(sampled->hits, sampled->hits_end - sampled->hits,
					sizeof(struct hit), offset - 1)
		       : 0);
}

struct row *add_row(struct listing *listing, enum row_kind kind, unsigned level, uint32_t start,
		    uint32_t end, char *text)
{
	const struct sampled_code *sampled = listing->part->sampled;
	struct row *row = PUSH(listing->rows);

	*row = (struct row){ kind, level, start, end, .text = text, .bytecode_offset = JD_NONE };
	for (const struct hit *hit = first_hit_from(sampled, start);
	     hit < sampled->hits_end && hit->offset < end; hit++) {
		row->weight += hit->weight;
		row->samples += hit->samples;
	}
	return row;
}

static void add_ops(struct code_lister *lister, unsigned level, uint32_t start, uint32_t end)
{
	const struct jd_code *code = lister->listing->blob->code;

	if (!code->op_count) {
		add_code_rows(lister, level, start, end);
		return;
	}
	for (uint32_t op_end; start < end; start = op_end) {
		const struct jd_code_op *op = jd_code_op_at(code, start);
		const struct jd_code_op *next = op ? op + 1 : code->ops;

		op_end = next < code->ops + code->op_count ? jd_min(next->offset, end) : end;
		add_row(lister->listing, ROW_OP, level, start, op_end,
			printable(op ? op->text : "", MAX_OP_TEXT))
			->bytecode_offset = op ? op->bytecode_offset : JD_NONE;
		add_code_rows(lister, level + 1, start, op_end);
	}
}

/* Rows that differ only in their column are one line, unless the position has one. */
static uint32_t end_of_line(const struct jd_code *code, const struct jd_code_line *row,
			    struct jd_position position)
{
	for (row = row ? row + 1 : code->lines; row < code->lines + code->line_count; row++) {
		if (row->line != position.line || row->frame != position.frame ||
		    (position.column && row->column != position.column) ||
		    strcmp(row->file, position.file) != 0)
			return row->offset;
	}
	return code->size;
}

static void add_lines(struct code_lister *lister, struct source_texts *texts)
{
	struct listing *listing = lister->listing;
	const struct jd_code *code = listing->blob->code;

	for (uint32_t start = 0, end; start < code->size; start = end) {
		const struct jd_code_line *row = jd_code_line_at(code, start);
		struct jd_position position = jd_position_of(code, row);
		bool is_listed = listing->part->has_frame[position.frame];

		position.column = is_listed && is_minified(texts, position) ? position.column : 0;
		end = end_of_line(code, row, position);
		if (!is_listed)
			continue;
		add_row(listing, ROW_LINE, 0, start, end, source_excerpt(texts, position))
			->position = position;
		add_ops(lister, 1, start, end);
	}
}

void listing_init(struct listing *listing, const struct part *part, struct machine *machine,
		  struct source_texts *texts)
{
	struct code_lister lister;

	*listing = (struct listing){ part, .blob = part->sampled->blob };
	code_lister_init(&lister, listing, machine);
	if (listing->blob->code->line_count)
		add_lines(&lister, texts);
	else
		add_ops(&lister, 0, 0, listing->blob->code->size);
	code_lister_deinit(&lister);
}

void listing_deinit(struct listing *listing)
{
	FOR_EACH(row, listing->rows) {
		free(row->text);
		free(row->target);
		free(row->shape);
	}
	free(listing->rows.items);
}

/* codes holds the indexes of the rows of code. Those from first to end are cold. */
static void fold_stretch(bool *is_folded, const size_t *codes, size_t first, size_t end,
			 size_t count)
{
	first += first ? CONTEXT : 0;
	end -= end < count ? jd_min(end, CONTEXT) : 0;
	for (size_t i = first; first + SHORTEST_FOLD <= end && i < end; i++)
		is_folded[codes[i]] = true;
}

bool *find_folded_rows(const struct listing *listing)
{
	const struct row *rows = listing->rows.items;
	bool *is_folded = xcalloc(listing->rows.count + 1, sizeof(bool));
	ARRAY(size_t) codes = { 0 };

	for (size_t i = 0; i < listing->rows.count; i++) {
		if (is_code_row(&rows[i]))
			*PUSH(codes) = i;
	}
	for (size_t i = 0, first = 0;
	     listing->part->weight && codes.count > SHORT_LISTING && i <= codes.count; i++) {
		if (i < codes.count && (double)rows[codes.items[i]].weight <
					       WARM_SHARE * (double)listing->part->weight)
			continue;
		/* With no warm row at all, there is nothing to make room for. */
		if (first || i < codes.count)
			fold_stretch(is_folded, codes.items, first, i, codes.count);
		first = i + 1;
	}

	/* A line, an op or a label goes if all the code under it does. */
	bool shows_below[3] = { 0 };

	for (size_t i = listing->rows.count; i--;) {
		if (rows[i].kind == ROW_LABEL)
			is_folded[i] = is_folded[i + 1];
		else if (!is_code_row(&rows[i]))
			is_folded[i] = !shows_below[rows[i].level] && !listing->no_code;
		for (unsigned level = 0; level < JD_COUNT(shows_below); level++)
			shows_below[level] =
				level < rows[i].level && (shows_below[level] || !is_folded[i]);
	}
	free(codes.items);
	return is_folded;
}
