#include "runtimes/runtimes.h"

#include <ctype.h>

/* Relative to BINDIR. The build gives the configured ones. */
#ifndef LIBDIR
#define LIBDIR "../lib"
#define DATADIR "../share"
#endif

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SWITCHES(...) ((const struct runtime_switch[]){ __VA_ARGS__, { 0 } })

#define VARIABLE(name, value)                         \
	{                                             \
		ROUTE_VARIABLE, name, .text = (value) \
	}
#define NODE_OPTION(name)                                                            \
	{                                                                            \
		ROUTE_OPTIONS, "NODE_OPTIONS", "--" name, .probe = LIST("--version") \
	}
#define JAVA_OPTION(...)                                                \
	{                                                               \
		ROUTE_OPTIONS, "JAVA_TOOL_OPTIONS", .text = __VA_ARGS__ \
	}
#define PHP_SETTING(line)                                                  \
	{                                                                  \
		ROUTE_PHP_INI, "PHP_INI_SCAN_DIR", .text = "opcache." line \
	}
/* Our file is read after the user's, so it must be silent on what those have turned on. */
#define PHP_DEFAULT(name, value)                                                                 \
	{                                                                                        \
		ROUTE_PHP_INI, "PHP_INI_SCAN_DIR", "opcache." name "=" value,                    \
			.probe = LIST("-r", "exit((int)!in_array((string)ini_get('opcache." name \
					    "'), ['', '0', 'off', 'disable'], true));")          \
	}

const struct runtime runtimes[] = {
	{
		.name = "node",
		.programs = LIST("node", "nodejs"),
		.switches = SWITCHES(NODE_OPTION("perf-prof"),
				     NODE_OPTION("interpreted-frames-native-stack")),
		.litters_without = "--perf-prof-path",
		.advice = "start it with --perf-prof",
	},
	{
		.name = "java",
		.programs = LIST("java"),
		.others = LIST("javac", "javadoc", "javap", "jar", "jarsigner", "jdeps", "jlink",
			       "jmod", "jpackage", "jshell", "jwebserver", "keytool"),
		.switches = SWITCHES(
			JAVA_OPTION("\"-agentpath:%s\"", "libjitdump-jvmti", WITH_ADAPTER),
			JAVA_OPTION("-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
				    "DumpPerfMapAtExit", WITHOUT_ADAPTER,
				    LIST("-Xinternalversion")),
			JAVA_OPTION("-XX:+PreserveFramePointer", "PreserveFramePointer", ALWAYS,
				    LIST("-Xinternalversion"))),
		.adapter = "../lib/libjitdump-jvmti.so",
		.adapter_folder = LIBDIR,
		.advice = "start it with -agentpath:libjitdump-jvmti.so -XX:+PreserveFramePointer",
	},
	{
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
	},
	{
		.name = "erlang",
		.programs = LIST("erl"),
		.others = LIST("beam.smp", "erlc", "escript", "elixir", "elixirc", "iex", "mix"),
		.switches = SWITCHES({ ROUTE_OPTIONS, "ERL_AFLAGS", "+JPperf true", "+JPperf",
				       .probe = LIST("+V") }),
		.advice = "start it with +JPperf true",
	},
	{
		.name = "python",
		.programs = LIST("python"),
		/* 3.12 knows only the second, which writes a map. Later ones prefer the first. */
		.switches = SWITCHES(VARIABLE("PYTHON_PERF_JIT_SUPPORT", "1"),
				     VARIABLE("PYTHONPERFSUPPORT", "1")),
		/* Its functions are only callers of the interpreter, which has no frame pointers.
		 */
		.call_graph = "dwarf",
		.advice = "start it with -X perf_jit",
	},
	{
		.name = "php",
		.programs = LIST("php"),
		.others = LIST("php-cgi", "php-fpm"),
		.switches = SWITCHES(
			PHP_SETTING("enable_cli=1"), PHP_SETTING("file_update_protection=0"),
			PHP_DEFAULT("jit", "tracing"), PHP_DEFAULT("jit_buffer_size", "64M"),
			PHP_DEFAULT("jit_debug", "0x30")),
		.advice = "start it with -d opcache.jit_debug=0x30",
	},
	{
		.name = "jsc",
		.programs = LIST("jsc"),
		.switches = SWITCHES(VARIABLE("JSC_useJITDump", "true"),
				     VARIABLE("JSC_jitDumpDirectory", "%s")),
		.advice = "set JSC_useJITDump=true",
	},
	{
		.name = "dotnet",
		.programs = LIST("dotnet"),
		/* Told of stubs in whole blocks, as by default, .NET 10 cuts its dump short. */
		.switches = SWITCHES(VARIABLE("DOTNET_PerfMapEnabled", "2"),
				     VARIABLE("DOTNET_PerfMapStubGranularity", "2"),
				     VARIABLE("DOTNET_PerfMapJitDumpPath", "%s")),
		.advice = "set DOTNET_PerfMapEnabled=2 and DOTNET_PerfMapStubGranularity=2",
	},
	{
		.name = "ruby",
		.programs = LIST("ruby"),
		.switches = SWITCHES({ ROUTE_OPTIONS, "RUBYOPT", "--yjit-perf", "--yjit-perf",
				       .probe = LIST("--disable-gems", "-e", "") }),
		.advice = "start it with --yjit-perf",
	},
	{
		.name = "llvm",
		.programs = LIST("lli"),
		.others = LIST("julia"),
		/* lli tells perf only of what MCJIT compiles. ENABLE_JITPROFILING is Julia's. */
		.switches =
			SWITCHES(VARIABLE("JITDUMPDIR", "%s"), VARIABLE("ENABLE_JITPROFILING", "1"),
				 { ROUTE_ARGUMENT, NULL, "--jit-kind=mcjit", "-jit-kind",
				   .probe = LIST("--version") }),
		.advice = "start lli with --jit-kind=mcjit, or julia with ENABLE_JITPROFILING=1",
	},
	{ 0 },
};

/* python3.13t, lli-14 and luajit-2.1.0-beta3 have versions; node-gyp is another program. */
static bool is_version_of(const char *program, const char *command)
{
	size_t length = strlen(program);
	const char *name = basename(command);

	if (strncmp(name, program, length) != 0)
		return false;
	name += length;
	return !name[0] || isdigit((uint8_t)name[name[0] == '-']);
}

static bool is_among(const char *const *programs, const char *command)
{
	for (; programs && *programs; programs++) {
		if (is_version_of(*programs, command))
			return true;
	}
	return false;
}

bool is_runtime_program(const struct runtime *runtime, const char *command)
{
	return is_among(runtime->programs, command);
}

const struct runtime *find_runtime(const char *name)
{
	for (const struct runtime *runtime = runtimes; runtime->name; runtime++) {
		if (strcmp(name, runtime->name) == 0 || is_runtime_program(runtime, name) ||
		    is_among(runtime->others, name))
			return runtime;
	}
	return NULL;
}
