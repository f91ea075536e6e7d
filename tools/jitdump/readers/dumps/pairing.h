/*
 * Gives each debug record to its load. Nearly always that is the next one, which takes no memory;
 * otherwise the address decides.
 */
#ifndef DUMPS_PAIRING_H
#define DUMPS_PAIRING_H

#include "readers/dumps/index.h"

struct line_table {
	uint64_t address;
	uint64_t offset; /* 0 for no table */
	uint64_t time;
	size_t block_position, block_size; /* in pairing.blocks */
	/* The load just before it, if that has its address and no table. Else JD_NONE. */
	uint32_t earlier_load;
	uint64_t earlier_time;
};

/* Starts as PAIRING(source). */
struct pairing {
	struct source *source;
	struct line_table latest;
	struct jd_set waiting;   /* earlier ones, by address */
	struct jd_buffer blocks; /* of those tables, cut down to their functions */
};

#define PAIRING(of) \
	((struct pairing){ .source = (of), .waiting = JD_SET(uint64_t, struct line_table) })

/* function is the section of our block, or empty. */
void pairing_add_table(struct pairing *pairing, const struct dump_record *record,
		       struct jd_span function);
/* For the load that has just been added to the source. */
void pairing_add_load(struct pairing *pairing, const struct code_event *event);
/* For a load that is left out, and takes its table with it. */
void pairing_skip_load(struct pairing *pairing, uint64_t address);
/* Gives the tables that are left to the loads before them. Events are still in file order. */
void pairing_finish(struct pairing *pairing);

#endif
