/* Libraries that tell of their code through Intel's JIT profiling API, such as oneDNN. */
#include "runtimes/runtimes.h"

const struct runtime itt_runtime = {
	.name = "itt",
	.is_library = true,
	.switches = SWITCHES({ ROUTE_VARIABLE, "INTEL_JIT_PROFILER64", "%s", .when = WITH_ADAPTER,
			       .is_harmless = true }),
	.adapter = "../lib/libjitdump-itt.so",
	.adapter_folder = LIBDIR,
	.advice = "set INTEL_JIT_PROFILER64 to the path of libjitdump-itt.so",
};
