/* A function's hottest compilation in each of two recordings, side by side. */
#include "analysis/render/text.h"
#include "commands/annotate/listing.h"
#include "commands/diff/diff.h"
#include "support/messages.h"

/* Lining up takes two bytes for each pair of rows between the first difference and the last. */
#define MOST_PAIRS (1u << 26)
#define CONTEXT 3
#define SHORTEST_FOLD 6
#define WARM_PERCENT 0.5

struct column {
	struct hits hits;
	struct choice choice;
	struct listing listing;
	struct jd_strings *shapes; /* of both columns */
	ARRAY(const struct row *) rows;
	ARRAY(uint32_t) ids; /* of their shapes */
};

/* Either may be NULL. */
struct pair {
	const struct row *rows[SIDES];
	bool is_same;
};

struct pairs {
	ARRAY(struct pair) list;
};

/* False if the function has no JIT code with instructions. The recording's faults have been told.
 */
static bool load_column(struct column *column, const struct query *query,
			const struct jd_profile *profile, const struct entry *entry)
{
	struct source_texts texts = { .sources = &column->hits.machine.sources };

	be_silent = true;
	if (collect_hits(query, false, &column->hits))
		choose_profiled_function(&column->hits, query, profile, entry->function,
					 &column->choice);
	if (column->choice.parts.count)
		listing_init(&column->listing, column->choice.parts.items, &column->hits.machine,
			     &texts);
	be_silent = false;
	FOR_EACH(row, column->listing.rows) {
		if (!row->shape)
			continue;
		*PUSH(column->rows) = row;
		*PUSH(column->ids) =
			must_id(jd_strings_add(column->shapes, row->shape, strlen(row->shape)));
	}
	source_texts_deinit(&texts);
	return column->rows.count;
}

static void column_deinit(struct column *column)
{
	free(column->rows.items);
	free(column->ids.items);
	listing_deinit(&column->listing);
	choice_deinit(&column->choice);
	hits_deinit(&column->hits);
}

/* For each two tails, the length of the longest sequence that they share. NULL if there are too
 * many. */
static uint16_t *count_shared(const uint32_t *a, size_t height, const uint32_t *b, size_t width)
{
	uint16_t *shared = (height + 1) * (width + 1) <= MOST_PAIRS
				   ? xcalloc((height + 1) * (width + 1), sizeof(*shared))
				   : NULL;

	for (size_t i = height; shared && i--;) {
		uint16_t *row = shared + i * (width + 1), *below = row + width + 1;

		for (size_t j = width; j--;)
			row[j] = a[i] == b[j] ? below[j + 1] + 1u : jd_max(below[j], row[j + 1]);
	}
	return shared;
}

/* A row that was added stands beside one that was taken out just before it. */
static void add_pair(struct pairs *pairs, const struct row *before, const struct row *after)
{
	size_t free_place = pairs->list.count;

	while (!before && free_place && !pairs->list.items[free_place - 1].rows[AFTER])
		free_place--;
	if (free_place < pairs->list.count)
		pairs->list.items[free_place].rows[AFTER] = after;
	else
		*PUSH(pairs->list) = (struct pair){ { before, after }, before && after };
}

static bool line_up(const struct column *before, const struct column *after, struct pairs *pairs)
{
	const uint32_t *a = before->ids.items, *b = after->ids.items;
	size_t start = 0, a_end = before->ids.count, b_end = after->ids.count;

	while (start < a_end && start < b_end && a[start] == b[start])
		start++;
	for (; a_end > start && b_end > start && a[a_end - 1] == b[b_end - 1]; a_end--)
		b_end--;

	size_t stride = b_end - start + 1;
	uint16_t *shared = count_shared(a + start, a_end - start, b + start, b_end - start);

	for (size_t i = 0, j = 0; shared && i + j < before->ids.count + after->ids.count;) {
		bool is_same = i < start || (i >= a_end && j >= b_end) ||
			       (i < a_end && j < b_end && a[i] == b[j]);
		bool takes_out =
			is_same || j >= b_end ||
			(i < a_end && shared[(i + 1 - start) * stride + j - start] >=
					      shared[(i - start) * stride + j + 1 - start]);
		bool adds = is_same || !takes_out;

		add_pair(pairs, takes_out ? before->rows.items[i] : NULL,
			 adds ? after->rows.items[j] : NULL);
		i += takes_out;
		j += adds;
	}
	free(shared);
	return pairs->list.count;
}

static bool stands_out(const struct pair *pair, const struct column *columns)
{
	for (enum side side = 0; pair->is_same && side < SIDES; side++) {
		if (pair->rows[side]->weight &&
		    percent(pair->rows[side]->weight, columns[side].listing.part->weight) >=
			    WARM_PERCENT)
			return true;
	}
	return !pair->is_same;
}

static void add_pair_row(struct jd_table *table, const struct pair *pair,
			 const struct column *columns)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct row *row = pair->rows[side];

		if (side == AFTER)
			jd_table_add_text(table,
					  pair->is_same        ? ""
					  : !row               ? "<"
					  : pair->rows[BEFORE] ? "|"
							       : ">",
					  JD_HOT);
		if (row && row->weight)
			jd_table_add_share(table, row->weight, columns[side].listing.part->weight);
		else
			jd_table_end_cell(table, JD_PLAIN);
		if (row)
			jd_put_format(&table->cells, "+0x%-5x %s", row->start, row->text);
		jd_table_end_cell(table, pair->is_same ? JD_PLAIN : JD_WARM);
	}
}

static void print_pairs(const struct pairs *pairs, const struct column *columns,
			const struct jd_terminal *terminal)
{
	struct jd_table table = { 0 };

	jd_table_add_column(&table, "Share", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Before", JD_COLUMN_NOTE);
	jd_table_add_column(&table, "", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "Share", JD_COLUMN_NUMBER);
	jd_table_add_column(&table, "After", JD_COLUMN_NOTE);
	for (size_t i = 0, count = pairs->list.count, end; i < count; i = end + 1) {
		for (end = i; end < count && !stands_out(&pairs->list.items[end], columns);)
			end++;

		size_t fold = i + (i ? CONTEXT : 0),
		       fold_end = end - (end < count ? jd_min(end, CONTEXT) : 0);

		for (; i <= end && i < count; i++) {
			if (i != fold || fold + SHORTEST_FOLD > fold_end) {
				add_pair_row(&table, &pairs->list.items[i], columns);
				continue;
			}
			jd_table_end_cell(&table, JD_PLAIN);
			jd_put_format(&table.cells, "... %zu cold rows, the same in both",
				      fold_end - fold);
			for (int cell = 0; cell < 4; cell++)
				jd_table_end_cell(&table, JD_FAINT);
			i = fold_end - 1;
		}
	}
	must(!jd_table_finish(&table, terminal, stdout));
}

static void print_columns(const struct column *columns, const struct jd_terminal *terminal)
{
	struct pairs pairs = { 0 };
	size_t changed = 0;

	putchar('\n');
	for (enum side side = 0; side < SIDES; side++)
		printf("%s%s%s, %u bytes\n", side == BEFORE ? "Before: " : "After:  ",
		       columns[side].listing.part->has_frame[0] ? "" : "inlined in ",
		       columns[side].listing.blob->symbol, columns[side].listing.blob->code->size);
	if (!line_up(&columns[BEFORE], &columns[AFTER], &pairs)) {
		jd_write_wrapped(
			"They are too long and too different to line up; `jitdump annotate` lists each.",
			terminal, stdout);
		return;
	}
	FOR_EACH(pair, pairs.list)
		changed += !pair->is_same;
	if (changed)
		printf("%zu of %zu rows differ: < was taken out, > was added, and | has changed.\n\n",
		       changed, pairs.list.count);
	else
		puts("The code is the same, but for its addresses.\n");
	print_pairs(&pairs, columns, terminal);
	free(pairs.list.items);
}

void print_listings_side_by_side(const struct comparison *comparison, const struct change *change,
				 struct query query, const char *const paths[SIDES],
				 const struct jd_terminal *terminal)
{
	struct jd_strings shapes = { 0 };
	struct column columns[SIDES] = { { .shapes = &shapes }, { .shapes = &shapes } };
	struct query queries[SIDES] = { query, query };
	bool has_code = true;

	for (enum side side = 0; side < SIDES; side++) {
		/* A pipe can't be read again. */
		if (!change->sides[side] || !change->sides[side]->is_jit ||
		    !strcmp(paths[side], "-"))
			return;
	}
	for (enum side side = 0; side < SIDES; side++) {
		queries[side].input.path = paths[side];
		has_code &= load_column(&columns[side], &queries[side], comparison->profiles[side],
					change->sides[side]);
	}
	if (has_code)
		print_columns(columns, terminal);
	for (enum side side = 0; side < SIDES; side++)
		column_deinit(&columns[side]);
	jd_strings_deinit(&shapes);
}
