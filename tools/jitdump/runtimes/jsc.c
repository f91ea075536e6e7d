/* JavaScriptCore. */
#include "runtimes/runtimes.h"

/* "DFG: name#hash:[addresses and flags]" */
static bool split_javascriptcore(struct symbol_parts *parts)
{
	if (!take_tier(parts))
		return false;

	const char *details = find_text(parts->name, ":[");

	if (details)
		parts->name.end = details;
	return true;
}

const struct runtime jsc_runtime = {
	.name = "jsc",
	.programs = LIST("jsc"),
	/* Bun has a JavaScriptCore of its own, and aborts when it sees these. */
	.switches = SWITCHES(
		{ ROUTE_VARIABLE, "JSC_useJITDump", "true", .unless = LIST("bun", "bunx") },
		{ ROUTE_VARIABLE, "JSC_jitDumpDirectory", "%s", .unless = LIST("bun", "bunx") }),
	.advice = "set JSC_useJITDump=true",
	.spellings = SPELLINGS({ "JSC-", "", "", split_javascriptcore }),
};
