# shellcheck shell=bash
# The emitter as stock perf and samply see it, with none of our tools in between.

readonly hot_program=$ROOT/tools/minijit/examples/hot.mj

# profile WORDS [RECORD OPTIONS] -- COMMAND: leaves perf.jit.data. Nothing may print a warning.
profile() {
	need_x86_64
	need_perf
	write_loops_source
	JITDUMP=$1,dir=$PWD assert_status 0 record "${@:2}"
	assert_no_match . err
	mv out program.out
	assert_status 0 perf inject --jit -i perf.data -o perf.jit.data
	assert_no_match . err
}

# profile_with_map SCENARIO: leaves perf.data, and the map's path in $map.
profile_with_map() {
	need_x86_64
	need_perf
	write_loops_source
	JITDUMP=map,dir=$PWD record -- blobs "$1" >pid
	map=/tmp/perf-$(<pid).map
	remove_at_exit "$map"
}

write_loops_source() {
	printf '%s\n' 'fn two_loops(n)' 'copy = n' 'drain(copy)' 'rest()' 'return drain(n)' >loops.src
}

hot_line() {
	grep -n '# hot line' "$hot_program" | cut -d: -f1
}

# annotate_hottest: perf's listing of the function with the most samples, in the file listing.
annotate_hottest() {
	local symbol
	symbol=$(perf_rows perf.jit.data symbol | sed -n '1{s/^[^]]*] //;s/[- ]*$//;p}')
	perf annotate -i perf.jit.data --stdio -s "$symbol" >listing
}

# assert_beside TEXT INSTRUCTION: in the listing, the instruction comes right after the text.
assert_beside() {
	grep -F -A 1 -- "$1" listing >beside || fail "$(cat listing)"$'\n'"the listing lacks: $1"
	assert_match "$2" beside
}

# stack_share LEAF REGEX: of the samples in LEAF, the percentage whose stack matches, leaf first.
stack_share() {
	perf script -i perf.jit.data -F ip,sym --no-inline >stacks
	LEAF=$1 PATTERN=$2 awk -v RS= '
		{ gsub(/(^|\n)[ \t]*[0-9a-f]+ /, ";") }
		$0 ~ "^;" ENVIRON["LEAF"] { all++; matching += $0 ~ ENVIRON["PATTERN"] }
		END { if (all) print 100 * matching / all }' stacks
}

assert_two_loops() {
	perf_rows perf.jit.data symbol >rows
	assert_share 90 "] Handmade: two_loops [(]$PWD/loops.src:1:4[)]" rows
	perf_rows perf.jit.data srcline >rows
	assert_share 20 ' loops.src:3( |$)' rows
	assert_share 20 ' loops.src:5( |$)' rows
	assert_share 90 ' loops.src:[35]( |$)' rows
}

test_minijit_baseline_function_and_line() {
	profile dump -- minijit --tier=baseline "$hot_program"
	perf_rows perf.jit.data symbol >rows
	assert_share 70 '] Baseline: leaf_hot [(].*hot.mj:[0-9]+' rows
	assert_no_match 'Optimized: ' rows
	perf_rows perf.jit.data srcline | sed -n 1p >top
	assert_match " hot.mj:$(hot_line)( |\$)" top
}

test_minijit_tiers_up_and_keeps_the_line() {
	profile dump -- minijit "$hot_program"
	perf_rows perf.jit.data symbol >rows
	assert_share 25 '] Optimized: ' rows
	assert_share 2 '] Baseline: leaf_hot ' rows
	perf_rows perf.jit.data srcline | sed -n 1p >top
	assert_match " hot.mj:$(hot_line)( |\$)" top
}

test_minijit_frame_pointer_stacks() {
	profile dump -g -- minijit --tier=baseline "$hot_program"
	assert_at_least "$(stack_share 'Baseline: leaf_hot' \
		'^;[^;]*;Baseline: mid [^;]*;Baseline: outer ')" 90 'whole stacks'
}

test_minijit_dwarf_stacks_reach_main() {
	profile dump -F 499 --call-graph dwarf -- minijit --tier=optimized "$hot_program"
	assert_at_least "$(stack_share 'Optimized: ' ';main(;|$)')" 95 'stacks that reach main'
}

test_minijit_without_slack_keeps_its_names() {
	profile dump -- minijit --no-slack --tier=optimized "$hot_program"
	perf_rows perf.jit.data symbol >rows
	assert_share 90 '] Optimized: ' rows
}

test_minijit_annotate_shows_the_source() {
	profile dump -- minijit --tier=optimized "$hot_program"
	annotate_hottest
	assert_match '# hot line' listing
}

test_function_tier_and_exact_lines_with_the_last() {
	profile dump -- blobs lines
	assert_two_loops
}

test_fast_dump_reads_the_same() {
	profile dump,fast -- blobs lines
	assert_two_loops
}

test_func_gives_names_and_no_lines() {
	profile dump,func -- blobs lines
	perf_rows perf.jit.data symbol >rows
	assert_share 90 '] Handmade: two_loops ' rows
	perf_rows perf.jit.data srcline >rows
	assert_no_match 'loops.src:[2-5]' rows
}

test_annotate_beside_source() {
	profile dump -- blobs lines
	annotate_hottest
	assert_beside 'drain(copy)' 'dec +%rcx'
	assert_beside 'return drain(n)' 'dec +%rdi'
	assert_no_match CountDown listing
}

test_annotate_beside_ir() {
	profile dump,ir -- blobs lines
	annotate_hottest
	assert_beside 'CountDown v1' 'dec +%rcx'
	assert_beside 'CountDownAndReturn v0' 'dec +%rdi'
}

test_map_needs_no_inject() {
	profile_with_map lines
	perf_rows perf.data symbol >rows
	assert_share 90 "] Handmade: two_loops [(]$PWD/loops.src:1:4[)]" rows
	assert_equal "$(find . -name 'jit-*.dump')" '' dumps
}

test_moved_blob_keeps_name_and_lines() {
	profile dump -- blobs move
	perf_rows perf.jit.data symbol >rows
	assert_share 30 '] Handmade: two_loops ' rows
	assert_share 30 '] successor' rows
	perf_rows perf.jit.data srcline >rows
	assert_share 8 ' loops.src:3( |$)' rows
	assert_share 8 ' loops.src:5( |$)' rows
}

test_reused_address_is_named_by_time() {
	profile dump -- blobs reuse
	perf_rows perf.jit.data symbol >rows
	assert_share 30 '] Handmade: two_loops ' rows
	assert_share 30 '] successor' rows
}

# The extra block and the removal must not trouble perf even when it is asked to be verbose.
test_perf_is_silent_about_our_additions() {
	profile dump -- blobs reuse
	assert_status 0 perf inject -v --jit -i perf.data -o verbose.data
	assert_match '^injected: ' err
	assert_no_match '[Uu]nknown|[Ss]kipping|[Ii]nvalid|[Ww]arning' err
	assert_status 0 perf report -i perf.jit.data --stdio --sort symbol,srcline
	assert_no_match . err
}

test_forked_child_has_its_own_code() {
	profile dump -- blobs fork
	perf_rows perf.jit.data pid,symbol >rows
	assert_share 20 " $(<program.out):.*] in_parent" rows
	assert_share 20 '] in_child' rows
	assert_share 20 '] inherited' rows
	assert_no_match " $(<program.out):.*] (in_child|inherited)" rows
	assert_equal "$(find . -name 'jit-*.dump' | wc -l)" 2 dumps
}

test_dwarf_stacks_from_cfi_rules() {
	profile dump -F 999 --call-graph dwarf -- blobs cfi
	assert_at_least "$(stack_share jit_inner '^;jit_inner;jit_outer;(.*;)?main(;|$)')" 95 \
		'stacks that reach main'
}

test_dwarf_stacks_from_a_compilers_fde() {
	profile dump -F 999 --call-graph dwarf -- blobs eh-frame
	assert_at_least "$(stack_share jit_inner '^;jit_inner;jit_outer;(.*;)?main(;|$)')" 95 \
		'stacks that reach main'
}

# Shows that the two tests above pass because of the rules.
test_dwarf_stacks_end_without_rules() {
	profile dump -F 999 --call-graph dwarf -- blobs no-rules
	assert_at_most "$(stack_share jit_inner ';main(;|$)')" 10 'stacks that reach main'
}

test_neighbours_keep_their_names_without_slack() {
	local name
	profile dump -- blobs packed
	perf_rows perf.jit.data symbol >rows
	for name in low middle high; do
		assert_share 20 "] packed_$name" rows
	done
}

test_perf_accepts_odd_names_from_the_map() {
	profile_with_map odd-names
	assert_equal "$(wc -l <"$map")" 8 'lines in the map'
	assert_equal "$(grep -cE '^[0-9a-f]+ 6 .{3,}$' "$map")" 8 'well-formed lines of valid UTF-8'
	perf script -i perf.data -F ip,sym,dso | grep -F "($map)" >samples
	assert_no_match '\[unknown]' samples
	assert_equal "$(awk '{ print substr($1, 1, length($1) - 3) }' samples | sort -u | wc -l)" 8 \
		'blobs with named samples'
}

test_samply_accepts_odd_names_from_the_map() {
	local name
	need samply
	profile_with_map odd-names
	assert_status 0 samply import --save-only -o profile.json perf.data
	cut -d ' ' -f 3- "$map" | sed 's/[\\"]/\\&/g; s/.*/"&"/' >names
	assert_equal "$(wc -l <names)" 8 names
	while IFS= read -r name; do
		grep -qFf - profile.json <<<"$name" || fail "samply's profile lacks ${name:0:80}"
	done <names
}

test_odd_names_survive_inject() {
	profile dump -- blobs odd-names
	perf script -i perf.jit.data -F ip,sym,dso | grep -F /jitted- >samples
	assert_no_match '\[unknown]' samples
	assert_equal "$(grep -o 'jitted-[0-9-]*' samples | sort -u | wc -l)" 8 'blobs with samples'
}

# calls_in_burst WORDS: the system calls made for 2000 blobs. Some clocks have no vDSO.
calls_in_burst() {
	JITDUMP=$1 strace -o trace -e 'trace=!clock_gettime' burst 2000
	assert_equal "$(grep -c '^getppid' trace)" 2 marks
	awk '/^getppid/ { inside = !inside; next } inside { n++ } END { print n + 0 }' trace
}

# The margin is for what comes once in many blobs: growing the heap or the mapping.
test_one_system_call_per_blob() {
	local calls
	need strace
	calls=$(calls_in_burst "dump,dir=$PWD")
	assert_at_least "$calls" 2000 'system calls'
	assert_at_most "$calls" 2100 'system calls'
}

test_fast_makes_no_system_call_per_blob() {
	need strace
	assert_at_most "$(calls_in_burst "dump,fast,dir=$PWD")" 100 'system calls'
	assert_equal "$(grep -aoF 'one_of_many (burst.src)' jitdump-*/jit-*.dump | wc -l)" 2001 symbols
}

test_off_makes_no_system_call() {
	need strace
	assert_equal "$(calls_in_burst off)" 0 'system calls'
	assert_no_match 'jit-|jitdump-[0-9]+\.|/tmp/perf-' trace
}
