# shellcheck shell=bash
# A name that may be wrong is corrected, or else every command says so.
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

export JITDUMP=dump,flat,dir=.

# assert_all_warn REGEX FUNCTION: before and after injection.
assert_all_warn() {
	local command
	for command in report "annotate $2" 'export -o out.svg' inject 'report -i perf.jit.data'; do
		# shellcheck disable=SC2086 # several words
		assert_status 0 jitdump $command
		assert_match "$1" err
	done
}

assert_finding() {
	jitdump check jit-*.dump >findings || true
	assert_match "$1" findings
}

test_a_time_namespace_is_corrected() {
	local offset name
	need_x86_64
	unshare -T -f true || skip 'time namespaces are not allowed'
	for offset in -20 +20; do
		rm -f jit-*.dump
		record -- unshare -T -f "--monotonic=$offset" odd_jit turns >pid
		for name in function0 function19; do
			assert_self 3 "$name"
			assert_at_most "$(self_percent "$name")" 8
		done
		assert_all_warn 'time namespace' function3
		assert_finding clock-offset
	done
}

test_a_false_tick_flag_is_corrected() {
	record_odd_jit bare jit-@.dump hot ticks
	assert_self 80 hot
	assert_status 0 jitdump inject
	assert_match 'repaired .*ticks' err
	assert_finding false-ticks
}

test_a_dump_that_was_cut() {
	record_odd_jit turns
	truncate -s 601 "jit-$pid.dump"
	assert_all_warn 'stopped or was cut' function0
	assert_finding cut-record
}

test_a_dump_with_no_room_for_its_stop() {
	need_x86_64
	record -- prlimit --fsize=600 odd_jit turns >pid || true
	assert_all_warn 'stopped' function0
	assert_finding dump-stopped
}

test_a_map_from_a_later_owner_of_the_pid() {
	record_odd_jit bare /tmp/perf-@.map hot
	assert_status 0 jitdump report
	assert_no_match warning err
	touch -d '1 hour' "/tmp/perf-$pid.map"
	assert_status 0 jitdump report
	assert_match 'later process with the same pid' err
}

test_code_that_is_all_zeros() {
	record_odd_jit bare jit-@.dump hot zeros
	assert_all_warn 'only zeros' hot
	assert_finding zero-code
}

test_stacks_that_the_kernel_cut() {
	need_x86_64
	record -g -- odd_jit deep >pid
	assert_status 0 jitdump report
	assert_match "totals and callers are too low.*kernel's limit on frames" err
}

test_replays_and_inherited_code_are_one_compilation() {
	local replay
	need jq
	for replay in 1 0; do
		JITDUMP_REPLAY=$replay record_odd_jit workers 1 30 compile
		assert_self 40 function0
		assert_equal "$(jq '.rows[] | select(.function == "function0").compilations' out)" 1
	done
}
