/*
 * The parts of a dump's check. One pass follows the records as stock perf does. What the writer
 * meant comes from our own index of the dump, and a finding is where the two differ.
 */
#ifndef CHECK_DUMP_H
#define CHECK_DUMP_H

#include "base/range_map.h"
#include "commands/check/check.h"
#include "readers/dumps/index.h"

struct placed_code {
	uint64_t address, size, index;
	uint64_t mapped_size; /* of the unwind data that perf maps after it */
	const char *symbol;
};

/* The code that is live at this point of the dump. Values are struct placed_code. */
struct code_layout {
	struct jd_range_map code, unwind_data;
};

struct dump_check {
	struct verdict *verdict;
	struct source *source;
	struct dump_scanner scanner;
	struct code_layout layout;
	/* The records that perf would give to the next load; 0 is none. */
	uint64_t table_offset, unwind_offset;
};

/* id is the load's number in the source. */
void check_line_table(struct dump_check *check, const struct jd_load_record *load, uint32_t id);

/* first and last are the times of the dump's first and last loads. */
void check_clock(struct dump_check *check, uint64_t first, uint64_t last);

/* Of the waiting unwind record. Returns its mapped_size. */
uint64_t check_unwind_data(struct dump_check *check, const struct placed_code *code);

/* Returns whether its unwind data meets other code, or it the unwind data of other code. */
bool layout_place(struct code_layout *layout, struct placed_code *code);
/* Takes out all of each function that has a byte in the range. */
void layout_evict(struct code_layout *layout, uint64_t address, uint64_t size);
/* The function that starts there, or NULL. */
struct placed_code *layout_code_at(const struct code_layout *layout, uint64_t address);
void layout_deinit(struct code_layout *layout);

#endif
