/* HotSpot, through our JVMTI agent. */
#include "runtimes/runtimes.h"
#include "support/memory.h"

#define JAVA_OPTION(...)                                                                     \
	{                                                                                    \
		ROUTE_OPTIONS, "JAVA_TOOL_OPTIONS", .is_harmless = true, .text = __VA_ARGS__ \
	}

/* Appends the type that a descriptor starts with. Returns what follows it, or NULL. */
static const char *put_type(struct jd_buffer *out, const char *descriptor)
{
	static const char letters[] = "BCDFIJSZV";
	static const char *const names[] = { "byte", "char",  "double",  "float", "int",
					     "long", "short", "boolean", "void" };
	size_t dimensions = strspn(descriptor, "[");
	const char *type = descriptor + dimensions, *end = type;

	if (*type == 'L' && (end = strchr(type, ';'))) {
		while (++type < end)
			jd_put_u8(out, *type == '/' ? '.' : *type);
	} else if (*type && strchr(letters, *type)) {
		jd_put_text(out, names[strchr(letters, *type) - letters]);
	} else {
		return NULL;
	}
	while (dimensions--)
		jd_put_text(out, "[]");
	return end + 1;
}

/* perf's own agent writes "Ljava/lang/String;charAt(I)C" for java.lang.String.charAt(int). */
static char *demangle(const char *symbol)
{
	struct jd_buffer name = { 0 };
	const char *next = symbol[0] == 'L' ? put_type(&name, symbol) : NULL;
	const char *parameters = next ? strchr(next, '(') : NULL;

	if (parameters)
		jd_put_format(&name, ".%.*s(", (int)(parameters - next), next);
	for (next = parameters ? parameters + 1 : NULL; next && *next != ')';) {
		jd_put_text(&name, next > parameters + 1 ? ", " : "");
		next = put_type(&name, next);
	}
	jd_put_u8(&name, ')');
	if (next)
		return (char *)string_of(&name);
	jd_buffer_deinit(&name);
	return NULL;
}

/* "Shop$$Lambda$26/0x00007fe07c003b10.apply": a hidden class has its address, and a lambda its
 * number. */
static void drop_class_address(char *name)
{
	char *address = strstr(name, "/0x"), *number = strstr(name, "$$Lambda$");

	if (!address)
		return;

	const char *rest = address + strcspn(address, ".");

	memmove(number && number < address ? number + strlen("$$Lambda") : address, rest,
		strlen(rest) + 1);
}

const struct runtime java_runtime = {
	.name = "java",
	.programs = LIST("java"),
	.others = LIST("javac", "javadoc", "javap", "jar", "jarsigner", "jdeps", "jlink", "jmod",
		       "jpackage", "jshell", "jwebserver", "keytool", "mvn", "mvnw", "gradle", "gradlew", "ant", "sbt", "kotlinc", "scala", "clojure"),
	.libraries = LIST("libjvm.so"),
	.switches = SWITCHES(JAVA_OPTION("\"-agentpath:%s\"", "libjitdump-jvmti", WITH_ADAPTER),
			     JAVA_OPTION("-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
					 "DumpPerfMapAtExit", WITHOUT_ADAPTER,
					 LIST("-Xinternalversion")),
			     JAVA_OPTION("-XX:+PreserveFramePointer", "PreserveFramePointer",
					 ALWAYS, LIST("-Xinternalversion")),
	/* A daemon that is running already would do the work out of perf's sight. */
	{ ROUTE_OPTIONS, "GRADLE_OPTS", "-Dorg.gradle.daemon=false", "daemon", .only_with = LIST("gradle", "gradlew"),
		.effect = "Gradle starts afresh, with no daemon" }),
	.adapter = "../lib/libjitdump-jvmti.so",
	.adapter_folder = LIBDIR,
	/* A JVM that writes an archive for class data sharing exits if it has any agent. */
	.adapter_conflicts = LIST("ArchiveClassesAtExit", "AutoCreateSharedArchive",
				  "RecordDynamicDumpInfo", "-Xshare:dump", "DumpSharedSpaces",
				  "AOTCacheOutput", "AOTMode=record", "AOTMode=create"),
	/* An interpreted frame's method is in the stack itself. */
	.stack_dump_size = 65528,
.demangle = demangle,
	.drop_passing_details = drop_class_address,
	.roles = {
		.native = RULES({ "CompileBroker::*", JD_ROLE_COMPILER }, { "VM_G1*::doit", JD_ROLE_GC },
			{ "VM_*Collect*::doit", JD_ROLE_GC }, { "VM_ParallelGC*::doit", JD_ROLE_GC }),
		/* In the JVM's own map nothing has a tier, and a method is known by its parameters. */
		.jit = RULES({ ": Interpreter", JD_ROLE_UNNAMED_GUEST }, { ": *.*(*", JD_ROLE_GUEST }, { ": *", JD_ROLE_RUNTIME }),
		.threads = RULES({ "C[12] Compiler*", JD_ROLE_COMPILER }, { "JVMCI*", JD_ROLE_COMPILER }, { "Sweeper thread", JD_ROLE_COMPILER },
			{ "GC Thread#*", JD_ROLE_GC }, { "G1 *", JD_ROLE_GC }, { "ZWorker*", JD_ROLE_GC }, { "ZDriver*", JD_ROLE_GC }, { "Shenandoah*", JD_ROLE_GC }),
		.idle_stacks = LIST("*ThreadPoolExecutor.getTask(*", "*ForkJoinPool.awaitWork(*", "*ReferenceQueue.remove*",
			"*Reference.waitForReferencePendingList(*", "*TimerThread.mainLoop(*"),
	},
	.attach = ATTACH_HOTSPOT,
.advice = "start it with -agentpath:libjitdump-jvmti.so -XX:+PreserveFramePointer",
};
