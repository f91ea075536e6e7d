/* Collects the tables of one compilation, and encodes them as a block. */
#ifndef JD_EMITTER_BUILDER_H
#define JD_EMITTER_BUILDER_H

#include "format/block.h"
#include "include/jitdump.h"

/* A buffer of rows. The rows of lines, ops and rules all begin with their offset. */
struct jd_rows {
	struct jd_buffer bytes;
	uint32_t count;
	uint32_t highest_offset;
	bool needs_sorting; /* an offset was not above all those before it */
	int error;
};

struct jitdump_builder {
	struct jd_rows lines, ops, inlinees, rules;
	struct jd_buffer depths; /* a uint16_t per inlinee */
	struct jd_buffer strings;
	struct jd_buffer data;  /* the section made by jitdump_data() */
	uint64_t data_end;      /* the highest */
	struct jd_buffer fde;   /* the unwind section made by jitdump_eh_frame() */
	struct jd_buffer block; /* the result */
	uint32_t last_file;
	uint32_t recent_strings[64]; /* by hash: finds most repeats, at a fixed cost */
};

/* Both reuse builders, so that a steady stream of blobs allocates nothing here. */
struct jitdump_builder *jd_builder_create(void);
void jd_builder_destroy(struct jitdump_builder *builder);
JD_COLD void jd_builder_release_spares(void);

/*
 * Appends the sections of the tables that are good for code of this size to builder->block, and
 * returns the error of the first that is not.
 */
int jd_builder_put_tables(struct jitdump_builder *builder, uint32_t code_size);

/* Returns room for a row, or NULL once the table has an error. */
static inline void *jd_rows_add(struct jd_rows *rows, size_t row_size, uint32_t offset)
{
	void *row = rows->count < JD_MAX_ROWS ? jd_buffer_extend(&rows->bytes, row_size) : NULL;

	if (!row) {
		rows->error = rows->bytes.failed ? -ENOMEM : -E2BIG;
		return NULL;
	}
	if (rows->count++ && offset <= rows->highest_offset)
		rows->needs_sorting = true;
	else
		rows->highest_offset = offset;
	return row;
}

/* Sorts by offset. Rows at one offset keep their order. */
void jd_rows_sort(struct jd_rows *rows, size_t row_size);

/* Appends the unwind section, if the builder has rules. */
int jd_builder_put_unwind(struct jitdump_builder *builder, uint32_t code_size,
			  struct jd_buffer *out);

#endif
