# shellcheck shell=bash
# `jitdump inject` gives true names from every form of perf.data, and carries the rest unchanged.

# shellcheck source=tests/e2e/support/truth_lib.sh
. "$ROOT/tests/e2e/support/truth_lib.sh"

readonly sample_records='^record 9 '

# assert_carried REGEX [ORIGINAL]: these lines of `recording_edit list` exist, and are the same in
# perf.jit.data.
assert_carried() {
	recording_edit list "${2:-perf.data}" | grep -E "$1" | sort >original.parts
	recording_edit list perf.jit.data | grep -E "$1" | sort >injected.parts
	cmp original.parts injected.parts || fail "these changed: $1"
}

# check_file SCENARIO [RECORD OPTIONS]
check_file() {
	play "$@"
	inject
	assert_truth
	assert_carried "$sample_records"
	assert_carried '^attribute '
}

# need_recording OPTIONS: skips when this perf or kernel can't record in that way.
need_recording() {
	need_truth_jit
	record "$@" -o probe.data -- true || skip "perf record $* is not available"
}

# record_pipe_format SCENARIO [RECORD OPTIONS]
record_pipe_format() {
	need_truth_jit
	record "${@:2}" -o - -- truth_jit "$1" >perf.data
}

assert_event_sampled() {
	perf script -i perf.jit.data -F event >events
	assert_match "$1" events
}

test_file() {
	check_file reuse
	# Only the build ids, feature 2, have a reason to change.
	assert_carried '^feature ([3-9]|[1-9][0-9]+) '
}

test_call_graphs() {
	check_file reuse -g
}

test_pipe_in() {
	need_truth_jit
	record -o - -- truth_jit fork | tee perf.data | inject -i -
	assert_truth
}

test_pipe_out() {
	play reuse
	jitdump inject -o - | cat >piped.data
	assert_truth - <piped.data
	assert_match ' tenant_7 [(].*/perf.pipe.jit/JIT.so[)]' injected.samples
}

test_pipe_on_both_sides() {
	need_truth_jit
	record -o - -- truth_jit reuse | tee perf.data | jitdump inject -i - -o - | cat >piped.data
	assert_truth - <piped.data
}

test_pipe_format_file() {
	record_pipe_format reuse
	inject -i perf.data
	assert_truth
}

test_file_format_on_standard_input() {
	play reuse
	inject -i - <perf.data
	assert_truth
}

test_compressed() {
	need_recording -z
	play churn -z --mmap-pages 8
	assert_match '^record 8[13] ' <(recording_edit list perf.data)
	inject
	assert_truth
}

test_compressed_pipe() {
	need_recording -z
	record_pipe_format fork -z
	inject -i - <perf.data
	assert_truth
}

test_directory() {
	need_recording --threads
	play fork --threads
	[[ -d perf.data ]] || fail 'perf.data is not a directory'
	inject
	assert_truth
}

test_compressed_directory() {
	need_recording --threads -z
	play threads --threads -z
	inject
	assert_truth
}

test_events_with_different_sample_types() {
	check_file flips -e task-clock/call-graph=fp/u -e page-faults/period=1/u
	assert_event_sampled task-clock
	assert_event_sampled page-faults
}

test_tracepoint() {
	need_recording -e syscalls:sys_enter_mprotect
	check_file flips -e syscalls:sys_enter_mprotect
	assert_carried '^feature 1 '
	assert_event_sampled sys_enter_mprotect
}

# In a pipe, the tracepoints' formats follow their record and are not counted in its size.
test_tracepoint_in_a_pipe() {
	need_recording -e syscalls:sys_enter_mprotect
	record_pipe_format flips -e syscalls:sys_enter_mprotect
	inject
	assert_truth
	assert_event_sampled sys_enter_mprotect
}

test_tracepoint_from_a_file_to_a_pipe() {
	need_recording -e syscalls:sys_enter_mprotect
	play flips -e syscalls:sys_enter_mprotect
	jitdump inject -o - | cat >piped.data
	assert_truth - <piped.data
	perf script -i - <piped.data >events
	assert_match 'sys_enter_mprotect: start: 0x200000000000' events
}

test_sample_identifier() {
	need_recording --sample-identifier
	check_file reuse --sample-identifier
}

test_sample_cpu() {
	check_file reuse --sample-cpu
}

# The kernel then reports mappings of data too.
test_data_addresses() {
	check_file flips -d
}

test_thread_counts() {
	check_file threads -s
}

test_registers_and_weights() {
	check_file reuse --intr-regs=ax,ip --user-regs=sp,bp --weight
}

test_group_read_by_its_leader() {
	need_recording -e '{task-clock:u,cpu-clock:u}:S'
	check_file reuse -e '{task-clock:u,cpu-clock:u}:S'
	assert_event_sampled task-clock
}

test_build_ids_in_mappings() {
	need_recording --buildid-mmap
	check_file reuse --buildid-mmap
}

test_no_timestamps() {
	timed=0
	check_file distinct --no-timestamp --per-thread
}

test_per_thread() {
	check_file reuse --per-thread --timestamp
}

# perf starts its own command once it is attached, and stops when that ends.
test_attached_to_a_running_process() {
	local jit
	need_truth_jit
	truth_jit attach &
	jit=$!
	until [[ -e ready ]]; do
		kill -0 "$jit"
		sleep 0.01
	done
	record -p "$jit" -- sh -c 'touch attached; until [ -e finished ]; do sleep 0.05; done'
	touch detached
	wait "$jit"
	inject
	assert_truth
}

# Stock perf refuses attributes from its future, so it reads the result with their old size.
test_larger_attributes() {
	play reuse -e page-faults:u
	recording_edit grow perf.data newer.data
	inject -i newer.data
	assert_carried '^attribute .*(a5){72}$' newer.data
	recording_edit shrink perf.jit.data older.data
	assert_truth older.data
}

test_unknown_records_and_features() {
	local part
	play flips
	recording_edit add perf.data newer.data
	inject -i newer.data
	for part in 'record 60' 'record 200' 'feature 60' 'feature 255'; do
		assert_carried "^$part " newer.data
	done
	recording_edit strip perf.jit.data older.data
	assert_truth older.data
}

test_aux_trace_is_refused_by_name() {
	play reuse
	recording_edit aux perf.data traced.data
	assert_status 1 jitdump inject -i traced.data
	assert_match 'traced.data.*AUX' err
	assert_equal "$(find . -name '*perf.jit.data*')" '' 'files left behind'
}
