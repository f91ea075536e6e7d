# shellcheck shell=bash
# A JIT's own interpreted frames and events, with minijit as the JIT.
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# profile_hot RECORD_OPTION MINIJIT_OPTIONS...
profile_hot() {
	need_perf
	need_x86_64
	sed 's/15000/5000/' "$ROOT/tools/minijit/examples/hot.mj" >hot.mj
	assert_status 0 timeout 100 jitdump record -e cpu-clock:u -F 999 "$1" -- minijit "${@:2}" hot.mj
}

test_every_view_and_stock_perf_name_them() {
	local input
	profile_hot --call-graph=dwarf --tier=interpreter
	for input in perf.data perf.jit.data; do
		assert_self 90 leaf_hot --guest -i "$input"
		assert_equal "$(report_rows .line --by line --guest -i "$input" | sed -n 1p)" 7 'the hot line'
		assert_equal "$(report_rows .function --guest --callers leaf_hot -i "$input" | head -n 3 | xargs)" 'leaf_hot mid outer'
	done
	perf_rows perf.jit.data sym --children >rows
	assert_share 90 'Interpreter: leaf_hot \(.*hot.mj:' rows
	assert_status 0 jitdump check perf.data.dumps/*/*/jit-*.dump
	assert_status 0 perf inject --jit -i perf.data -o stock.data
	assert_no_match . err
}

test_with_no_stack_dump_none_is_guessed() {
	profile_hot -g --tier=interpreter
	assert_equal "$(total_percent leaf_hot)" 0 'time in leaf_hot'
	assert_match 'call-graph dwarf' err
}

test_events_and_compilations_tell_a_functions_history() {
	profile_hot --call-graph=dwarf --interpret=2
	report_rows 'select(.function == "mid") | "\(.kind) \(.count) \(.reason)"' --by event >events
	assert_match '^Tier-up 1 .*Baseline' events
	assert_match '^Tier-up 1 .*Optimized' events
	assert_equal "$(report_rows 'select(.function == "mid" and .bytes > 0 and .time_ns != null).tier' --by compilation | xargs)" \
		'Baseline Optimized' 'its compilations'
	diff <(jitdump report --by event --json) <(jitdump report --by event --json -i perf.jit.data)
	assert_equal "$(report_rows .kind --by event --from 99% | wc -l)" 0 'events at the end'
}
