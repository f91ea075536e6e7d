# shellcheck shell=bash
# Inlined calls as stock perf shows them after `jitdump inject`.
# shellcheck source=tests/e2e/support/stacks_lib.sh
. "$ROOT/tests/e2e/support/stacks_lib.sh"

readonly hot_program=$ROOT/tools/minijit/examples/hot.mj

# line_of TEXT FILE
line_of() {
	grep -nF -- "$1" "$2" | cut -d: -f1
}

# check_minijit fp|dwarf
check_minijit() {
	local callee='^;Optimized: leaf_hot [(][^;]*hot.mj:[0-9:]+[)] [(]inlined[)]'
	local mid outer
	mid=";Optimized: mid [^;]*@hot.mj:$(line_of 'return leaf_hot(' "$hot_program")"
	outer=";Optimized: outer [^;]*@hot.mj:$(line_of 's = mid(s)' "$hot_program")"
	record_minijit hot.mj -F 999 --call-graph "$1"
	inject_stacks
	stacks perf.jit.data sym,srcline >ours
	assert_stacks 95 ';Optimized: ' "$callee" ours
	assert_stacks 70 "$callee" "$callee@hot.mj:$(marked_line "$hot_program");" ours
	assert_stacks 99 "$callee" "${callee}[^;]*$mid$outer;Optimized: start " ours
	[[ $1 == fp ]] || assert_stacks 99 ';Optimized: ' ';main@' ours

	assert_status 0 perf report -i perf.jit.data --stdio --no-children -g caller --sort symbol
	assert_no_match . err
	assert_match 'Optimized: leaf_hot .*[(]inlined[)]' out
}

test_minijit_lines_with_frame_pointers() {
	check_minijit fp
}

test_minijit_lines_with_stack_dumps() {
	check_minijit dwarf
}

test_inlined_time_stays_in_its_tier() {
	record_minijit hot.mj -F 999 -g
	inject_stacks
	stacks perf.jit.data sym,dso >ours
	sed -nE 's/^;[^;]*inlined\) \(([^;]*)\);[^;]* \(([^;]*)\);.*/\1\n\2/p' ours | sort -u >images
	assert_equal "$(wc -l <images)" 1 "$(<images)"$'\n''images of callee and caller'
	assert_match Optimized images
}

test_annotate_shows_the_physical_function() {
	local symbol
	record_minijit hot.mj -F 999 --call-graph dwarf
	inject_stacks
	perf_rows perf.jit.data symbol >rows
	assert_no_match '^ *[1-9][0-9.]*%.*inlined' rows
	symbol=$(sed -n '1{s/^[^]]*] //;s/[- ]*$//;p}' rows)
	assert_status 0 perf annotate -i perf.jit.data --stdio -s "$symbol"
	assert_match '# hot line' out
	assert_share 95 '^ +[0-9.]+ +: +[0-9a-f]+: ' out
}

# expected_frames BLOB DEPTH: see programs/deep_inline.c. Names are given without their places.
expected_frames() {
	local level
	for ((level = $2; level > 0; level--)); do
		printf ';Deep: %s (inlined)@%s.src:%d' "$1_$level" "$1_$level" $((10 + level))
	done
	printf ';Deep: %s@%s.src:10' "$1" "$1"
}

# record_deep fp|dwarf DEPTH
record_deep() {
	need_x86_64
	JITDUMP=dump,dir=$PWD record -F 499 --call-graph "$1" -- deep_inline "$2"
}

# check_depth fp|dwarf DEPTH
check_depth() {
	record_deep "$@"
	inject_stacks
	stacks perf.jit.data sym,srcline >all
	assert_stacks 80 '' '^;Deep: callee_' all
	assert_match "^;Deep: callee_$2 [(]callee_$2.src:[0-9]+[)] [(]inlined[)]" all
	grep '^;Deep: callee_' all | sed -E 's/ \([a-z_0-9]+\.src:[0-9]+\)//g; s/;main@.*//' |
		sort -u >ours
	echo "$(expected_frames callee "$2")$(expected_frames caller "$2")" >expected
	diff <(tr ';' '\n' <expected) <(tr ';' '\n' <ours)
}

test_depth_64_with_frame_pointers() {
	check_depth fp 64
}

test_depth_64_with_stack_dumps() {
	check_depth dwarf 64
}

test_depth_300_with_frame_pointers() {
	check_depth fp 300
}

test_depth_300_with_stack_dumps() {
	check_depth dwarf 300
}

test_no_inline_leaves_physical_frames() {
	local mode
	for mode in fp dwarf; do
		record_deep "$mode" 3
		inject_stacks --no-inline
		stacks perf.jit.data sym >ours
		assert_no_match 'Deep: [^;]*inlined' ours
		assert_stacks 95 '^;Deep: ' '^;Deep: callee [^;]*;Deep: caller [^;]*;main' ours
	done
}

# own_frames FILE: the functions of native.c. Those of libc depend on its debug files.
own_frames() {
	stacks "$1" sym | awk -F ';' '{
		for (i = 2; i <= NF; i++)
			if ($i ~ /^(w_|main)/)
				printf ";%s", $i
		print ";"
	}'
}

test_native_inline_frames_equal_perfs_own() {
	build_native 100
	record -F 499 --call-graph dwarf -- ./native
	inject_stacks
	own_frames perf.data >stock
	own_frames perf.jit.data >ours
	assert_stacks 50 '' '^;w_inner [(]inlined[)];w_middle [(]inlined[)];w_leaf;' ours
	assert_stacks 99 ';w_compare' ';w_shuffle_and_sort [(]inlined[)];w_sort;' ours
	assert_same_stacks 99 ours stock
}

test_native_inline_frames_have_their_lines() {
	local middle leaf
	build_native 100
	middle=";w_middle [(]inlined[)]@native.c:$(line_of 'calls w_inner' native.c)"
	# No instruction of w_leaf's own need be on the line of the call. The nearest is its brace.
	leaf=$(line_of 'calls w_middle' native.c)
	leaf=";w_leaf@native.c:($((leaf - 1))|$leaf)"
	record -F 999 --call-graph dwarf -- ./native
	inject_stacks
	stacks perf.jit.data sym,srcline >ours
	assert_stacks 50 '^;w_inner' "^;w_inner [(]inlined[)]@native.c:$(marked_line native.c);" ours
	assert_stacks 99 '^;w_inner' "^;[^;]*$middle;" ours
	assert_stacks 50 '^;w_inner' "^;[^;]*;[^;]*$leaf;" ours
}

test_no_inline_leaves_out_native_frames() {
	build_native 50
	record -F 999 --call-graph dwarf -- ./native
	inject_stacks --no-inline
	stacks perf.jit.data sym,dso --no-inline >ours
	assert_no_match 'inlined[.)]' ours
	assert_stacks 50 '' '^;w_leaf ' ours
}
