/* Judges a dump or a map by what stock perf and samply will make of it. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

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

/* The content tells a dump from a map. verdict_deinit() releases the result. */
void check_file(const char *path, struct verdict *verdict);

/* Its two halves. They return NULL, or why the file can't be checked. */
const char *check_dump(struct verdict *verdict);
const char *check_map(struct verdict *verdict);

void print_verdict(const struct verdict *verdict);
void print_verdict_as_json(const struct verdict *verdict); /* one object */
void print_rules(void);

/* The pid in a file name that reads PREFIX PID SUFFIX. Any other name is a finding, and gives -1.
 */
int64_t check_file_name(struct verdict *verdict, const char *prefix, const char *suffix);

/* symbol has a NUL at length, and in a map perhaps earlier too. */
void check_symbol_text(struct verdict *verdict, uint64_t offset, const char *symbol, size_t length);

#endif
