# shellcheck shell=bash
# `jitdump export`, as the Firefox Profiler and pprof read it.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/viewers.sh
. "$ROOT/tests/e2e/support/viewers.sh"

readonly hot_program=$ROOT/tools/minijit/examples/hot.mj tab=$'\t'
# What programs/awkward_names.c calls its code, once made printable.
readonly awkward_name=$'a"b\'c\\d<e>&f;g h\xef\xbf\xbd[31mi\xef\xbf\xbdj'
readonly awkward_tier='T"<&>' awkward_file='q"<&;.src'

# record_jit [OPTIONS] -- COMMAND
record_jit() {
	need_x86_64
	JITDUMP=dump,dir=$PWD record --no-buildid-cache "$@" >/dev/null
}

recorded_samples() {
	perf script -i perf.data -G -F tid | wc -l
}

# leaf_samples NAME FILE
leaf_samples() {
	NAME=$1 awk -F '\t' '$NF == ENVIRON["NAME"] { sum += $1 } END { print sum + 0 }' "$2"
}

# gecko_rows FILE JAVASCRIPT: for what the loader's command line does not show.
gecko_rows() {
	node -e "const profile = require('./$1'); for (const row of $2) console.log(row.join(' '))"
}

test_firefox_shows_stacks_tiers_and_compilations() {
	record_jit -F 999 -g -- minijit "$hot_program"
	assert_status 0 jitdump export -o p.json
	assert_match "wrote p.json, with $(recorded_samples) samples" err
	assert_match 'profiler.firefox.com' err
	load_in_firefox p.json
	assert_equal "$(samples_in p.json.stacks)" "$(recorded_samples)" samples
	assert_samples 80 "${tab}main$tab.*start$tab(outer$tab)?mid${tab}leaf_hot\$" p.json.stacks
	assert_samples 30 "${tab}Optimized${tab}Inlined\$" p.json.categories
	assert_samples 2 "${tab}Baseline${tab}Other\$" p.json.categories
	assert_match "^Compilation${tab}Baseline: leaf_hot [(].*hot.mj:[0-9:]+[)]\$" p.json.markers
	assert_match "^Compilation${tab}Optimized: mid " p.json.markers
	assert_match "^Code removal${tab}Baseline: mid " p.json.markers

	gecko_rows p.json 'profile.meta.categories.map(c => [c.name, c.color])' >colours
	assert_match '^Optimized green$' colours
	assert_match '^Baseline blue$' colours
	gecko_rows p.json 'profile.threads.flatMap(t =>
		t.frameTable.data.map(frame => [t.stringTable[frame[0]], frame[4]]))' >lines
	assert_match "^leaf_hot [(].*hot.mj:[0-9]+[)] $(marked_line "$hot_program")\$" lines
}

test_firefox_keeps_threads_and_awkward_names() {
	local symbol="$awkward_tier: $awkward_name ($awkward_file:7)" kind
	record_jit -F 1999 -g -- awkward_names
	jitdump export --format gecko >p.json
	iconv -f UTF-8 -t UTF-8 p.json >/dev/null
	load_in_firefox p.json
	assert_equal "$(cut -f 1,2 p.json.threads | sort)" \
		"$(perf script -G -F pid,tid | tr -d ' ' | tr / '\t' | sort -u)" threads
	assert_equal "$(grep -cF $'work"er\\ \xef\xbf\xbd' p.json.threads)" 2 workers
	assert_match '4 threads across 2 processes' p.json.info
	assert_equal "$(samples_in p.json.stacks)" "$(recorded_samples)" samples
	assert_at_least "$(leaf_samples "$awkward_name" p.json.stacks)" \
		$(($(recorded_samples) * 8 / 10)) 'samples with the name'
	assert_samples 80 "$tab$awkward_tier$tab" p.json.categories
	for kind in Compilation 'Code move' 'Code removal'; do
		assert_equal "$(grep -cxF "$kind$tab$symbol" p.json.markers)" 2 "markers: $kind"
	done
	gecko_rows p.json 'profile.threads.flatMap(t =>
		[t.stringTable, t.frameTable.data, t.stackTable.data].map(table =>
			[table.length - new Set(table.map(String)).size]))' >repeats
	assert_equal "$(sort -u repeats)" 0 'repeated rows'
}

test_pprof_shows_stacks_tiers_and_lines() {
	record_jit -c 1000000 -g -- minijit "$hot_program"
	assert_status 0 jitdump export -o p.pb.gz
	assert_match 'pprof .*p.pb.gz' err
	gzip -t p.pb.gz
	load_in_pprof p.pb.gz
	assert_equal "$(samples_in p.pb.gz.stacks)" "$(recorded_samples)" samples
	assert_samples 80 "${tab}main$tab.*start$tab(outer$tab)?mid${tab}leaf_hot" p.pb.gz.stacks
	load_in_pprof p.pb.gz -tagfocus tier=Optimized
	assert_samples 80 "${tab}mid${tab}leaf_hot [(]inline[)]\$" p.pb.gz.stacks
	load_in_pprof p.pb.gz -tagfocus tier=Baseline
	assert_samples 80 "${tab}outer${tab}mid${tab}leaf_hot\$" p.pb.gz.stacks

	assert_status 0 pprof -top -lines -unit ms p.pb.gz
	assert_match '^File: .jit. minijit$' out
	assert_match "of $(recorded_samples)ms total" out
	grep -A 1 'flat%' out >hottest
	assert_match "leaf_hot .*hot.mj:$(marked_line "$hot_program")( |\$)" hottest
}

test_pprof_keeps_awkward_names() {
	record_jit -F 1999 -g -- awkward_names
	jitdump export --format pprof >p.pb.gz
	load_in_pprof p.pb.gz
	assert_equal "$(samples_in p.pb.gz.stacks)" "$(recorded_samples)" samples
	assert_at_least "$(leaf_samples "$awkward_name" p.pb.gz.stacks)" \
		$(($(recorded_samples) * 8 / 10)) 'samples with the name'
	assert_status 0 pprof -raw p.pb.gz
	assert_match "tier:.$awkward_tier." out
	assert_match " $awkward_file:" out
	assert_equal "$(sed '1,/^Mappings/d' out | grep -cvF '[FN][FL][LN][IN]')" 0 'bare mappings'
}

test_pprof_has_a_location_per_physical_frame() {
	record_jit -F 499 -g -- deep_inline 2
	jitdump export -o p.pb.gz
	load_in_pprof p.pb.gz
	sed 's/ (inline)/+/g; s/\t/ /g' p.pb.gz.stacks >stacks
	assert_samples 80 ' caller caller_1[+] caller_2[+] callee callee_1[+] callee_2[+]$' stacks
	jitdump export --no-inline -o p.pb.gz
	load_in_pprof p.pb.gz
	assert_samples 80 "${tab}caller${tab}callee\$" p.pb.gz.stacks
}

test_another_event_is_counted_not_timed() {
	need_perf
	perf record -q --no-bpf-event --no-buildid-cache -e page-faults:u -c 1 -o perf.data -- true
	assert_status 0 jitdump export -o p.pb.gz
	assert_match 'no sample is in JIT code' err
	load_in_pprof p.pb.gz
	assert_status 0 pprof -raw p.pb.gz
	assert_match '^samples/count page-faults:u/count$' out
	jitdump export -o p.json
	load_in_firefox p.json
	assert_equal "$(samples_in p.json.stacks)" "$(recorded_samples)" samples
}

test_wrong_usage_says_what_to_give() {
	assert_status 2 jitdump export
	assert_match 'give --format .html, gecko, pprof, folded, svg' err
	assert_status 2 jitdump export -o p.xyz
	assert_match 'p.xyz tells no format; end it in .html, .json' err
	assert_status 2 jitdump export --format xml
	assert_match 'not "xml"' err
	assert_status 2 jitdump export --format svg perf.data
	assert_match 'name the recording with -i' err
	need script
	assert_status 2 script -qec 'jitdump export --format pprof' /dev/null
	assert_match 'pprof is binary.*-o profile.pb.gz' out
}

test_output_is_whole_or_not_at_all() {
	record_jit -F 1999 -g -- deep_inline 2
	mkdir results
	echo before >results/p.json
	assert_status 1 jitdump export -i absent.data -o results/p.json
	assert_status 1 bash -c 'ulimit -f 1; exec jitdump export -o results/p.json'
	assert_match "can't write results/p.json: File too large" err
	assert_equal "$(ls results) $(<results/p.json)" 'p.json before' 'what is left'

	assert_status 1 jitdump export --format gecko -o ./perf.data
	assert_match 'perf.data is the recording' err
	assert_status 1 jitdump export --format gecko -o /dev/full
	assert_match 'No space left' err
	assert_status 0 jitdump export --format gecko -o results/p.svg
	assert_match '^[{]"meta"' results/p.svg
}

test_a_closed_pipe_ends_it_quietly() {
	local format status
	record_jit -F 999 -g -- deep_inline 2
	exec 3> >(:)
	wait $!
	for format in gecko pprof; do
		status=0
		jitdump export --format "$format" >&3 2>err || status=$?
		[[ $status == 0 || $status == 141 ]] || fail "exit status $status"
		assert_no_match . err
	done
}
