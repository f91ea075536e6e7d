/* CPython, which gives each function a small trampoline into its interpreter. */
#include "runtimes/runtimes.h"

/* "name:file" */
static bool split_cpython(struct symbol_parts *parts)
{
	const char *colon = find_text(parts->name, ":");

	if (colon) {
		parts->file = (struct text){ colon + 1, parts->name.end };
		parts->name.end = colon;
	}
	return true;
}

const struct runtime python_runtime = {
	.name = "python",
	.programs = LIST("python"),
	/* 3.12 knows only the second, which writes a map. Later ones prefer the first. */
	.switches = SWITCHES({ ROUTE_VARIABLE, "PYTHON_PERF_JIT_SUPPORT", "1",
			       .effect = "this turns CPython's own JIT off, if it is on", .is_harmless = true, .harmful_with = LIST("PYTHON_JIT") },
			     { ROUTE_VARIABLE, "PYTHONPERFSUPPORT", "1", .is_harmless = true, .harmful_with = LIST("PYTHON_JIT") }),
	.libraries = LIST("libpython*"),
	/* Its functions are only callers of the interpreter, which has no frame pointers. */
	.stack_dump_size = 65528,
	.only_interprets = true,
.roles = {
		.native = RULES({ "_PyEval_EvalFrameDefault*", JD_ROLE_INTERPRETER }, { "_TAIL_CALL_*", JD_ROLE_INTERPRETER },
			{ "gc_collect*", JD_ROLE_GC }, { "_PyGC_Collect*", JD_ROLE_GC }, { "_PyAST_Compile", JD_ROLE_COMPILER }),
		.idle_stacks = LIST("_worker;Thread.run;*", "Condition.wait;Queue.get;*Thread.run;*"),
	},
	.advice = "start it with -X perf_jit",
	.spellings = SPELLINGS({ "py::", "", "Interpreter",  split_cpython }),
};
