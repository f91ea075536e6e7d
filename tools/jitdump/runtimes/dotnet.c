/* .NET's CoreCLR. */
#include "runtimes/runtimes.h"

const struct runtime dotnet_runtime = {
	.name = "dotnet",
	.programs = LIST("dotnet"),
	.libraries = LIST("libcoreclr.so", "libclrjit.so", "libclrgc*.so"),
	/* Told of stubs in whole blocks, as by default, .NET 10 cuts its dump short. */
	.switches = SWITCHES(HARMLESS_VARIABLE("DOTNET_PerfMapEnabled", "2"),
			     HARMLESS_VARIABLE("DOTNET_PerfMapStubGranularity", "2"),
			     HARMLESS_VARIABLE("DOTNET_PerfMapJitDumpPath", "%s")),
	.attach = ATTACH_DOTNET,
.advice = "set DOTNET_PerfMapEnabled=2 and DOTNET_PerfMapStubGranularity=2",
	.roles = {
		.native = RULES({ "*libclrjit.so]", JD_ROLE_COMPILER }, { "CILJit::compileMethod", JD_ROLE_COMPILER },
				{ "???::GCHeap::GarbageCollect*", JD_ROLE_GC }),
		/* A stub's name has no parameters, or says that it is one. */
		.jit = RULES({ "*IL_STUB*", JD_ROLE_RUNTIME }, { "*stub<*", JD_ROLE_RUNTIME }, { "*::*(*", JD_ROLE_GUEST }, { "*", JD_ROLE_RUNTIME }),
		.threads = RULES({ ".NET Tiered*", JD_ROLE_COMPILER }, { ".NET BGC", JD_ROLE_GC }, { ".NET Server GC", JD_ROLE_GC }),
		.idle_stacks = LIST("*LowLevelLifoSemaphore::Wait*", "*::GateThreadStart(*", "*TimerQueue::TimerThread(*"),
	},
.spellings =
		SPELLINGS({ "", "[QuickJitted]", "QuickJitted", NULL },
			  { "", "[MinOptJitted]", "MinOptJitted", NULL },
			  { "", "[Optimized]", "Optimized", NULL },
			  { "", "[OptimizedTier1]", "OptimizedTier1", NULL },
			  { "", "[OptimizedTier1OSR]", "OptimizedTier1OSR", NULL },
			  { "", "[InstrumentedTier]", "InstrumentedTier", NULL },
			  { "", "[InstrumentedTierOptimized]", "InstrumentedTierOptimized", NULL },
			  { "", "[PreJIT]", "PreJIT", NULL }),
};
