/* What is wrong with one file, with the repeats of each finding folded into a count. */
#include "commands/check/check.h"

#include "support/memory.h"

#define MAX_QUOTED_SYMBOL 200

void add_finding(struct verdict *verdict, enum finding finding, uint64_t offset, const char *symbol)
{
	struct tally *tally = &verdict->tallies[finding];

	if (tally->count++ && tally->offset <= offset)
		return;
	tally->offset = offset;
	free(tally->symbol);
	tally->symbol = symbol && symbol[0] ? printable(symbol, MAX_QUOTED_SYMBOL) : NULL;
}

unsigned count_findings(const struct verdict *verdict, enum severity severity)
{
	unsigned count = 0;

	for (int i = 0; i < FINDING_COUNT; i++)
		count += verdict->tallies[i].count && rules[i].severity == severity;
	return count;
}

void verdict_deinit(struct verdict *verdict)
{
	for (int i = 0; i < FINDING_COUNT; i++)
		free(verdict->tallies[i].symbol);
}
