/* Deno, which is built on V8. */
#include "runtimes/v8.h"

#define V8_FLAG(name, ...)                                                                 \
	{                                                                                  \
		ROUTE_COMMAS, "DENO_V8_FLAGS", "--" name, .is_harmless = true, __VA_ARGS__ \
	}

const struct runtime deno_runtime = {
	.name = "deno",
	.programs = LIST("deno"),
	.switches = SWITCHES(
		V8_FLAG("perf-prof", .when = IN_WRITABLE_FOLDER),
		V8_FLAG("interpreted-frames-native-stack", .unless = LIST("--cpu-prof", "--prof"))),
	.advice = "start it with --v8-flags=--perf-prof,--interpreted-frames-native-stack",
	.stray_files = &v8_stray_files,
	V8_FIELDS,
};
