/*
 * A function's part of one compilation, as rows: source lines, under them their ops, and under
 * those their instructions. Each row stands for a range of offsets, and has the samples in that
 * range. A level's ranges divide those of the level above, so shares add up wherever a sample
 * falls.
 */
#ifndef COMMANDS_ANNOTATE_LISTING_H
#define COMMANDS_ANNOTATE_LISTING_H

#include "commands/annotate/choice.h"
#include "commands/annotate/source_text.h"
#include "replay/address_names.h"

enum row_kind {
	ROW_LINE,
	ROW_OP,
	ROW_LABEL,
	ROW_INSTRUCTION,
	ROW_DATA,
	ROW_OFFSET, /* a sampled place in code that can't be decoded */
};

/* Its strings are printable, and its own. Only text is never NULL. */
struct row {
	enum row_kind kind;
	unsigned level;
	uint32_t start, end;
	uint64_t weight, samples;
	char *text;   /* the source, the op, the label's name, or the instruction */
	char *target; /* the name of what an instruction or data refers to */
	char *shape;  /* an instruction or data with its addresses taken out, for comparing */
	struct jd_position position; /* of a line; it has a column only in minified source */
	uint32_t bytecode_offset;    /* of an op, or JD_NONE */
	bool is_patched;
};

struct listing {
	const struct part *part;
	const struct blob *blob;
	const char *no_code; /* why it has no instructions, or NULL */
	ARRAY(struct row) rows;
};

void listing_init(struct listing *listing, const struct part *part, struct machine *machine,
		  struct source_texts *texts);
void listing_deinit(struct listing *listing);

static inline bool is_code_row(const struct row *row)
{
	return row->kind >= ROW_INSTRUCTION;
}

struct listing_view {
	size_t limit; /* of compilations */
	bool no_inline, is_full;
};

/* To standard output. */
void print_listings(const struct choice *choice, struct hits *hits,
		    const struct listing_view *view);
void print_json_listings(const struct choice *choice, struct hits *hits,
			 const struct listing_view *view);

/* For each row, whether it lies in a stretch that is too cold and too long to show. The caller
 * frees it. */
bool *find_folded_rows(const struct listing *listing);

/* The rest is for the files that build a listing. */
struct code_lister {
	struct listing *listing;
	struct disassembly disassembly;
	struct address_names names;
	uint8_t *bytes;
	bool *is_patched;
	uint32_t *labels; /* for each piece: its number, or 0 */
};

void code_lister_init(struct code_lister *lister, struct listing *listing, struct machine *machine);
void code_lister_deinit(struct code_lister *lister);
void add_code_rows(struct code_lister *lister, unsigned level, uint32_t start, uint32_t end);

/* It takes over text. */
struct row *add_row(struct listing *listing, enum row_kind kind, unsigned level, uint32_t start,
		    uint32_t end, char *text);
const struct hit *first_hit_from(const struct sampled_code *sampled, uint32_t offset);

#endif
