/* Bun, which has a JavaScriptCore of its own. */
#include "runtimes/runtimes.h"

extern const struct role_rule jsc_native_roles[], jsc_jit_roles[], jsc_thread_roles[];

const struct runtime bun_runtime = {
	.name = "bun",
	.programs = LIST("bun", "bunx"),
	/* It aborts if it is told of a folder for the dump, or can't write the one that it is in.
	 */
	.switches =
		SWITCHES({ ROUTE_VARIABLE, "BUN_JSC_useJITDump", "1", .when = IN_WRITABLE_FOLDER }),
	.stray_files = &(const struct stray_files){ .dump_pattern = "jit-*-*.dump" },
	.advice = "set BUN_JSC_useJITDump=1",
	.roles = { jsc_native_roles, jsc_jit_roles, jsc_thread_roles },
};
