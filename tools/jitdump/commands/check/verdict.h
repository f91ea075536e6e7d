/* What is wrong with one file, with the repeats of each finding folded into a count. */
#ifndef CHECK_VERDICT_H
#define CHECK_VERDICT_H

#include "base/base.h"
#include "commands/check/rules.h"

struct tally {
	uint64_t count;
	uint64_t offset; /* the lowest */
	char *symbol;    /* of the function there, printable; or NULL */
};

struct verdict {
	const char *path;
	const char *failure; /* why the file could not be checked, or not to its end */
	bool is_map;
	uint64_t functions;
	struct tally tallies[FINDING_COUNT];
};

/* symbol may be NULL, and may hold any bytes. */
void add_finding(struct verdict *verdict, enum finding finding, uint64_t offset,
		 const char *symbol);

/* The number of distinct findings of that severity. */
unsigned count_findings(const struct verdict *verdict, enum severity severity);
void verdict_deinit(struct verdict *verdict);

#endif
