/* LuaJIT, through our Lua module. */
#include "runtimes/runtimes.h"

/* "mid #12": traces are numbered in the order in which they were made. */
static void drop_trace_number(char *name)
{
	char *number = strstr(name, " #");

	if (number && number[2] && !number[2 + strspn(number + 2, "0123456789")])
		*number = '\0';
}

const struct runtime luajit_runtime = {
	.name = "luajit",
	.programs = LIST("luajit"),
	/* Other Luas read LUA_INIT too. */
	.switches = SWITCHES(
		{ ROUTE_LUA, "LUA_INIT",
		  "if jit then package.preload.jitdump = loadfile[=[%s]=] require'jitdump' end",
		  .when = WITH_ADAPTER, .is_harmless = true }),
	.adapter = "../share/lua/5.1/jitdump.lua",
	.adapter_folder = DATADIR "/lua/5.1",
	.libraries = LIST("libluajit*"),
	.stack_dump_size = 16384,
	.drop_passing_details = drop_trace_number,
	.roles.native = RULES({ "lj_BC_*", JD_ROLE_UNNAMED_GUEST }, { "lj_gc_*", JD_ROLE_GC },
			      { "lj_trace_ins", JD_ROLE_COMPILER }),
	.advice = "load the Lua module jitdump",
};
