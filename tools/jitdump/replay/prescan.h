/*
 * What must be known of a recording before its events are replayed. A blob can run before its
 * dump is even opened, so the dumps are found first.
 */
#ifndef REPLAY_PRESCAN_H
#define REPLAY_PRESCAN_H

#include "readers/perfdata/recording.h"

/* An executable mapping of a dump, by which a runtime tells perf of it. */
struct dump_mapping {
	uint64_t owner; /* the pid in the upper half, and the process's generation in the lower */
	uint32_t pid;
	uint64_t time, order;
	char *path; /* NULL, while prescanning, for such a fork or exec */
};

/* From the CPU's counter to the recording's clock. */
struct time_conversion {
	bool is_known;
	uint64_t shift, multiplier, zero, cycles, mask;
};

/* Of the processes that had one pid. */
struct lifetime {
	uint32_t pid;
	uint32_t forks;   /* that were recorded; more than 1 if the pid was reused */
	bool has_started; /* by a recorded fork or exec */
	uint64_t
		end_time; /* of the last of its threads; 0 if the main one outlived the recording */
	uint64_t last_exit;
};

/* The user part of a callchain that the kernel recorded after its sample. */
struct deferred_chain {
	uint64_t cookie;
	struct jd_span addresses;
};

struct prescan {
	ARRAY(struct dump_mapping) dump_mappings; /* by pid, then time */
	struct jd_set lifetimes;
	struct jd_set deferred_chains;
	struct jd_strings chain_bytes; /* most chains repeat */
	struct time_conversion conversion;
	uint64_t first_time, last_time, sample_count;
	uint64_t first_sample_time, last_sample_time;
	uint64_t kernel_text; /* the address of _text, or 0 */
	char *injected_image; /* one of them, if the recording has been injected */
	bool is_injected_by_perf;
};

bool prescan_recording(struct prescan *prescan, struct recording *recording);
void prescan_deinit(struct prescan *prescan);

/* Sets *count and returns the first. A generation counts the forks and execs under one pid. */
const struct dump_mapping *dump_mappings_of(const struct prescan *prescan, uint32_t pid,
					    uint32_t generation, size_t *count);

/* All zero for a pid that the recording says nothing of. */
struct lifetime lifetime_of(const struct prescan *prescan, uint32_t pid);

/* Empty if it was never recorded. */
struct jd_span deferred_chain(const struct prescan *prescan, uint64_t cookie);

/* The PID of a path that ends in jit-PID.dump, or 0. */
uint32_t pid_in_dump_name(const char *path);

#endif
