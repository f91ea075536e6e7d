/* After a replay: what was at the addresses that some code refers to. */
#ifndef REPLAY_ADDRESS_NAMES_H
#define REPLAY_ADDRESS_NAMES_H

#include "replay/machine.h"

struct address_names {
	struct machine *machine;
	struct process *process;
	struct jd_range_map live;
};

void address_names_init(struct address_names *names, struct machine *machine,
			struct process *process, uint64_t time);
void address_names_deinit(struct address_names *names);

/* A JIT or native function, with any offset into it, or else a place in a file. NULL if it is no
 * code. The caller frees it. */
char *name_address(const struct address_names *names, uint64_t address);

#endif
