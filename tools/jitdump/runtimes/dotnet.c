/* .NET's CoreCLR. */
#include "runtimes/runtimes.h"

const struct runtime dotnet_runtime = {
	.name = "dotnet",
	.programs = LIST("dotnet"),
	/* Told of stubs in whole blocks, as by default, .NET 10 cuts its dump short. */
	.switches = SWITCHES(VARIABLE("DOTNET_PerfMapEnabled", "2"),
			     VARIABLE("DOTNET_PerfMapStubGranularity", "2"),
			     VARIABLE("DOTNET_PerfMapJitDumpPath", "%s")),
	.advice = "set DOTNET_PerfMapEnabled=2 and DOTNET_PerfMapStubGranularity=2",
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
