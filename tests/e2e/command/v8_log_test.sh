# shellcheck shell=bash
# What V8's log adds to a profile of node: inlined calls and deoptimisations.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

profile_node() {
	need_perf
	need node
	assert_status 0 timeout 100 jitdump record -- node "$@"
}

test_an_inlined_function_has_a_row_and_a_caller() {
	local input
	workload deopt.js
	profile_node deopt.js
	for input in perf.data perf.jit.data; do
		assert_self 1 area -i "$input"
		assert_equal "$(report_rows 'select(.function == "area") | "\(.file) \(.line)"' -i "$input")" "$PWD/deopt.js 2"
		# From a deoptimisation until area returns, total's frame has no name.
		assert_equal "$(report_rows 'select(.depth == 1 and .function != "[interpreted code]").function' \
			-i "$input" --guest --callers area)" total
	done
	perf script -i perf.jit.data -F ip,sym,srcline --max-stack 2 | grep -A 3 ' area .*(inlined)' >stacks
	assert_match '^ +deopt.js:3$' stacks
	assert_match '^ +deopt.js:7$' stacks
}

test_deoptimisations_are_those_that_node_traces() {
	local traced input
	workload deopt.js
	need node
	# With no compiler thread, two runs optimise at the same moments.
	traced=$(timeout 100 node --no-concurrent-recompilation --no-concurrent-osr --trace-deopt deopt.js |
		grep -c 'reason: wrong map)')
	profile_node --no-concurrent-recompilation --no-concurrent-osr deopt.js
	for input in perf.data perf.jit.data; do
		report_rows 'select(.kind == "deopt" and .reason == "wrong map") | "\(.count) \(.function):\(.line)"' \
			--by event -i "$input" >events
		assert_equal "$(awk '{ n += $1 } END { print n }' events)" "$traced" 'deoptimisations for a wrong map'
		assert_match "^[0-9]+ area:$(grep -n 'deoptimised here' deopt.js | cut -d: -f1)$" events
	done
	assert_match '^area keeps being deoptimised: .* deopt.js:3, for wrong map' <(jitdump report)
	assert_match 'total .* (Optimized|Maglev) +deopt .*wrong map' <(COLUMNS=200 jitdump report --by compilation)
	jitdump export -o profile.json
	assert_match 'wrong map' profile.json
}

test_deoptimisations_can_be_left_out() {
	workload deopt.js
	profile_node --no-log-deopt deopt.js
	assert_self 1 area
	assert_match '^No events were recorded' <(jitdump report --by event)
}

test_a_worker_has_them_too() {
	workload deopt.js
	profile_node -e 'new (require("worker_threads").Worker)("./deopt.js")'
	assert_self 1 area
	assert_match 'wrong map' <(report_rows 'select(.function == "area").reason' --by event)
}

test_names_and_paths_may_hold_anything() {
	mkdir 'a, é 😀'
	{ printf '\xef\xbb\xbf/* 😀 é */ ' && sed 's/area(/größe面(/; s/$/\r/' "$ROOT/tests/e2e/workloads/deopt.js"; } >'a, é 😀/m.js'
	profile_node 'a, é 😀/m.js'
	assert_self 1 größe面
	assert_equal "$(report_rows 'select(.function == "größe面").file')" "$PWD/a, é 😀/m.js"
	assert_match "^größe面 $PWD/a, é 😀/m.js:3$" <(report_rows '"\(.function) \(.file):\(.line)"' --by event)
	assert_match '^7$' <(report_rows 'select(.function == "total").line' --by line)
}

test_the_program_sees_no_difference() {
	need_perf
	need node
	mkdir folder
	{
		echo 'console.log(process.cwd(), process.execArgv, process.argv.slice(2)); process.chdir("/");'
		sed 's/30000/3000/' "$ROOT/tests/e2e/workloads/deopt.js"
		echo 'console.error("own words"); process.exitCode = 7;'
	} >folder/main.js
	assert_status 7 timeout 100 env -C folder node main.js a
	mv out plain
	assert_status 7 timeout 100 jitdump record -- env -C folder node main.js a
	diff plain out
	assert_match '^own words$' err
	assert_equal "$(ls -A folder)" main.js 'the working folder'
	assert_match 'wrong map' <(jitdump report --by event)
}

test_a_function_that_stays_interpreted_is_pointed_out() {
	local compilers_off=(--no-opt --no-sparkplug)
	! timeout 60 node --no-maglev -e 0 2>/dev/null || compilers_off+=(--no-maglev)
	echo 'function slow() { let s = 0; for (let i = 0; i < 6e7; i++) s = (s * 31 + i) % 1000003; return s; } slow();' >slow.js
	profile_node --max-lazy "${compilers_off[@]}" slow.js
	assert_match '^slow is hot but stays in a low tier, Interpreter' <(jitdump report)
	profile_node slow.js
	assert_no_match 'low tier' <(jitdump report)
}

test_a_log_past_the_limit_is_left_out() {
	workload deopt.js
	profile_node deopt.js
	truncate -s 3G "$(find perf.data.dumps -name '*-v8.log')"
	assert_self 5 total
	assert_match 'v8.log is not read.*larger than 2 GiB' err
}
