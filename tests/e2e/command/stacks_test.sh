# shellcheck shell=bash
# `jitdump inject` turns the stack dumps of `--call-graph dwarf` into callchains for stock perf.
# shellcheck source=tests/e2e/support/stacks_lib.sh
. "$ROOT/tests/e2e/support/stacks_lib.sh"

readonly dwarf=(-F 999 --call-graph dwarf)

# Nothing here asks for inline frames: inline_test.sh has those.
physical_stacks() {
	stacks "$1" "${2:-sym}" --no-inline
}

test_native_stacks_equal_perfs_own() {
	build_native 250
	record "${dwarf[@]}" -- ./native
	inject_stacks --no-inline
	physical_stacks perf.data sym,dso >stock
	# perf looks the signal trampoline up one byte before its start, and finds no name.
	physical_stacks perf.jit.data sym,dso | sed 's/;__restore_rt /;[unknown] /g' >ours
	assert_same_stacks 99 ours stock
	assert_stacks 99 ';w_compare ' ';w_compare .*libc.*;w_sort .*;(main|w_thread) ' ours
	assert_stacks 90 ';w_handler ' ';w_handler .*;w_sort ' ours
	assert_stacks 99 ';w_thread ' ';w_thread [^;]*;[^;]*libc' ours
	assert_at_least "$(summary_share)" 99 "$(<summary)"
	assert_no_match warning summary
}

test_packed_code_reaches_main_from_prologues_and_epilogues() {
	record_minijit fib.mj -F 3999 --call-graph dwarf
	inject_stacks --no-inline
	physical_stacks perf.jit.data sym,symoff >ours
	assert_stacks 99 '^;Optimized: fib' '^(;Optimized: fib [^;]*)+;Optimized: start .*;main[+]' ours
	# Until the frame is set up, the frame pointer would skip the caller.
	assert_stacks 99 '^;Optimized: fib [^;]*[+]0x[0-3];' ';Optimized: start .*;main[+]' ours
	assert_at_least "$(summary_share)" 99 "$(<summary)"
}

# The blobs destroy the frame pointer, so only their rules lead to the caller.
inject_frameless_blobs() {
	need_x86_64
	JITDUMP=dump,dir=$PWD record "${dwarf[@]}" -- blobs "$1" >/dev/null
	inject_stacks --no-inline
	physical_stacks perf.jit.data >ours
}

test_cfi_rules_lead_to_main() {
	inject_frameless_blobs cfi
	assert_stacks 99 '^;jit_inner' '^;jit_inner;jit_outer;(.*;)?main;' ours
}

test_a_compilers_fde_leads_to_main() {
	inject_frameless_blobs eh-frame
	assert_stacks 99 '^;jit_inner' '^;jit_inner;jit_outer;(.*;)?main;' ours
}

test_no_callers_are_invented_without_rules() {
	inject_frameless_blobs no-rules
	assert_stacks 99 '^;jit_inner' '^;jit_inner$' ours
	assert_at_most "$(summary_share)" 50 "$(<summary)"
	assert_match '; the others stopped: [0-9]+ [a-z]' summary
}

test_perf_report_gives_main_all_the_time() {
	record_minijit fib.mj "${dwarf[@]}"
	inject_stacks
	assert_status 0 perf report -i perf.jit.data --stdio -q --children -g none --sort symbol
	assert_no_match . err
	assert_share 95 '] main( |$)' out
	assert_share 90 '] Optimized: start ' out
}

test_output_has_no_dumps_and_is_ten_times_smaller() {
	record_minijit hot.mj "${dwarf[@]}"
	inject_stacks
	perf evlist -v -i perf.jit.data >attributes
	assert_match CALLCHAIN attributes
	assert_no_match 'REGS_USER|STACK_USER|sample_(regs|stack)_user|exclude_callchain_user' attributes
	assert_at_most "$(du -cb perf.jit.data perf.jit.data.jit | sed -n '$s/\t.*//p')" \
		$(($(stat -c %s perf.data) / 10)) 'bytes of output'
	perf script -i perf.data -G -F tid,time,period,ip >before
	perf script -i perf.jit.data -G -F tid,time,period,ip >after
	assert_same_stacks 100 after before
}

test_keep_stacks_leaves_the_samples_alone() {
	record_minijit fib.mj -F 499 --call-graph dwarf,1024
	inject_stacks --keep-stacks
	recording_edit list perf.data | grep -E '^(attribute|record 9) ' | sort >before
	recording_edit list perf.jit.data | grep -E '^(attribute|record 9) ' | sort >after
	assert_match '^record 9 ' before
	cmp before after
	perf_rows perf.jit.data symbol --no-inline >rows
	assert_share 80 '] Optimized: fib ' rows
}

test_kernel_frames_are_kept() {
	local options=(-q --no-bpf-event --no-buildid-cache -k mono -e cpu-clock "${dwarf[@]}")
	need_perf
	perf stat -e cpu-clock:k -o /dev/null true 2>/dev/null || skip 'the kernel may not be sampled'
	perf record "${options[@]}" -- dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none
	inject_stacks --no-inline
	physical_stacks perf.data sym,dso >stock
	physical_stacks perf.jit.data sym,dso >ours
	grep -q kernel.kallsyms stock || skip "the kernel's addresses are hidden"
	assert_stacks 80 '' 'kallsyms]\);[^;]*kallsyms]\);[^;]*libc.*;__libc_start_main' ours
	sed -E 's/;[^;]*\((\/[^;]*|\[(unknown|vdso)\])\)//g; s/^/-/' stock >stock-kernel
	sed -E 's/;[^;]*\((\/[^;]*|\[(unknown|vdso)\])\)//g; s/^/-/' ours >our-kernel
	assert_same_stacks 100 our-kernel stock-kernel
}

test_summary_counts_cut_stacks() {
	local total stopped
	record_minijit fib.mj -F 999 --call-graph dwarf,128
	inject_stacks --no-inline
	physical_stacks perf.jit.data >ours
	assert_stacks 90 '^;Optimized: fib' '^;Optimized: fib [^;]*;Optimized: fib ' ours
	assert_at_most "$(summary_share)" 10 "$(<summary)"
	total=$(wc -l <ours)
	assert_match "^  stacks     [0-9.]+% of $total complete; the others stopped: [0-9]+ " summary
	stopped=$(sed -n 's/.*the others stopped//p' summary | grep -oE '[:,] [0-9]+ ' |
		awk '{ sum += $2 } END { print sum }')
	assert_at_least "$stopped" $((total * 9 / 10)) 'stopped stacks'
	assert_at_most "$stopped" "$total" 'stopped stacks'
}

# The new file has other code at every address.
rebuild_native() {
	cc -O0 -pthread -Wl,--build-id -DPART_MS=1 -o native native.c
}

test_rebuilt_file_is_read_from_the_cache() {
	build_native 100
	record "${dwarf[@]}" -- ./native
	inject_stacks
	physical_stacks perf.jit.data >before
	rebuild_native
	inject_stacks
	assert_match "warning.*$PWD/native" summary
	physical_stacks perf.jit.data >after
	assert_stacks 99 ';w_compare' ';w_sort;(main|w_thread);' after
	assert_same_stacks 100 after before
}

test_rebuilt_file_is_not_used() {
	build_native 100
	record --no-buildid-cache "${dwarf[@]}" -- ./native
	rebuild_native
	inject_stacks
	assert_match "warning.*$PWD/native.*build.id" summary
	assert_at_most "$(summary_share)" 20 "$(<summary)"
	physical_stacks perf.jit.data >ours
	assert_no_match ';w_[a-z_]+ [(]inlined' ours
}

# check_garbage WAY...: every sample survives, with its own address.
check_garbage() {
	local way
	perf script -i perf.data -G -F time,ip >before
	for way; do
		cp perf.data "$way.data"
		assert_at_least "$(spoil_stacks "$way" "$way.data")" 50 'spoiled samples'
		inject_stacks -i "$way.data"
		[[ $way == shuffled ]] || assert_at_most "$(summary_share)" 5 "$way: $(<summary)"
		perf script -i perf.jit.data -G -F time,ip >after
		assert_same_stacks 100 after before
		assert_status 0 perf report -i perf.jit.data --stdio --no-inline
	done
}

test_garbage_stacks_in_jit_code() {
	record_minijit fib.mj -F 499 --call-graph dwarf
	check_garbage random shuffled endless cyclic registers
}

test_garbage_stacks_in_native_code() {
	need_x86_64
	build_native 60
	record "${dwarf[@]}" -- ./native
	check_garbage random shuffled endless cyclic registers
}

# The dumps are too short for these stacks, so reading past their end would add frames.
test_used_size_of_a_dump_is_not_trusted() {
	record_minijit fib.mj -F 999 --call-graph dwarf,128
	inject_stacks --no-inline
	physical_stacks perf.jit.data >before
	assert_at_least "$(spoil_stacks overlong perf.data)" 50 'spoiled samples'
	inject_stacks --no-inline
	physical_stacks perf.jit.data >after
	assert_same_stacks 99 after before
	assert_match ' at the end of the stack dump' summary
}

# check_runtime NAME HOT_FUNCTION CALLERS: CALLERS must follow the hot function.
check_runtime() {
	"record_$1" -F 299 --call-graph dwarf,32768
	inject_stacks --no-inline
	physical_stacks perf.jit.data >ours
	assert_stacks 90 "^;[^;]*$2" "$complete_stack" ours
	assert_stacks 90 "^;[^;]*$2" "^;[^;]*;$3" ours
	assert_at_least "$(summary_share)" 70 "$(<summary)"
}

test_node_stacks_are_complete() {
	check_runtime node leafHot '[^;]*mid.*;[^;]*outer'
}

test_javascriptcore_stacks_are_complete() {
	check_runtime jsc leafHot '(.*;)?JSC-[^;]*(mid|outer)'
}

test_javascriptcores_baseline_code_skips_no_caller() {
	assert_no_caller_is_skipped jsc --useDFGJIT=0
}

test_lli_stacks_are_complete() {
	check_runtime lli leaf_hot 'mid;main;'
}
