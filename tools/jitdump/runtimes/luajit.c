/* LuaJIT, through our Lua module. */
#include "runtimes/runtimes.h"

const struct runtime luajit_runtime = {
	.name = "luajit",
	.programs = LIST("luajit"),
	/* Other Luas read LUA_INIT too. */
	.switches = SWITCHES(
		{ ROUTE_LUA, "LUA_INIT",
		  "if jit then package.preload.jitdump = loadfile[=[%s]=] require'jitdump' end",
		  .when = WITH_ADAPTER }),
	.adapter = "../share/lua/5.1/jitdump.lua",
	.adapter_folder = DATADIR "/lua/5.1",
	.advice = "load the Lua module jitdump",
};
