#include "runtimes/naming.h"
#include "suite.h"

#include <stdio.h>

static const struct {
	const char *symbol, *parts;
} cases[] = {
	{ "JS:~f /a/w.js:1:17", "Interpreter|f|/a/w.js|1|17" },
	{ "JS:^get size /my files/w.js:2:3", "Baseline|get size|/my files/w.js|2|3" },
	{ "JS:o+'f file:///w.mjs:2:3", "Maglev|f|file:///w.mjs|2|3" },
	{ "JS:*'f node:fs:2:3", "Optimized|f|node:fs|2|3" },
	{ "JS:open w.js:2:3", "|open|w.js|2|3" },
	{ "JS: /w.js:2:3", "|<anonymous>|/w.js|2|3" },
	{ "LazyCompile:*f w.js:9", "Optimized|f|w.js|9|0" },
	{ "Eval:~ :1:1", "Interpreter|<anonymous>||1|1" },
	{ "JS:fib-3-liftoff", "Liftoff|fib||0|0" },
	{ "JS:fib-3-turbofan", "TurboFan|fib||0|0" },
	{ "Builtin:ArrayMap", "Builtin|ArrayMap||0|0" },
	{ "RegExp:a b:1:2", "RegExp|a b:1:2||0|0" },
	{ "JSC-FTL: f#ASJPXN", "FTL|f#ASJPXN||0|0" },
	{ "void [w] W::F(int32)[OptimizedTier1]", "OptimizedTier1|void [w] W::F(int32)||0|0" },
	{ "py::C.f:/a/w.py", "Interpreter|C.f|/a/w.py|0|0" },
	{ "[JIT] block in f@/a@b/w.rb:9", "YJIT|block in f|/a@b/w.rb|9|0" },
	{ "[JIT] -@@w.rb:1", "YJIT|-@|w.rb|1|0" },
	{ "[JIT] require@<internal:/a/k.rb>:36", "YJIT|require|/a/k.rb|36|0" },
	{ "[JIT] each@<internal:array>:219", "YJIT|each|<internal:array>|219|0" },
	{ "TRACE-12$f$3", "Trace|f||0|0" },
	{ "JIT$f", "|f||0|0" },
	{ "$w:f/2", "|w:f/2||0|0" },
	{ "$ (jquery.js:1:2)", "|$|jquery.js|1|2" },
	{ "Ion: f (a (copy).js:3:4)", "Ion|f|a (copy).js|3|4" },
	{ "Tier 2: f (a.js)", "Tier 2|f|a.js|0|0" },
	{ "Stub: enter (stubs.c:3)", "Stub|enter|stubs.c|3|0" },
	{ "Function: f (a.js:3)", "Function|f|a.js|3|0" },
	{ "StubRoutines (1)", "|StubRoutines (1)||0|0" },
	{ "long W.hot(int[], long)", "|long W.hot(int[], long)||0|0" },
	{ "std::sort", "|std::sort||0|0" },
	{ "block in f: g", "|block in f: g||0|0" },
};

START_TEST(a_symbol_splits_into_its_parts)
{
	struct jd_buffer storage = { 0 };
	struct jd_function function;
	char parts[256];

	split_symbol(cases[_i].symbol, &function, &storage);
	snprintf(parts, sizeof(parts), "%s|%s|%s|%u|%u", function.tier, function.name,
		 function.file, function.line, function.column);
	ck_assert_str_eq(parts, cases[_i].parts);
	jd_buffer_deinit(&storage);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_symbol_splits_into_its_parts, 0, JD_COUNT(cases));
}
