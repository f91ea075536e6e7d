#include "runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>

#include "code_cache.h"
#include "codegen.h"
#include "profiling.h"
#include "tiers.h"

/* Loops don't count: a running call stays in its tier, so only more calls can gain. */
#define HOT_CALLS 1000
#define MAX_STACK_SIZE (8 << 20)

static struct {
	struct program program;
	struct options options;
	struct code_cache cache;
	entry_point *compile_stub;
	const uintptr_t *stack_base;
	uintptr_t stack_limit;
	unsigned baseline_compilations, optimized_compilations;
} runtime;

static struct blob *install(struct assembler *a, const char *tier, const char *name,
			    const struct function *function)
{
	size_t slack = runtime.options.no_slack ? 0 : profiling_slack(a);
	struct blob *blob = code_cache_allocate(&runtime.cache, a->size, slack);

	x86_finish(a, blob->code);
	profiling_publish(a, blob->code, slack, tier, name, function);
	return blob;
}

/* Gives the function its first code, or replaces its Baseline code. */
static void compile_next_tier(struct function *function, const uintptr_t *stack_top)
{
	bool optimize = function->blob || runtime.options.tiers == ONLY_OPTIMIZED;
	const char *tier = optimize ? "Optimized" : "Baseline";
	struct assembler a = { 0 };

	if (function->blob || function->interpreted_calls)
		profiling_tier_up(function, tier);
	if (function->blob)
		function->blob->is_retired = true;
	code_cache_sweep(&runtime.cache, stack_top, runtime.stack_base);

	profiling_begin(&a);
	if (optimize) {
		compile_optimized(&a, function, runtime.stack_limit);
		runtime.optimized_compilations++;
	} else {
		compile_baseline(&a, function, runtime.stack_limit,
				 runtime.options.tiers == TIER_UP ? runtime.compile_stub : NULL);
		runtime.baseline_compilations++;
	}
	function->blob = install(&a, tier, function->name, function);
	function->entry = (entry_point *)function->blob->code;
}

/* An entry point that compiles the function and then restarts the call. */
static entry_point *make_compile_stub(void)
{
	/* The arguments, and rax to align the stack. */
	static const enum x86_register kept[] = { RDI, RSI, RDX, RCX, R8, R9, RAX };
	struct assembler a = { 0 };
	int32_t frame_size = 8;

	profiling_begin(&a);
	note_op(&a, NO_BYTECODE, "prologue");
	for (size_t i = 0; i < LENGTH(kept); i++) {
		x86_push(&a, kept[i]);
		note_cfa(&a, RSP, frame_size += 8);
	}
	note_op(&a, NO_BYTECODE, "compile");
	x86_move(&a, REG(RSI), REG(RSP));
	emit_c_call(&a, (uintptr_t)compile_next_tier);
	note_op(&a, NO_BYTECODE, "epilogue");
	for (size_t i = LENGTH(kept); i--;) {
		x86_pop(&a, kept[i]);
		note_cfa(&a, RSP, frame_size -= 8);
	}
	x86_unary(&a, X86_JMP, MEM(RDI, offsetof(struct function, entry)));
	return (entry_point *)install(&a, "Stub", "compile", NULL)->code;
}

static int64_t enter_interpreter(struct function *function, ...)
{
	int64_t arguments[MAX_PARAMETERS];
	va_list list;

	va_start(list, function);
	for (uint32_t i = 0; i < function->parameter_count; i++)
		arguments[i] = va_arg(list, int64_t);
	va_end(list);
	if (!function->interpreted_calls)
		profiling_describe_function(function);
	if (++function->interpreted_calls == runtime.options.calls_to_interpret)
		function->entry = runtime.compile_stub;
	return interpret(function, arguments, runtime.stack_limit);
}

/* Half of the stack is left for the environment, the compilers and the C library. */
static size_t usable_stack_size(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur > MAX_STACK_SIZE)
		return MAX_STACK_SIZE / 2;
	return limit.rlim_cur / 2;
}

void run_program(struct program program, struct options options)
{
	if (options.tiers == ONLY_INTERPRETER)
		options.calls_to_interpret = UINT64_MAX;
	runtime.program = program;
	runtime.options = options;
	runtime.stack_base = __builtin_frame_address(0);
	runtime.stack_limit = (uintptr_t)runtime.stack_base - usable_stack_size();
	code_cache_init(&runtime.cache);
	runtime.compile_stub = make_compile_stub();
	for (struct function *function = program.functions; function; function = function->next) {
		function->entry =
			options.calls_to_interpret ? enter_interpreter : runtime.compile_stub;
		function->calls_until_hot = HOT_CALLS;
	}

	program.start->entry(program.start);

	if (options.print_stats)
		fprintf(stderr,
			"baseline compilations: %u\n"
			"optimized compilations: %u\n"
			"frees: %u\n"
			"reused addresses: %u\n",
			runtime.baseline_compilations, runtime.optimized_compilations,
			runtime.cache.frees, runtime.cache.reuses);
}
