# shellcheck shell=bash
# Code as JITs really make it: data among instructions, patches, split functions and odd frames.
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# profile CASE [OPTIONS]
profile() {
	need_perf
	need_x86_64
	need jq
	assert_status 0 timeout 100 jitdump record -e cpu-clock:u -F 1999 "${@:2}" -- real_code "$1"
}

# listed ARGUMENTS: of annotate. The text of its instructions, data and labels, with bars between.
listed() {
	jitdump annotate --json "$@" | jq -r '[.compilations[0].rows[] | select(.kind != "op" and .kind != "line").text | gsub(" +"; " ")] | join("|")'
}

test_vector_instructions_keep_the_listing_in_step() {
	profile vectors
	assert_equal "$(listed f)" 'L1|dec rdi|jnz ↑ L1|ret|vpdpbusd zmm3, zmm2, zmm1|vpopcntq zmm4, zmm4|kmovq k1, rax|vaddph zmm3, zmm2, zmm1|ret'
}

test_data_shows_as_data() {
	local input
	profile data
	for input in perf.data perf.jit.data; do
		assert_equal "$(listed f -i "$input")" \
			'jmp ↓ L1|.quad 0xb848000000000000|L1|imul rax, rax|dec rdi|jnz ↑ L1|ret|.byte 0x90 0x90 0x90 0x90'
	done
}

hottest_instruction() {
	jitdump annotate --json f "$@" | jq -r '.compilations[0].rows | map(select(.kind == "instruction")) | max_by(.weight).text | sub(" .*"; "")'
}

# Intel samples the instruction after it, and AMD the division itself.
test_an_integer_division_is_charged_on_any_processor() {
	profile division
	assert_equal "$(report_rows .op --by op | sed -n 1p) $(hottest_instruction)" 'Div idiv'
}

test_a_late_sample_counts_for_the_slow_instruction() {
	profile float_division
	assert_equal "$(report_rows .op --by op | sed -n 1p) $(hottest_instruction)" 'Div divsd'
	assert_equal "$(report_rows .op --by op --as-sampled | sed -n 1p) $(hottest_instruction --as-sampled)" 'Move mov'
	assert_equal "$(report_rows .line --by line | sed -n 1p)" 2 'the hottest line, as in perf'
	assert_match 'counts for the instruction before' <(jitdump annotate f)
	assert_match 'counts for the instruction before' <(jitdump report --by op)
	assert_no_match 'instruction before' <(jitdump report --by op --as-sampled)
}

test_the_table_of_ops_has_only_jit_code() {
	need_perf
	need_x86_64
	# shellcheck disable=SC2016 # expanded by the inner shell
	assert_status 0 timeout 100 jitdump record -- bash -c 'for ((i = 0; i < 200000; i++)); do :; done; real_code division'
	jitdump report --by op >ops
	assert_no_match 'no op|%.* Native' <(tail -n +4 ops)
	assert_match '^The other [1-9][0-9.]+% is outside JIT code' ops
	assert_at_most "$(COLUMNS=20 jitdump report --by op | wc -L)" 20 'the widest line'
}

test_a_frame_address_in_another_register() {
	profile realigned --call-graph dwarf
	assert_whole_stacks 99 err
	assert_self 20 f
	assert_self 20 native_callee
	assert_at_least "$(total_percent main)" 97 'time under main'
	JITDUMP_PROFILE=3,out=own.folded timeout 100 real_code realigned
	assert_match 'main .*;f [^;]*;native_callee' own.folded
	assert_no_match 'cut stack.*;f ' own.folded
}

test_wrong_rules_are_blamed_on_their_function() {
	profile wrong_rules --call-graph dwarf
	assert_match 'where the rules led nowhere; most often in Opt: f ' err
	assert_no_match 'try --call-graph' err
}

test_a_patch_shows_and_is_no_compilation() {
	local input
	profile patched
	for input in perf.data perf.jit.data; do
		assert_equal "$(listed f -i "$input")" 'call hit [Stub]|mov rax, native_callee|L1|dec rdi|jnz ↑ L1|ret'
		assert_match '^call miss ' <(listed f -i "$input" --to 20%)
		assert_match 'call .*hit .*\[patched\]$' <(jitdump annotate f -i "$input")
		assert_equal "$(report_rows 'select(.function == "f").compilations' -i "$input")" 1 compilations
	done
	assert_status 0 jitdump check perf.data.dumps/*/*/jit-*.dump
	assert_status 0 perf inject --jit -i perf.data -o stock.data
	assert_no_match . err
}

test_a_function_with_no_samples_is_listed() {
	profile patched
	assert_equal "$(listed miss)" ret
	assert_match 'only the code that was sampled' <(jitdump annotate -i perf.jit.data miss)
}

test_two_parts_are_one_compilation() {
	local input
	profile split
	for input in perf.data perf.jit.data; do
		assert_self 80 f -i "$input"
		assert_equal "$(report_rows 'select(.function == "f").compilations' -i "$input")" 1 compilations
		assert_equal "$(report_rows '"\(.bytes) \(.self_samples > 0) \(.compile_ns >= 5e6 and .compile_ns < 1e9)"' --by compilation -i "$input")" '11 true true'
		assert_equal "$(report_rows 'select(.tier == "Opt").bytes' --by tier -i "$input")" 11 'bytes of the tier'
	done
	assert_match 'a later part of a split function' <(jitdump annotate f)
}

test_cold_stretches_are_folded() {
	profile long_and_cold
	assert_status 0 jitdump annotate f
	assert_at_most "$(wc -l <out)" 40 lines
	assert_match '[.]{3} 19[0-9] cold rows' out
	assert_match 'jnz +↑ L1' out
	assert_equal "$(jitdump annotate --full f | grep -c ' nop$')" 400 'nops with --full'
}

test_diff_sets_listings_side_by_side() {
	profile patched -o a.data
	profile patched -o b.data
	assert_status 0 jitdump diff a.data b.data f
	assert_match '^The code is the same, but for its addresses' out
	assert_match 'call +hit.* call +hit' out
	profile data -o c.data
	assert_status 0 jitdump diff a.data c.data f
	assert_match '^4 of 7 rows differ' out
	assert_match 'call +hit.* [|] .* jmp ' out
	assert_match ' > .* imul ' out
	assert_match 'dec +rdi [^<|>]*dec +rdi' out
}
