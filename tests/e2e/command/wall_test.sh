# shellcheck shell=bash
# `jitdump record --wall`.
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# It blocks for 0.6 s in `nap`, computes for 0.2 s, and has node's pools of idle threads beside it.
napper() {
	need_perf
	need node jq
	echo 'function nap() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600) }
		function work() { for (const end = Date.now() + 200; Date.now() < end;); }
		require("fs").stat(".", () => { nap(); work() })' >nap.js
}

need_kernel_samples() {
	perf stat -e cpu-clock:k -o /dev/null true 2>/dev/null || skip 'perf may not sample the kernel'
}

test_a_wait_counts_under_the_function_that_blocked() {
	napper
	need_kernel_samples
	assert_status 0 timeout 60 jitdump record --wall -- node nap.js
	assert_match '% +([|`]- )?nap ' err
	jitdump report --json --guest --callers '[off CPU]' >callers 2>err
	assert_match 'threads waited for work' err
	jq '.rows[] | select(.depth == 1 and .function == "nap").total_weight / 1e9' callers >seconds
	assert_at_least "$(<seconds)" 0.59 'the wait in nap'
	assert_at_most "$(<seconds)" 0.9 'the wait in nap'
	assert_at_most "$(jq '.weight / .duration_ns' callers)" 1.5 'threads that count at one time'

	jitdump report --json -i perf.jit.data --guest --callers '[off CPU]' >again
	cmp callers again
	assert_equal "$(self_percent '[off CPU]' -e cpu-clock)" 0 'waits among CPU time'
	assert_at_least "$(jitdump report --json -t node | jq '.weight / .duration_ns')" 4 'threads with -t'
	assert_equal "$(jitdump report --json --from 0.3 --to 0.5 --focus '^nap$' | jq '.weight / 1e6 <= 200')" true 'a wait that is cut'

	jitdump export -o out.json
	jq '.meta.interval * ([.threads[].samples.data | length] | max)' out.json >milliseconds
	assert_at_least "$(<milliseconds)" 750 "the main thread's timeline"
	perf report -i perf.jit.data --stdio >/dev/null
}

test_an_ordinary_user_gets_waits_by_thread() {
	local as_user=()
	napper
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip 'kernel.perf_event_paranoid is not 2'
	if [[ $(id -u) == 0 ]]; then
		need setpriv
		as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
		chmod 777 .
	fi
	cp "$(command -v jitdump)" .
	assert_status 0 "${as_user[@]}" timeout 60 ./jitdump record --wall -- "$(command -v node)" nap.js
	assert_match 'with no stacks; those need' err
	assert_status 0 "${as_user[@]}" ./jitdump report --by thread --json
	assert_match 'has no stacks' err
	assert_equal "$(jq '.rows[0] | .tid == .pid and (.tiers[] | select(.tier == "Off CPU").self_weight) > 590e6' out)" true
	assert_at_most "$(jq '.weight / .duration_ns' out)" 1.5 'threads that count at one time'
}

test_a_program_that_only_sleeps() {
	need_perf
	need jq
	jitdump record --wall --runtime none -- sleep 0.3
	assert_self 90 '[off CPU]'
}

test_switches_in_another_recording_are_no_wall_time() {
	record --switch-events -F 10000 -- sh -c 'sleep 0.1; ls -R /usr/include >/dev/null'
	assert_equal "$(self_percent '[off CPU]')" 0
	assert_status 2 jitdump record --wall -e cycles -- true
}
