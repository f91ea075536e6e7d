/* LLVM's JITs, as lli and Julia use them. */
#include "runtimes/runtimes.h"

static bool wrote(const struct jd_dump_header *header, const struct jd_load_record *load)
{
	(void)header;
	return load && !load->vma;
}

const struct runtime llvm_runtime = {
	.name = "llvm",
	.programs = LIST("lli"),
	.others = LIST("julia"),
	/* lli tells perf only of what MCJIT compiles. Julia tells GDB more than perf: inline frames
	   too. */
	.switches = SWITCHES(
		HARMLESS_VARIABLE("JITDUMPDIR", "%s"), HARMLESS_VARIABLE("ENABLE_GDBLISTENER", "1"),
		{ ROUTE_ARGUMENT, NULL, "--jit-kind=mcjit", "-jit-kind", .probe = LIST("--version"),
		  .effect = "this runs MCJIT in place of ORC" }),
	.advice = "start lli with --jit-kind=mcjit, or julia with ENABLE_JITPROFILING=1",
	.roles.native = RULES({ "llvm::*PassManager*::run*", JD_ROLE_COMPILER },
			      { "llvm::MCJIT::generateCodeForModule", JD_ROLE_COMPILER }),
	.wrote = wrote,
	.shifts_lines = true,
};
