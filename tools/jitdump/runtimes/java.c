/* HotSpot, through our JVMTI agent. */
#include "runtimes/runtimes.h"

#define JAVA_OPTION(...)                                                \
	{                                                               \
		ROUTE_OPTIONS, "JAVA_TOOL_OPTIONS", .text = __VA_ARGS__ \
	}

const struct runtime java_runtime = {
	.name = "java",
	.programs = LIST("java"),
	.others = LIST("javac", "javadoc", "javap", "jar", "jarsigner", "jdeps", "jlink", "jmod",
		       "jpackage", "jshell", "jwebserver", "keytool"),
	.switches = SWITCHES(JAVA_OPTION("\"-agentpath:%s\"", "libjitdump-jvmti", WITH_ADAPTER),
			     JAVA_OPTION("-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
					 "DumpPerfMapAtExit", WITHOUT_ADAPTER,
					 LIST("-Xinternalversion")),
			     JAVA_OPTION("-XX:+PreserveFramePointer", "PreserveFramePointer",
					 ALWAYS, LIST("-Xinternalversion"))),
	.adapter = "../lib/libjitdump-jvmti.so",
	.adapter_folder = LIBDIR,
	.advice = "start it with -agentpath:libjitdump-jvmti.so -XX:+PreserveFramePointer",
};
