#include "runtimes/v8.h"

const struct role_rule v8_native_roles[] = {
	{ "v8::internal::compiler::*", JD_ROLE_COMPILER },
	{ "v8::internal::maglev::*", JD_ROLE_COMPILER },
	{ "v8::internal::baseline::*", JD_ROLE_COMPILER },
	{ "v8::internal::Compiler::*", JD_ROLE_COMPILER },
	{ "v8::internal::Optimizing*Compile*", JD_ROLE_COMPILER },
	{ "v8::internal::BackgroundCompileTask::*", JD_ROLE_COMPILER },
	{ "v8::internal::wasm::*Compil*", JD_ROLE_COMPILER },
	{ "v8::internal::Heap::*Garbage*", JD_ROLE_GC },
	{ "v8::internal::Scavenge*", JD_ROLE_GC },
	{ "v8::internal::M*Collector::*", JD_ROLE_GC },
	{ "v8::internal::ConcurrentMarking::*", JD_ROLE_GC },
	{ "v8::internal::IncrementalMarking*", JD_ROLE_GC },
	{ "v8::internal::*Sweeper::*", JD_ROLE_GC },
	{ "v8::internal::P*Job::Run", JD_ROLE_GC },
	{ "v8::internal::MemoryAllocator::Unmapper::*", JD_ROLE_GC },
	{ 0 },
};

const struct role_rule v8_jit_roles[] = {
	/* Without --interpreted-frames-native-stack, all interpreted functions have this frame. */
	{ "Builtin: InterpreterEntryTrampoline*", JD_ROLE_UNNAMED_GUEST },
	/* A deoptimised function has this one until its callee returns. */
	{ "Builtin: *InterpreterEnterAt*", JD_ROLE_UNNAMED_GUEST },
	{ 0 },
};

/*
 * No setting that reaches a wrapper's children says where the dump goes. --perf-prof also turns on
 * V8's log, of which there is one for each thread that runs JavaScript.
 */
const struct stray_files v8_stray_files = {
	.unless_option = "--perf-prof-path",
	.log_pattern = "isolate-0x*-%s-v8.log",
	.log_starts = LIST("v8-", "new,", "delete,", "heap-", "code-", "script-source,",
			   "sfi-move,", "bytecode-flush"),
	.log_options = LIST("--log", "--prof"),
};

/* V8 runs its builtins both in the executable and in a copy, and its dump lists only one of them.
 */
const char *name_v8_builtin(const char *symbol, struct jd_buffer *name)
{
	struct text rest = text_of(symbol);

	if (!take_prefix(&rest, "Builtins_"))
		return NULL;

	bool is_handler = take_suffix(&rest, "Handler");
	const char *width = !is_handler || length_of(rest) <= strlen("Wide") ? ""
			    : take_suffix(&rest, "ExtraWide")                ? ".ExtraWide"
			    : take_suffix(&rest, "Wide")                     ? ".Wide"
									     : "";

	jd_put(name, rest.start, length_of(rest));
	jd_put_text(name, length_of(rest) ? width : width + 1);
	return is_handler ? "BytecodeHandler" : "Builtin";
}

/* A JavaScript function's frame has its context there, a tagged pointer. A stub's has an even mark.
 */
bool v8_builtin_may_lack_frame(uint64_t word)
{
	return word & 1;
}
