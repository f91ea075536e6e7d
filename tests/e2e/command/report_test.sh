# shellcheck shell=bash
# `jitdump report` on real recordings.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"

readonly examples=$ROOT/tools/minijit/examples
readonly views=('--by=function' '--by=tier' '--by=line' '--by=op' '--tree')
unset COLUMNS NO_COLOR

# record_jit [OPTIONS] -- COMMAND
record_jit() {
	need_x86_64
	need jq
	JITDUMP=dump,dir=$PWD record --no-buildid-cache "$@" >/dev/null
}

# ask FILTER [OPTIONS]: jq's answer about the report.
ask() {
	jitdump report --json "${@:2}" | jq -r "$1"
}

# row_share CONDITION [OPTIONS]: the percentage of the samples that is in those rows themselves.
row_share() {
	ask "100 * ([.rows[] | select($1).self_samples] | add) / .samples" "${@:2}"
}

# assert_fits WIDTH FILE
assert_fits() {
	iconv -f UTF-8 -t UTF-8 "$2" >/dev/null
	assert_at_most "$(wc -L <"$2")" "$1" "$(<"$2")"$'\n''the widest line'
}

# record_program [MINIJIT OPTIONS] <PROGRAM
record_program() {
	cat >program.mj
	record_jit -F 1999 -g -- minijit "$@" program.mj
}

test_by_function_merges_tiers() {
	record_jit -F 999 -g -- minijit "$examples/hot.mj"
	assert_status 0 jitdump report
	assert_no_match . err
	assert_match "^minijit: $(perf script -G -F tid | wc -l) samples of cpu-clock:u, .* 1 thread" out
	assert_match '^Where time went: guest code [0-9.]+% \(Optimized [0-9.]+%, Baseline [0-9.]+%' out
	assert_match '^ +Self +Total +Samples +Compiled +Function +Where +Tiers$' out
	sed -n 5p out >first
	assert_share 90 ' leaf_hot +hot.mj:4 +Optimized [0-9]+%, Baseline [0-9]+%' first
	assert_match '% +(9[0-9]|100)[.][0-9]+% +[0-9]+ +2 +mid +hot.mj:13 ' out
	assert_equal "$(ask '[.rows[] | select(.function == "leaf_hot")] | length')" 1 rows
	assert_equal "$(ask '.rows[0].file')" "$examples/hot.mj" file

	assert_status 0 jitdump report --top 2
	assert_equal "$(wc -l <out)" 7 lines
	assert_match "^$(ask '.rows | length - 2') more rows, with [0-9.]+%; --top 0" out
	assert_status 0 jitdump report --top 0
	assert_equal "$(wc -l <out)" "$(ask '.rows | length + 4')" lines
}

test_by_tier_line_and_op() {
	local view
	record_jit -F 999 -g -- minijit "$examples/hot.mj"
	assert_status 0 jitdump report --by tier
	assert_share 30 ' m?s +[0-9]+ +Optimized$' out
	assert_share 2 ' m?s +[0-9]+ +Baseline$' out
	assert_status 0 jitdump report --by line
	assert_share 60 " hot.mj:$(marked_line "$examples/hot.mj") +leaf_hot " out
	assert_status 0 jitdump report --by op
	assert_share 60 '[0-9] +(mod|mul|add) +(Optimized|Baseline)' out
	for view in "${views[@]}"; do
		assert_equal "$(ask '[([.rows[].self_samples] | add), ([.rows[].self_weight] | add)] ==
			[.samples, .weight]' "$view")" true "$view: the rows add up"
	done
	assert_equal "$(ask '[.rows[].tiers[]] | group_by(.tier)[] |
		"\(.[0].tier) \(map(.self_samples) | add)"' | sort)" \
		"$(ask '.rows[] | "\(.tier) \(.self_samples)"' --by tier | sort)" 'the splits'
}

test_recompilations_are_one_row() {
	record_jit -F 1999 -- recompiled
	assert_equal "$(ask '.rows[0] | [.function, .compilations, (.tiers[].tier)] | map(tostring) |
		sort | join(" ")')" '10 Best Quick again' 'the first row'
	assert_at_least "$(ask '.rows[0] | 100 * .tiers[1].self_weight / .self_weight')" 25 'lesser tier'
	assert_status 0 jitdump report
	assert_match ' 10 +again +(Best|Quick) [0-9]+%, (Best|Quick) [0-9]+%$' out
	assert_no_match 'never_run|Cold' out

	assert_status 1 jitdump report --by op
	assert_match 'no sampled code has IR ops.*try --by line' err
	assert_status 0 jitdump report --tree
	assert_match 'record with -g' err
}

test_tree_shows_callers_and_inlined_calls() {
	record_jit -F 999 -g -- minijit "$examples/hot.mj"
	assert_status 0 jitdump report --tree
	assert_share 90 '% +main +Native +minijit$' out
	grep -A 1 -E ' mid +Optimized' out >optimized
	assert_share 30 ' leaf_hot [(]inlined[)] +Optimized +hot.mj:4$' optimized
	grep -A 1 -E ' mid +Baseline' out >baseline
	assert_share 2 ' leaf_hot +Baseline +hot.mj:4$' baseline
	# shellcheck disable=SC2016 # jq's variables
	assert_equal "$(ask '.rows as $rows | all($rows[]; .id as $id | .total_samples ==
		.self_samples + ([$rows[] | select(.parent == $id).total_samples] | add))' --tree)" true
	assert_status 0 jitdump report --tree --min-share 50
	assert_no_match ' leaf_hot +Baseline' out
	assert_match '^Calls under 50.00% are left out' out
}

test_recursion_counts_once() {
	record_jit -F 999 -g -- minijit --tier=baseline "$examples/fib.mj"
	assert_equal "$(ask '.rows[] | select(.function == "fib").total_samples')" \
		"$(jitdump export --format folded | awk '/fib[^.]/ { n += $NF } END { print n }')" total
	assert_status 0 jitdump report --tree
	assert_equal "$(grep -c ' fib ' out)" 1 "$(<out)"$'\n''rows of fib'
	assert_share 90 ' fib [(]up to [23][0-9] deep[)] ' out
}

# Each level spins and then calls the next, so the tree forks 30 times.
test_a_deep_tree_stays_readable() {
	local level
	{
		echo 'fn spin(n) { while n > 0 { n = n - 1 } return 0 }'
		echo 'fn level30() { return spin(3000000) }'
		for level in {29..0}; do
			echo "fn level$level() { return spin(3000000) + level$((level + 1))() }"
		done
		echo 'fn start() { print level0() }'
	} | record_program --tier=baseline
	COLUMNS=80 assert_status 0 jitdump report --tree --min-share 0
	assert_fits 80 out
	for level in {0..28}; do
		assert_match " level$level +Baseline" out
	done
	assert_match '% +[[][+]2[0-9][]] [| ]*[|`]- level28 ' out
}

test_output_fits_the_width() {
	local width view name
	name=$(printf '関数e\xcc\x81%.0s' {1..12})
	cp "$examples/hot.mj" "$name.mj"
	record_jit -F 499 -g -- minijit "$name.mj"
	for width in 20 41 79 80; do
		for view in "${views[@]}"; do
			COLUMNS=$width assert_status 0 jitdump report "$view"
			assert_fits "$width" out
		done
	done
	COLUMNS=20 assert_status 0 jitdump report --by compilation --top 1
	assert_match '^[0-9]+ more rows?;' out
	assert_fits 20 out
	COLUMNS=80 assert_status 0 jitdump report
	assert_match ' leaf_hot +[.]{3}.*[.]mj:4 +Optimized [0-9]+%$' out
	assert_match '^ +Baseline [0-9]+%$' out
	assert_status 0 jitdump report
	assert_match " $name.mj:4 " out
	assert_no_match $'\e' out

	need script
	TERM=xterm script -qec 'stty cols 60; jitdump report' /dev/null </dev/null >coloured
	assert_match $'\e[[]1mSelf' coloured
	NO_COLOR=1 TERM=xterm script -qec 'stty cols 60; jitdump report' /dev/null </dev/null >plain
	assert_no_match $'\e' plain
	assert_fits 60 plain
}

test_files_of_one_name_are_told_apart() {
	mkdir -p deep/one deep/two
	sed s/39/33/ "$examples/fib.mj" | tee deep/one/main.mj >deep/two/main.mj
	record_jit -F 1999 -- sh -c 'minijit deep/one/main.mj; minijit deep/two/main.mj'
	assert_status 0 jitdump report --top 0
	assert_match ' fib +one/main.mj:3 ' out
	assert_match ' fib +two/main.mj:3 ' out
}

test_filters_by_process_and_thread() {
	local pid tid
	record_jit -F 1999 -- awkward_names
	perf script -F pid,tid | tr / ' ' >ids
	read -r pid tid < <(awk '$1 != $2' ids)
	assert_equal "$(ask .threads)" 4 threads
	assert_equal "$(ask .samples -p "$pid")" "$(awk "\$1 == $pid" ids | wc -l)" 'of a process'
	assert_equal "$(ask .samples -t "$tid")" "$(awk "\$2 == $tid" ids | wc -l)" 'of a thread'
	assert_equal "$(ask .samples -t "$tid,$pid")" "$(ask .samples -p "$pid")" 'of two threads'
	assert_equal "$(ask .samples -p awkward_names)" "$(grep -c . ids)" 'by name'
	assert_status 1 jitdump report -p absent
	assert_match 'no sample in perf.data is of that process' err
}

test_filters_by_event_and_weighs_by_period() {
	local event
	record_jit -F 999 -e page-faults:u -- minijit "$examples/hot.mj"
	perf script -F period,event >periods
	for event in cpu-clock page-faults; do
		assert_equal "$(ask '"\(.samples) \(.weight)"' -e "$event")" \
			"$(awk "/$event/"' { n++; sum += $1 } END { printf "%d %.0f", n, sum }' periods)"
	done
	assert_equal "$(ask .unit -e cpu-clock) $(ask .unit -e page-faults)" 'nanoseconds events'
	assert_status 0 jitdump report -e page-faults --by function
	grep -m 1 -E '^ *[0-9.]+%' out >first
	assert_equal "$(awk '{ print $1 * 100 }' first)" \
		"$(ask '10000 * .rows[0].self_weight / .weight | round' -e page-faults)" 'the top share'
	assert_status 0 jitdump report
	assert_match 'showing cpu-clock:u; --event picks among' err
	assert_status 1 jitdump report -e cycles
	assert_match 'no samples of "cycles"; it has cpu-clock:u, page-faults:u' err
}

# Both sides print "SAMPLES TIER NAME". perf shows an address where it has no name.
counts_by_perf() {
	perf_rows perf.jit.data dso,sym -F sample,dso,sym -t ';' | awk -F ';' '{
		name = $3
		sub(/^ *\[.\] /, "", name)
		sub(/ +$/, "", name)
		tier = $3 ~ /^ *\[k\]/ ? "Kernel" : "Native"
		if (split(name, words, /: | \(/) > 1) {
			tier = words[1]
			name = words[2]
		}
		if (name !~ /^(0x)?[0-9a-f]{16}$/)
			samples[tier " " name] += $1
	} END { for (row in samples) print samples[row], row }' | sort
}

counts_by_report() {
	ask '[.rows[] | select(.function | startswith("[unknown") | not) | {function} + .tiers[]] |
		group_by([.tier, .function])[] | {tier: .[0].tier, function: .[0].function,
		samples: map(.self_samples) | add} | select(.samples > 0) |
		"\(.samples) \(.tier) \(.function)"' --no-inline | sort
}

# compare_with_perf REGEX...: each picks rows that must be there, and be the same.
compare_with_perf() {
	local rows
	jitdump inject --no-inline 2>/dev/null
	counts_by_perf >stock
	counts_by_report >ours
	for rows; do
		assert_match "$rows" stock
		diff <(grep -E "$rows" stock) <(grep -E "$rows" ours)
	done
}

test_counts_equal_perf_report() {
	workload native.c
	need cc
	cc -O2 -g -pthread -DPART_MS=30 -o native native.c
	# shellcheck disable=SC2016 # expanded by the inner shell
	record_jit -F 1999 -g -- sh -c './native; minijit "$0"' "$examples/phases.mj"
	compare_with_perf ' Baseline ' ' Optimized ' ' Native w_'
}

test_kernel_counts_equal_perf_report() {
	need_perf
	need jq
	perf stat -e cpu-clock:k -o /dev/null true 2>/dev/null || skip 'the kernel may not be sampled'
	[[ $(head -c 16 /proc/kallsyms) == *[1-9a-f]* ]] || skip "the kernel's addresses are hidden"
	perf record -q --no-bpf-event --no-buildid-cache -k mono -e cpu-clock -g -- \
		dd if=/dev/zero of=/dev/null bs=4k count=200000 status=none
	compare_with_perf ' Kernel '
}

# check_injected_file fp|dwarf
check_injected_file() {
	local view
	record_jit -F 499 --call-graph "$1" -- minijit "$examples/phases.mj"
	for view in "${views[@]}"; do
		jitdump report --json "$view"
	done >recorded
	assert_match '"function":"random_walk"' recorded
	jitdump inject 2>/dev/null
	rm -r perf.data jitdump-*
	for view in "${views[@]}"; do
		jitdump report --json "$view" -i perf.jit.data
	done >injected
	diff recorded injected
}

test_injected_file_gives_the_same_with_frame_pointers() {
	check_injected_file fp
}

test_injected_file_gives_the_same_with_stack_dumps() {
	check_injected_file dwarf
}

test_native_code_has_names_and_lines() {
	need c++ jq
	workload shapes.cc
	c++ -O2 -g -o shapes shapes.cc
	record --no-buildid-cache -F 1999 -- ./shapes
	assert_status 0 jitdump report
	assert_match 'no sample is in JIT code' err
	assert_match '^Where time went: native code' out
	assert_share 80 ' (shapes::)?step[^ ]* +shapes +Native$' out
	assert_at_least "$(row_share '.function | startswith("shapes::Square<long>::grow")' \
		--no-inline)" 80 'the physical function'
	assert_status 0 jitdump report --by line
	assert_share 50 " shapes.cc:$(marked_line shapes.cc) +(shapes::)?step" out
}

test_awkward_names_stay_text() {
	local name=$'a"b\'c\\d<e>&f;g h\xef\xbf\xbd[31mi\xef\xbf\xbdj' view
	record_jit -F 1999 -g -- awkward_names
	for view in --by=function --by=line --tree; do
		assert_status 0 jitdump report "$view"
		grep -qF "$name" out || fail "$(<out)"
		assert_no_match '[[:cntrl:]]' out
		iconv -f UTF-8 -t UTF-8 out >/dev/null
		assert_equal "$(ask '.rows | max_by(.self_samples).function' "$view")" "$name"
	done
	assert_equal "$(ask '.rows[0].tier' --by tier) $(ask '.rows[0].file')" 'T"<&> q"<&;.src'
}

test_an_empty_recording_is_explained() {
	record --no-buildid-cache -c 10000000000 -- true
	assert_status 1 jitdump report
	assert_match 'perf.data has no samples; run the program for longer' err
	assert_no_match . out
}

test_wrong_usage_says_what_to_give() {
	assert_status 2 jitdump report --by colour
	assert_match 'takes function, tier, line, op, .* or process, not "colour"' err
	assert_status 2 jitdump report --top -1
	assert_status 2 jitdump report --min-share nan
	assert_status 2 jitdump report --tree --by line
	assert_status 2 jitdump report --tree --top 5
	assert_status 2 jitdump report --json --top 5
	assert_status 2 jitdump report perf.data
	assert_match 'name the recording with -i' err
}

test_a_closed_pipe_ends_it_quietly() {
	local form status
	record_jit -F 999 -g -- deep_inline 2
	exec 3> >(:)
	wait $!
	for form in --json --tree; do
		status=0
		jitdump report "$form" >&3 2>err || status=$?
		assert_equal "$status" 141 'exit status'
		assert_no_match . err
		(trap '' PIPE && exec jitdump report "$form" >&3 2>err)
		assert_no_match . err
	done
}
