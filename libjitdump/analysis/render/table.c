#include "analysis/render/table.h"

#include "analysis/render/short_name.h"
#include "base/text.h"

#define ELLIPSIS "..."

enum {
	ELLIPSIS_WIDTH = sizeof(ELLIPSIS) - 1,
	GAP = 2,
	/* With no width to fit, a longer cell pushes the rest of its own row aside. */
	WIDEST_PADDED = 72,
};

static const size_t narrowest[] = {
	[JD_COLUMN_NAME] = 14,
	[JD_COLUMN_NOTE] = 15,
	[JD_COLUMN_PLACE] = 10,
};

static const char *const escapes[] = {
	[JD_HEADING] = "\033[1m",
	[JD_FAINT] = "\033[2m",
	[JD_WARM] = "\033[33m",
	[JD_HOT] = "\033[31m",
};

void jd_put_ratio(struct jd_buffer *buffer, double dividend, uint64_t divisor, unsigned decimals)
{
	uint64_t unit = 1;

	for (unsigned i = 0; i < decimals; i++)
		unit *= 10;

	uint64_t scaled = divisor ? (uint64_t)(2 * dividend * (double)unit / (double)divisor) : 0;

	scaled = (scaled + 1) / 2;
	jd_put_decimal(buffer, scaled / unit);
	jd_put_text(buffer, decimals ? "." : "");
	while (unit /= 10)
		jd_put_u8(buffer, '0' + scaled / unit % 10);
}

/* A cell is its text, a NUL and its emphasis. */
void jd_table_end_cell(struct jd_table *table, enum jd_emphasis emphasis)
{
	jd_put_u8(&table->cells, 0);
	jd_put_u8(&table->cells, emphasis);
}

void jd_table_add_text(struct jd_table *table, const char *text, enum jd_emphasis emphasis)
{
	jd_put_text(&table->cells, text);
	jd_table_end_cell(table, emphasis);
}

void jd_table_add_column(struct jd_table *table, const char *heading, enum jd_column_kind kind)
{
	table->kinds[table->column_count++] = kind;
	jd_table_add_text(table, heading, JD_HEADING);
}

void jd_table_add_number(struct jd_table *table, uint64_t number)
{
	jd_put_decimal(&table->cells, number);
	jd_table_end_cell(table, JD_PLAIN);
}

void jd_table_add_share(struct jd_table *table, uint64_t part, uint64_t whole)
{
	jd_put_ratio(&table->cells, 100 * (double)part, whole, 2);
	if (!part)
		jd_table_add_text(table, "%", JD_FAINT);
	else if (part < whole / 100)
		jd_table_add_text(table, "%", JD_PLAIN);
	else
		jd_table_add_text(table, "%", part < whole / 10 ? JD_WARM : JD_HOT);
}

/* An empty column keeps the width 0. */
static void measure(const struct jd_table *table, size_t widest, size_t *widths)
{
	const char *cell = (char *)table->cells.data, *end = cell + table->cells.size;
	size_t headings[JD_MAX_COLUMNS] = { 0 };

	for (size_t i = 0; cell < end; i++) {
		size_t column = i % table->column_count, size = strlen(cell);
		size_t width = jd_text_width(cell, size);

		if (i == column)
			headings[column] = width;
		else if (size)
			widths[column] = jd_max(jd_max(widths[column], headings[column]),
						jd_min(width, widest));
		cell += size + 2;
	}
}

static size_t row_width(const struct jd_table *table, const size_t *widths)
{
	size_t sum = 0;

	for (size_t i = 0; i < table->column_count; i++)
		sum += widths[i] ? widths[i] + (sum ? GAP : 0) : 0;
	return sum;
}

static bool narrow_widest(const struct jd_table *table, size_t *widths)
{
	size_t best = 0, best_claim = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		size_t claim = table->kinds[i] == JD_COLUMN_NAME ? widths[i] : 2 * widths[i];

		if (table->kinds[i] != JD_COLUMN_NUMBER && widths[i] > narrowest[table->kinds[i]] &&
		    claim >= best_claim) {
			best = i;
			best_claim = claim;
		}
	}
	widths[best] -= best_claim > 0;
	return best_claim > 0;
}

/* Drops the last column that is not the name. */
static bool drop_column(const struct jd_table *table, size_t *wanted)
{
	for (size_t i = table->column_count; i--;) {
		if (wanted[i] && table->kinds[i] != JD_COLUMN_NAME) {
			wanted[i] = 0;
			return true;
		}
	}
	return false;
}

static void lay_out(const struct jd_table *table, size_t limit, size_t *widths)
{
	size_t wanted[JD_MAX_COLUMNS] = { 0 };

	measure(table, limit ? limit : WIDEST_PADDED, wanted);
	do {
		memcpy(widths, wanted, sizeof(wanted));
		while (limit && row_width(table, widths) > limit && narrow_widest(table, widths))
			;
	} while (limit && row_width(table, widths) > limit && drop_column(table, wanted));
}

/* Returns the width that it wrote. */
static size_t write_cut(const char *text, size_t width, bool keep_end, FILE *out)
{
	size_t size = strlen(text), full = jd_text_width(text, size);

	if (full <= width) {
		fputs(text, out);
		return full;
	}

	size_t room = width > ELLIPSIS_WIDTH ? width - ELLIPSIS_WIDTH : 0;

	if (keep_end) {
		size_t skipped = jd_text_fit(text, size, full - room);

		if (jd_text_width(text, skipped) < full - room)
			skipped = jd_text_fit(text, size, full - room + 1);
		text += skipped;
		size -= skipped;
		fprintf(out, ELLIPSIS "%s", text);
	} else {
		size = jd_text_fit(text, size, room);
		fprintf(out, "%.*s" ELLIPSIS, (int)size, text);
	}
	return jd_text_width(text, size) + ELLIPSIS_WIDTH;
}

static size_t write_name(const char *cell, size_t width, FILE *out)
{
	const char *mark = strchr(cell, JD_END_OF_INDENT);
	size_t indent =
		mark ? jd_text_fit(cell, mark - cell, width - jd_min(width, ELLIPSIS_WIDTH)) : 0;
	const char *name = mark ? mark + 1 : cell;
	struct jd_buffer bare = { 0 };

	fwrite(cell, 1, indent, out);
	width -= indent;
	jd_put_bare_name(&bare, name, width);
	name = bare.failed ? name : jd_buffer_string(&bare);

	size_t used = indent + write_cut(jd_skip_qualifiers(name, width), width, false, out);

	jd_buffer_deinit(&bare);
	return used;
}

static size_t write_cell(const char *cell, enum jd_column_kind kind, size_t width, FILE *out)
{
	return kind == JD_COLUMN_NAME ? write_name(cell, width, out)
				      : write_cut(cell, width, kind == JD_COLUMN_PLACE, out);
}

/* Padding is owed until more text follows, so that no line ends in spaces. Returns the next row. */
static const char *write_row(const struct jd_table *table, const char *cell, const size_t *widths,
			     const struct jd_terminal *terminal, FILE *out)
{
	size_t owed = 0;

	for (size_t i = 0; i < table->column_count; i++, cell += strlen(cell) + 2) {
		size_t size = strlen(cell), used = 0;
		const char *escape = terminal->has_colour ? escapes[(uint8_t)cell[size + 1]] : NULL;
		size_t indent = table->kinds[i] == JD_COLUMN_NUMBER ? widths[i] - size : 0;

		if (!widths[i])
			continue;
		if (size) {
			fprintf(out, "%*s%s", (int)(owed + indent), "", escape ? escape : "");
			used = indent + write_cell(cell, table->kinds[i],
						   terminal->width ? widths[i] : SIZE_MAX, out);
			fputs(escape ? "\033[0m" : "", out);
			owed = 0;
		}
		owed += widths[i] - jd_min(used, widths[i]) + GAP;
	}
	fputc('\n', out);
	return cell;
}

int jd_table_finish(struct jd_table *table, const struct jd_terminal *terminal, FILE *out)
{
	int result = table->cells.failed ? -ENOMEM : 0;
	size_t widths[JD_MAX_COLUMNS];

	if (!result && table->column_count) {
		const char *cell = (char *)table->cells.data, *end = cell + table->cells.size;

		lay_out(table, terminal->width, widths);
		while (cell < end && row_width(table, widths) && !ferror(out))
			cell = write_row(table, cell, widths, terminal, out);
	}
	jd_buffer_deinit(&table->cells);
	return result;
}

void jd_write_wrapped(const char *text, const struct jd_terminal *terminal, FILE *out)
{
	for (size_t size = strlen(text); size;) {
		size_t length = terminal->width
					? jd_text_fit(text, size, jd_max(terminal->width, 2))
					: size;
		const char *space = length < size ? memrchr(text, ' ', length + 1) : NULL;

		if (space)
			length = space - text;
		fprintf(out, "%.*s\n", (int)length, text);
		length += space != NULL;
		text += length;
		size -= length;
	}
}
