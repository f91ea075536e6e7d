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

/* "name#hash", where the hash is of the function's source. */
static void drop_source_hash(char *name)
{
	char *hash = strrchr(name, '#');

	if (hash && strlen(hash) == strlen("#AbCdEf") && (hash == name || hash[-1] != ' '))
		*hash = '\0';
}

/* Bun has these too. */
const struct role_rule jsc_native_roles[] = {
	{ "llint_*", JD_ROLE_UNNAMED_GUEST },
	{ "JSC::DFG::*", JD_ROLE_COMPILER },
	{ "JSC::FTL::*", JD_ROLE_COMPILER },
	{ "JSC::Heap::collect*", JD_ROLE_GC },
	{ 0 },
};
const struct role_rule jsc_jit_roles[] = {
	{ "Baseline: *#*", JD_ROLE_GUEST }, { "DFG: *#*", JD_ROLE_GUEST },
	{ "FTL: *#*", JD_ROLE_GUEST },      { ": [[]unnamed*", JD_ROLE_GUEST },
	{ "Wasm*", JD_ROLE_GUEST },         { "YarrJIT*", JD_ROLE_GUEST },
	{ "*", JD_ROLE_RUNTIME },           { 0 },
};
const struct role_rule jsc_thread_roles[] = {
	{ "JITWorker", JD_ROLE_COMPILER },
	{ "*ist Helper Thr*", JD_ROLE_COMPILER },
	{ "Heap*", JD_ROLE_GC },
	{ "*lector Thread", JD_ROLE_GC },
	{ 0 },
};

const struct runtime jsc_runtime = {
	.name = "jsc",
	.programs = LIST("jsc"),
	.libraries = LIST("libjavascriptcore*"),
	/* Bun has a JavaScriptCore of its own, and aborts when it sees these. */
	.switches = SWITCHES(
		{ ROUTE_VARIABLE, "JSC_useJITDump", "true", .unless = LIST("bun", "bunx") },
		{ ROUTE_VARIABLE, "JSC_jitDumpDirectory", "%s", .unless = LIST("bun", "bunx") }),
	.advice = "set JSC_useJITDump=true",
	.stack_dump_size = 32768,
	.drop_passing_details = drop_source_hash,
	.roles = { jsc_native_roles, jsc_jit_roles, jsc_thread_roles },
	.spellings = SPELLINGS({ "JSC-", "", "", split_javascriptcore }),
};
