#include "commands/check/verdict.h"

#include "base/text.h"
#include "support/memory.h"

#define MAX_QUOTED_SYMBOL 200

static char *quote(const char *symbol)
{
	struct jd_buffer text = { 0 };

	jd_put_printable(&text, symbol, strlen(symbol), MAX_QUOTED_SYMBOL);
	jd_put_u8(&text, 0);
	must(!text.failed);

	char *copy = xstrdup((const char *)text.data);

	jd_buffer_deinit(&text);
	return copy;
}

void add_finding(struct verdict *verdict, enum finding finding, uint64_t offset, const char *symbol)
{
	struct tally *tally = &verdict->tallies[finding];

	if (tally->count++ && tally->offset <= offset)
		return;
	tally->offset = offset;
	free(tally->symbol);
	tally->symbol = symbol && symbol[0] ? quote(symbol) : NULL;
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
