# shellcheck shell=bash
# The tests of V8's log and frames again, with the node of Debian 12, whose dump has no columns.
# shellcheck source=tests/e2e/command/v8_log_test.sh
. "$ROOT/tests/e2e/command/v8_log_test.sh"
# shellcheck source=tests/e2e/command/call_frames_test.sh
. "$ROOT/tests/e2e/command/call_frames_test.sh"

need "$BUILD/deps/node-18/bin/node"
PATH=$BUILD/deps/node-18/bin:$PATH

test_an_inlined_function_keeps_its_compilations() {
	workload deopt.js
	profile_node deopt.js
	assert_no_match 'unrecognized flag' err
	report_rows 'select(.function == "area").compilations' >counts
	assert_equal "$(wc -l <counts)" 1 rows
	assert_at_least "$(<counts)" 2 compilations
}

test_a_source_map_is_not_passed_over_in_silence() {
	workload deopt.js
	echo '{"version":3,"sources":["a.ts"],"names":[],"mappings":"AAAA"}' >deopt.js.map
	echo '//# sourceMappingURL=deopt.js.map' >>deopt.js
	profile_node deopt.js
	assert_match 'deopt.js keeps its generated names.*needs columns' err
}
