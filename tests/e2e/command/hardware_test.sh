# shellcheck shell=bash
# Recordings as other machines make them.
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# made EVENTS SAMPLES: lines for made_recording, in a process with the functions leaf at 1000,
# caller at 1100 and outermost at 1200.
made() {
	printf '1000 100 leaf\n1100 100 caller\n1200 100 outermost\n' >perf-4000002.map
	printf '%s\nmap 1000 1000 //anon\n%s\n' "$1" "$2" | made_recording >perf.data
}

folded() {
	jitdump export --search . --format folded | sed 's/ \[[A-Za-z]*\]//g'
}

test_both_kinds_of_core_are_one_event() {
	local name
	made $'event cpu_atom/cycles/P a00000000\nevent cpu_core/cycles/P 400000000' \
		$'sample 0 5 1000\nsample 1 5f 1100'
	assert_equal "$(self_percent caller --search .)" 95
	assert_equal "$(self_percent leaf --search . -e cycles)" 5
	for name in cpu_atom/cycles/P cpu_atom/cycles/; do
		assert_equal "$(self_percent leaf --search . -e "$name")" 100 "with $name"
	done
}

test_events_with_no_stored_name_get_theirs() {
	made $'event - 0\nevent - 1' $'sample 0 5 1000\nsample 1 5 1100'
	assert_equal "$(self_percent leaf --search . -e cycles)" 100
	assert_equal "$(self_percent caller --search . -e instructions)" 100
}

test_branch_stacks_give_the_callers() {
	made 'event cycles 0 lbr' 'sample 0 9 1008 1108 1208'
	assert_match 'outermost;caller;leaf 9' <(folded)
}

test_a_recording_with_no_times_has_a_timeline() {
	need jq
	made 'event cycles 0 untimed' 'sample 0 9 1008 1108'
	assert_equal "$(self_percent leaf --search .)" 100
	jitdump export --search . -o out.json
	assert_equal "$(jq '.threads[0].samples.data | length' out.json)" 9 samples
}

test_firefox_gets_the_interval_of_cycles_from_their_times() {
	need jq
	made 'event cycles 0' 'sample 0 64 1008'
	jitdump export --search . -o out.json
	assert_equal "$(jq '.meta.interval' out.json)" 1 'milliseconds'
}

test_an_arm64_leaf_has_its_caller_in_lr() {
	local name
	local -A at
	need aarch64-linux-gnu-gcc
	cat >arm.c <<-'END'
		__attribute__((noipa)) int leaf(int n) { return n * n + 1; }
		__attribute__((noipa)) int middle(int n) { return leaf(n) + leaf(1); }
		int outer(int n) { return middle(n) + 1; }
	END
	aarch64-linux-gnu-gcc -O2 -shared -o arm.so arm.c
	for name in leaf middle outer; do
		at[$name]=$((0x100000 + 0x$(nm arm.so | awk -v name=$name '$3 == name { print $1 }')))
	done
	# In the second sample, lr is stale: middle has saved its own.
	printf 'arch aarch64\nevent cycles 0 lr\nmap 100000 10000 %s\nsample 0 3 %x %x %x\nsample 0 2 %x %x %x\n' \
		"$PWD/arm.so" "${at[leaf]}" $((at[middle] + 16)) $((at[outer] + 12)) \
		$((at[middle] + 20)) $((at[middle] + 16)) $((at[outer] + 12)) | made_recording >perf.data
	folded >stacks
	assert_match '(^|;)outer;middle;leaf 3' stacks
	assert_match '(^|;)outer;middle 2' stacks
}

test_each_member_of_a_sampled_group_can_be_shown() {
	need_x86_64
	need_perf
	perf record -q -N -k mono -e '{cpu-clock,task-clock}:Su' odd_jit bare jit-@.dump hot >pid
	assert_self 80 hot -e task-clock
	assert_self 80 hot -e cpu-clock
}

test_samples_beside_a_hardware_trace_are_shown() {
	record_odd_jit bare jit-@.dump hot
	recording_edit aux perf.data traced.data
	assert_self 80 hot -i traced.data
}

test_a_pipe_that_holds_no_recording_is_refused_at_once() {
	assert_status 1 timeout 10 jitdump report -i - < <(yes)
	assert_match 'not a' err
}
