/* Two profiles, function by function. */
#ifndef COMMANDS_DIFF_DIFF_H
#define COMMANDS_DIFF_DIFF_H

#include "analysis/profile/totals.h"
#include "analysis/render/table.h"
#include "replay/activities.h"
#include "replay/query.h"
#include "commands/page/page.h"

enum side { BEFORE, AFTER, SIDES };

/* A function in one profile. Those that differ only in passing details, as lambdas do, are one. */
struct entry {
	/* The key. Strings are interned for both sides. */
	const char *name, *file;
	uint32_t line, column;

	uint32_t function; /* the heaviest of them in its profile */
	struct jd_amount self, total;
	uint64_t chance_weight; /* of its self */
	uint32_t compilations, code_size;
	ARRAY(struct tier_weight) tiers; /* of its self time, heaviest first */
	bool is_jit;
	struct change *change;
};

enum verdict { WITHIN_NOISE, MOVED, FASTER, SLOWER };

extern const char *const verdicts[SLOWER + 1]; /* as words; "" for the first */

struct change {
	struct entry *sides[SIDES]; /* NULL where it has no samples */
	enum verdict verdict;
};

struct comparison {
	const struct jd_profile *profiles[SIDES];
	struct jd_strings strings;
	struct jd_set entries[SIDES];
	uint32_t *entry_of_function[SIDES]; /* JD_NONE for one with no samples */
	struct change *changes;             /* the largest first */
	size_t count;
};

/*
 * Both set the chance weight of groups of samples, while the profile has all its frames. The first
 * takes the kernel's paging. The second takes the pauses of a collector or compiler, each of which
 * falls whole on the guest function that happened to be running.
 */
void mark_paging(struct jd_profile *profile);
void mark_pauses(struct jd_profile *profile);

void comparison_init(struct comparison *comparison, const struct jd_profile *before,
		     const struct jd_profile *after);
void comparison_deinit(struct comparison *comparison);

/* The two steps of that: the first makes the changes, and the second gives each its verdict. */
void match_entries(struct comparison *comparison);
void judge_changes(struct comparison *comparison);

static inline struct entry *entry_at(const struct comparison *comparison, enum side side,
				     uint32_t id)
{
	return jd_set_item(&comparison->entries[side], id);
}

static inline enum side latest_side(const struct change *change)
{
	return change->sides[AFTER] ? AFTER : BEFORE;
}

static inline uint64_t self_of(const struct change *change, enum side side)
{
	return change->sides[side] ? change->sides[side]->self.weight : 0;
}

static inline uint64_t total_of(const struct change *change, enum side side)
{
	return change->sides[side] ? change->sides[side]->total.weight : 0;
}

static inline double self_change(const struct change *change)
{
	return (double)self_of(change, AFTER) - (double)self_of(change, BEFORE);
}

static inline double total_change(const struct change *change)
{
	return (double)total_of(change, AFTER) - (double)total_of(change, BEFORE);
}

/* What changed besides its time, such as "Baseline -> Optimized, 2 -> 5 compilations". */
void put_jit_changes(struct jd_buffer *text, const struct change *change);

/* A view in which the two recordings' functions are matched, with the verdicts. */
void add_compared_view(struct page *page, const struct comparison *comparison);

void print_changes(const struct comparison *comparison, uint64_t top,
		   const struct jd_terminal *terminal, FILE *out);

/* These write to standard output. For JSON, only may be NULL for all. */
void print_one_change(const struct comparison *comparison, const struct change *only,
		      const struct jd_terminal *terminal);
void print_json_changes(const struct comparison *comparison, const struct change *only);
/* It reads the recordings again, and prints nothing unless both have the function's machine code.
 */
void print_listings_side_by_side(const struct comparison *comparison, const struct change *change,
				 struct query query, const char *const paths[SIDES],
				 const struct jd_terminal *terminal);

#endif
