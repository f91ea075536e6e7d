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
			       .effect = "this turns CPython's own JIT off, if it is on" },
			     VARIABLE("PYTHONPERFSUPPORT", "1")),
	/* Its functions are only callers of the interpreter, which has no frame pointers.
	 */
	.call_graph = "dwarf",
	.advice = "start it with -X perf_jit",
	.spellings = SPELLINGS({ "py::", "", "", split_cpython }),
};
