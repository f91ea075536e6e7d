/* Collects the rows of a table in address order, and keeps each rule set and expression once. */
#ifndef JD_UNWIND_TABLE_BUILDER_H
#define JD_UNWIND_TABLE_BUILDER_H

#include "analysis/unwind/summariser.h"
#include "base/set.h"

/* The terms after the last are zero. */
struct jd_expression {
	uint32_t count;
	struct jd_term terms[JD_MAX_TERMS];
};

#define JD_RECENT_RULE_SETS 256

/* Running out of memory is sticky, and shows at the finish. */
struct jd_unwind_builder {
	const struct jd_cfi_log *log;
	uint64_t start;
	struct jd_buffer rows;   /* of the layer that is being added */
	struct jd_buffer layers; /* the rows of those before it, merged */
	struct jd_buffer terms;
	struct jd_set rule_sets, expressions;
	uint32_t recent[JD_RECENT_RULE_SETS]; /* guesses at ids, which spare most hashing */
	uint32_t damaged_entries;
	bool failed;
};

void jd_unwind_builder_init(struct jd_unwind_builder *builder, const struct jd_cfi_log *log);

/* Offsets never go down within a layer; a row replaces one at the same offset. NULL starts a gap.
 */
void jd_unwind_add_row(struct jd_unwind_builder *builder, uint32_t offset,
		       const struct jd_rule_set *rules);

/* A layer ends in a gap. It shows only in the gaps of the layers before it. */
void jd_unwind_end_layer(struct jd_unwind_builder *builder);

/* Returns the index of its first term. */
int32_t jd_unwind_add_expression(struct jd_unwind_builder *builder,
				 const struct jd_expression *expression);

void jd_unwind_note_damage(struct jd_unwind_builder *builder, uint64_t address,
			   const char *problem);

/* Releases the builder. NULL when out of memory. */
struct jd_unwind_table *jd_unwind_builder_finish(struct jd_unwind_builder *builder);

/*
 * Adds rows for the size bytes at offset in the table, and a gap after them. Damage is noted, and
 * starts the gap early. section holds the FDE, and is NULL for a program that has no addresses.
 */
void jd_run_cfi(struct jd_unwind_builder *builder, const struct jd_arch *arch,
		const struct jd_frame_section *section, const struct jd_fde *fde, uint32_t offset,
		uint32_t size);

#endif
