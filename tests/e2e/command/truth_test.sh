# shellcheck shell=bash
# After `jitdump inject`, every sample has the name that was true at its time.

# shellcheck source=tests/e2e/support/truth_lib.sh
. "$ROOT/tests/e2e/support/truth_lib.sh"

# Stock perf falls back on a map that is still there, which could hide a fault or cause one.
assert_truth_with_and_without_sources() {
	assert_truth
	maps_of_the_log | xargs rm -f
	find . -name 'jit-*.dump' -delete
	assert_truth
}

# check SCENARIO [RECORD OPTIONS]
check() {
	play "$@"
	inject
	assert_no_match 'uncertain' summary
	assert_truth_with_and_without_sources
}

check_with_default_clock() {
	need_truth_jit
	timed=0
	perf record -q --no-bpf-event -e cpu-clock:u -o perf.data -- truth_jit "$1"
	inject
	assert_truth
}

assert_true_lines() {
	samples perf.jit.data srcline >lines
	check_samples lines >/dev/null
	assert_equal "$(grep -c ' truth.src:' lines)" "$(grep -c ' 20000000.... ' lines)" \
		'samples in the arena that have a line'
}

# The checker must accept a true profile that none of our tools made, and notice one wrong sample.
test_checker_catches_one_wrong_name() {
	JITDUMP=map play distinct
	samples perf.data >true.samples
	check_samples true.samples >/dev/null
	sed '0,/twin_3/s//twin_4/' true.samples >false.samples
	assert_status 1 check_samples false.samples
	assert_match '^wrong name: .* twin_4 .*expected twin_3$' err
	assert_match '^1 faults' err
	grep -v twin_3 true.samples >partial.samples
	assert_status 1 check_samples partial.samples
	assert_match '^no sample in twin_3$' err
}

# A map has no times, so stock perf must misname some owners of a reused address.
test_checker_catches_stock_perf() {
	JITDUMP=map play reuse
	samples perf.data >stock.samples
	assert_status 1 check_samples stock.samples
	assert_match '^wrong name: .* tenant_. .*expected tenant_.$' err
}

test_identical_code_under_many_names() {
	check distinct
	assert_match '^  blobs.* 8 loaded, 8 hit' summary
	assert_match ' twin_7 [(].*/perf.jit.data.jit/JIT.so[)]' injected.samples
}

test_reused_addresses() {
	check reuse
}

test_reused_addresses_with_our_map_too() {
	JITDUMP+=,map check reuse
}

test_an_owner_per_sample() {
	check churn
}

test_an_owner_per_sample_over_many_rounds() {
	check churn --mmap-pages 8
}

test_partly_overlapped_blobs() {
	check overlap
}

test_moves() {
	check move
}

test_moves_with_our_map_too() {
	JITDUMP+=,map check move
}

test_removal() {
	check removal
}

test_removal_with_our_map_too() {
	JITDUMP+=,map check removal
}

test_mprotect_flips() {
	check flips
}

test_growing_arena() {
	check growth
}

test_any_kind_of_memory() {
	check memory-kinds
}

test_any_kind_of_memory_from_a_map() {
	JITDUMP=map check memory-kinds
}

test_dump_wins_and_map_fills_the_rest() {
	check dump-and-map
}

test_map_alone() {
	JITDUMP=map check flips
}

test_several_dumps_in_one_process() {
	check several-dumps
}

test_threads() {
	check threads
}

test_fork() {
	check fork
}

test_fork_with_our_maps_too() {
	JITDUMP+=,map check fork
}

test_exec() {
	check exec
}

test_many_processes() {
	check processes
	assert_match '^  blobs.* 24 loaded, 24 hit' summary
}

# Both namespaces use the same pids and addresses.
test_pid_namespaces_that_have_gone() {
	local contained='unshare --user --map-root-user --pid --fork'
	need_truth_jit
	$contained true || skip 'pid namespaces are not allowed'
	record -- sh -c "$contained truth_jit fork & $contained truth_jit reuse && wait \$!"
	assert_equal "$(find . -name jit-1.dump | wc -l)" 2 'dumps of pid 1'
	inject
	assert_truth
}

test_default_clock_with_one_owner_per_address() {
	check_with_default_clock distinct
	assert_no_match 'uncertain' summary
}

test_default_clock_with_reused_addresses() {
	local uncertain
	check_with_default_clock slow-reuse
	uncertain=$(sed -n 's/^jitdump: warning: \(.*\) samples have uncertain names: .*/\1/p' summary)
	assert_at_least "${uncertain//,/}" 1 "$(cat summary)"$'\n''uncertain samples'
	assert_at_most "${uncertain//,/}" "$(grep -c ' tenant_' injected.samples)" 'uncertain samples'
}

test_late_load_names_earlier_samples() {
	check late
}

test_load_over_a_second_late_does_not() {
	check too-late
}

test_every_line_up_to_the_last() {
	check lines
	assert_true_lines
}

test_lines_of_partly_overlapped_blobs() {
	play overlap
	inject
	assert_true_lines
}
