/* Columns of text that fit a terminal. Nothing here depends on the locale. */
#ifndef JD_RENDER_TABLE_H
#define JD_RENDER_TABLE_H

#include "base/base.h"
#include "base/buffer.h"

#include <stdio.h>

#define JD_MAX_COLUMNS 10

/* In a name's cell, this ends a first part that is never shortened. It is not written. */
#define JD_END_OF_INDENT '\1'

struct jd_terminal {
	size_t width; /* 0 cuts nothing */
	bool has_colour;
};

enum jd_column_kind {
	JD_COLUMN_NUMBER, /* aligned right */
	JD_COLUMN_NAME, /* is shortened as a function's name, and gets twice the room of those below
			 */
	JD_COLUMN_NOTE, /* loses its end */
	JD_COLUMN_PLACE, /* loses its start */
};

enum jd_emphasis { JD_PLAIN, JD_HEADING, JD_FAINT, JD_WARM, JD_HOT };

/*
 * A zeroed struct is an empty table. Add the columns; then, row by row, append each cell's valid
 * UTF-8 to `cells` and end it. Running out of memory is sticky.
 */
struct jd_table {
	enum jd_column_kind kinds[JD_MAX_COLUMNS];
	size_t column_count;
	struct jd_buffer cells;
};

void jd_table_add_column(struct jd_table *table, const char *heading, enum jd_column_kind kind);
void jd_table_end_cell(struct jd_table *table, enum jd_emphasis emphasis);
void jd_table_add_text(struct jd_table *table, const char *text, enum jd_emphasis emphasis);
void jd_table_add_number(struct jd_table *table, uint64_t number);
void jd_table_add_share(struct jd_table *table, uint64_t part, uint64_t whole);

/* Writes and releases it, leaving out columns that are empty in every row. 0 or -ENOMEM. */
int jd_table_finish(struct jd_table *table, const struct jd_terminal *terminal, FILE *out);

/* Breaks the text at spaces to fit, and ends it with a line break. */
void jd_write_wrapped(const char *text, const struct jd_terminal *terminal, FILE *out);

/* The ratio with so many decimals: a percentage is jd_put_ratio(buffer, 100.0 * a, b, 2). */
void jd_put_ratio(struct jd_buffer *buffer, double dividend, uint64_t divisor, unsigned decimals);

size_t jd_text_width(const char *text, size_t size);

/* The bytes of the longest start of text that is at most width wide. */
size_t jd_text_fit(const char *text, size_t size, size_t width);

#endif
