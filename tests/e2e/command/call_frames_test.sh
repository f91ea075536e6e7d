# shellcheck shell=bash
# Callers in node, also of code that is sampled while its frame is not whole.
# shellcheck source=tests/e2e/support/stacks_lib.sh
. "$ROOT/tests/e2e/support/stacks_lib.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

assert_no_caller_is_skipped_in_low_tier() {
	local options=(--no-opt "$@")
	need node
	! timeout 60 node --no-maglev -e 0 2>/dev/null || options+=(--no-maglev)
	assert_no_caller_is_skipped node "${options[@]}"
}

test_v8s_interpreter_skips_no_caller() {
	assert_no_caller_is_skipped_in_low_tier --no-sparkplug
}

test_v8s_baseline_code_skips_no_caller() {
	assert_no_caller_is_skipped_in_low_tier
}

test_v8s_optimised_code_skips_no_caller() {
	assert_no_caller_is_skipped node --no-turbo-inlining
}

# inner, middle and outer are one optimised frame, which V8 rebuilds as three before it calls spin.
test_the_callers_of_a_deoptimised_function_keep_a_frame() {
	local graph input
	need_perf
	need node
	cat >resumed.js <<-'END'
		function spin() { for (const end = Date.now() + 500; Date.now() < end;); }
		function inner(shape, spins) { const width = shape.width; if (spins) spin(); return width; }
		function middle(shape, spins) { return inner(shape, spins) + 1; }
		function outer(shape, spins) { return middle(shape, spins) + 1; }
		%NeverOptimizeFunction(spin);
		%PrepareFunctionForOptimization(inner);
		%PrepareFunctionForOptimization(middle);
		%PrepareFunctionForOptimization(outer);
		outer({ width: 1 }, false);
		%OptimizeFunctionOnNextCall(outer);
		outer({ width: 1 }, false);
		outer({ other: 0, width: 1 }, true);
	END
	for graph in dwarf,32768 fp; do
		assert_status 0 timeout 100 jitdump record --call-graph "$graph" -- node --allow-natives-syntax resumed.js
		for input in perf.data perf.jit.data; do
			assert_equal "$(report_rows .function --guest --callers spin -i "$input" | sed -n 1,3p | xargs)" \
				'spin inner [interpreted code]' "callers by $graph in $input"
		done
	done
}
