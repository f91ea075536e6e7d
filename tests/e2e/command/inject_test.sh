# shellcheck shell=bash
# `jitdump inject` as a user meets it: options, output, summary, and what it does with bad input.

readonly hot_program=$ROOT/tools/minijit/examples/hot.mj
readonly error='^jitdump: error: ' warning='^jitdump: warning: '

# record_jit WORDS [RECORD OPTIONS] -- COMMAND: leaves perf.data, and what it printed in pid.
record_jit() {
	need_x86_64
	need_perf
	printf '%s\n' 'fn two_loops(n)' 'copy = n' 'drain(copy)' 'rest()' 'return drain(n)' >loops.src
	JITDUMP=$1,dir=$PWD record --no-buildid-cache "${@:2}" >pid
}

# record_dump SCENARIO: leaves the dump's path in $dump.
record_dump() {
	record_jit dump -- blobs "$1"
	dump=$(echo "$PWD/jitdump-$(<pid)".*/jit-*.dump)
}

# record_map SCENARIO: leaves the map's path in $map.
record_map() {
	record_jit map -- blobs "$1"
	map=/tmp/perf-$(<pid).map
	remove_at_exit "$map"
}

# inject [OPTIONS]: must succeed with no warning.
inject() {
	assert_status 0 jitdump inject "$@"
	assert_no_match '^jitdump: (error|warning): ' err
}

# assert_named PERCENT SYMBOL_REGEX [FILE]: by one of our images, not by a map that perf found.
assert_named() {
	perf_rows "${3:-perf.jit.data}" dso,symbol >rows
	assert_share "$1" "[.]so +[[].] $2" rows
}

assert_two_loops() {
	assert_named 85 'Handmade: two_loops ' "$@"
}

# assert_refused REGEX [OPTIONS]: fails with this error, and creates nothing.
assert_refused() {
	local before
	touch out err
	before=$(ls -A)
	assert_status 1 jitdump inject "${@:2}"
	assert_match "$error.*$1" err
	assert_equal "$(ls -A)" "$before" files
}

# overwrite FILE OFFSET BYTES: BYTES may hold escapes such as \xff.
overwrite() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

data_offset() {
	od -An -tu8 -j40 -N8 perf.data | tr -d ' '
}

# summary_line KEY: the text after the key.
summary_line() {
	sed -n "s/^  $1 *//p" err
}

annotate() {
	perf annotate -i perf.jit.data --stdio -s "Handmade: two_loops ($PWD/loops.src:1:4)" >listing
}

# assert_beside TEXT INSTRUCTION: in the listing, the instruction comes right after the text.
assert_beside() {
	grep -F -A 1 -- "$1" listing >beside || fail "$(cat listing)"$'\n'"the listing lacks: $1"
	assert_match "$2" beside
}

test_minijit_tiers_function_and_line() {
	record_jit dump -g -- minijit "$hot_program"
	inject
	assert_no_match . out
	perf_rows perf.jit.data dso,symbol >rows
	assert_share 25 ' Optimized.so +[[].] Optimized: ' rows
	assert_share 2 ' Baseline.so +[[].] Baseline: leaf_hot ' rows
	perf_rows perf.jit.data srcline | sed -n 1p >top
	assert_match " hot.mj:$(grep -n '# hot line' "$hot_program" | cut -d: -f1)( |\$)" top
	assert_status 0 perf report -i perf.jit.data --stdio
	assert_no_match . err
}

test_exact_lines_with_the_last() {
	record_dump lines
	inject
	perf_rows perf.jit.data srcline >rows
	assert_share 20 ' loops.src:3( |$)' rows
	assert_share 20 ' loops.src:5( |$)' rows
	assert_share 85 ' loops.src:[35]( |$)' rows
}

test_input_output_and_perfs_flags() {
	record_dump lines
	mv perf.data 'my run.data'
	mkdir results
	inject -j -f -i 'my run.data' -o results/short
	assert_two_loops results/short
	assert_status 0 jitdump inject --jit -v --input='my run.data' --output results/long
	assert_two_loops results/long
	assert_equal "$(cd results && echo * ./*/*)" \
		'long long.jit short short.jit ./long.jit/Handmade.so ./long.jit/catalog ./short.jit/Handmade.so ./short.jit/catalog' files
}

test_pipe_in() {
	record_jit dump -o - -- sh -c 'blobs lines >/dev/null'
	inject -i - < <(cat pid)
	assert_two_loops
}

test_pipe_out() {
	record_dump lines
	jitdump inject -o - | perf_rows - dso,symbol >rows
	assert_share 85 ' Handmade.so +[[].] Handmade: two_loops ' rows
}

test_live_pipe_on_both_sides() {
	need_x86_64
	need_perf
	JITDUMP=dump,dir=$PWD record -o - -- recompiled | jitdump inject -i - -o - |
		perf_rows - symbol >rows
	assert_share 85 '] (Quick|Best): again' rows
}

test_one_row_per_function_and_tier() {
	record_jit dump -- sh -c 'recompiled; recompiled'
	inject
	perf_rows perf.jit.data dso,symbol >rows
	assert_equal "$(grep -c again rows)" 2 rows
	assert_share 35 ' Quick.so +[[].] Quick: again' rows
	assert_share 35 ' Best.so +[[].] Best: again' rows
}

# The code that never ran takes 1 MB.
test_images_hold_only_sampled_code() {
	record_jit dump -- recompiled
	inject
	assert_equal "$(cd perf.jit.data.jit && echo *)" 'Best.so Quick.so catalog' images
	nm perf.jit.data.jit/*.so >symbols
	assert_match 'Quick: again' symbols
	assert_no_match never_run symbols
	assert_at_most "$(cat perf.jit.data.jit/* | wc -c)" 65536 'bytes in images'
}

test_summary() {
	local all in_jit
	record_jit dump -- sh -c 'recompiled; recompiled; head -c 30M /dev/zero | sha256sum'
	inject
	perf script -i perf.jit.data -F ip,sym >samples
	all=$(wc -l <samples)
	in_jit=$(grep -c ': again' samples)
	tr -d , <err >summary
	assert_match '^  processes +2 ' summary
	assert_match '^  blobs +2020 loaded 20 hit' summary
	assert_match "^  samples +$all [0-9.]+% in JIT code" summary
	summary_line samples | sed -E 's/.* ([0-9.]+)% in JIT.*/\1/' >percent
	assert_at_least "$(<percent)" $((100 * in_jit / all - 1)) 'share in JIT code'
	assert_at_most "$(<percent)" $((100 * in_jit / all + 1)) 'share in JIT code'
	assert_no_match '^  repaired' err
	assert_no_match $'[\r\e]' err
}

test_summary_tells_of_unnamed_samples_and_repairs() {
	record_dump reuse
	truncate -s -3 "$dump"
	assert_status 0 jitdump inject
	assert_match '^  repaired .*(cut|truncated)' err
	assert_match '^  unnamed .*\b[3-6][0-9](\.[0-9]+)?%' err
	assert_named 30 'Handmade: two_loops '
}

test_search_finds_a_moved_dump() {
	record_dump lines
	mkdir -p empty far/away
	mv "$dump" far/away
	inject --search empty --search far/away
	assert_two_loops
}

test_search_finds_a_moved_map() {
	record_map lines
	mkdir -p far/away
	mv "$map" far/away
	inject --search far/away
	assert_two_loops
}

test_the_inputs_folder_is_searched() {
	record_dump lines
	mkdir flat nested
	cp perf.data "$dump" flat
	mv perf.data "${dump%/*}" nested
	inject -i flat/perf.data -o flat.data
	assert_two_loops flat.data
	inject -i nested/perf.data -o nested.data
	assert_two_loops nested.data
}

test_annotate_beside_source() {
	record_dump lines
	inject --lines src
	annotate
	assert_beside 'drain(copy)' 'dec +%rcx'
	assert_beside 'return drain(n)' 'dec +%rdi'
	assert_no_match CountDown listing
}

# Injecting for source lines first shows that the build-id cache keeps the two images apart.
test_lines_ir_needs_no_new_recording() {
	record_dump lines
	inject
	inject --lines ir
	rm -r "${dump%/*}"
	annotate
	assert_beside 'CountDown v1' 'dec +%rcx'
	assert_beside 'CountDownAndReturn v0' 'dec +%rdi'
	assert_no_match drain listing
}

test_result_needs_no_dump_map_or_cache() {
	record_jit map,dump -- blobs lines
	remove_at_exit "/tmp/perf-$(<pid).map"
	inject
	rm -r jitdump-* "/tmp/perf-$(<pid).map" perf.data .debug
	mkdir elsewhere
	cd elsewhere || exit
	assert_two_loops ../perf.jit.data
	perf_rows ../perf.jit.data srcline >rows
	assert_share 85 ' loops.src:[35]( |$)' rows
}

test_perf_archive_takes_it_to_another_machine() {
	need bzip2
	record_dump lines
	inject
	perf archive perf.jit.data >/dev/null
	mkdir -p other/.debug
	tar -xf perf.jit.data.tar.bz2 -C other/.debug
	mv perf.jit.data other
	rm -r jitdump-* perf.jit.data.jit .debug
	cd other || exit
	HOME=$PWD
	assert_two_loops
	perf_rows perf.jit.data srcline >rows
	assert_share 85 ' loops.src:[35]( |$)' rows
}

test_wrong_usage() {
	local arguments
	for arguments in --nonsense -i --search '--lines asm' 'one two'; do
		# shellcheck disable=SC2086 # some are two words
		assert_status 2 jitdump inject $arguments
		assert_match "$error" err
		assert_no_match . out
	done
	assert_status 0 jitdump inject --help
	assert_match --search out
}

test_paths_that_cannot_be_used() {
	assert_refused 'perf.data.*No such file'
	record_dump lines
	assert_refused 'nowhere/out.*No such file' -o nowhere/out
}

test_missing_dump_is_a_warning_and_the_rest_is_injected() {
	record_jit dump -- sh -c 'blobs lines; recompiled'
	dump=$(echo "$PWD/jitdump-$(<pid)".*/jit-*.dump)
	rm "$dump"
	assert_status 0 jitdump inject
	assert_match "$warning.*$dump.*--search" err
	assert_match '^  unnamed .*[1-9][0-9](\.[0-9]+)?%' err
	assert_named 45 '(Quick|Best): again'
	assert_no_match two_loops rows
}

test_foreign_input() {
	record_dump lines
	: >empty
	seq 1000 >text
	assert_refused 'empty: .+' -i empty
	assert_refused 'text.*offset (0x)?0\b.+' -i text
	assert_refused 'jit-[0-9]+.dump.*offset (0x)?0\b.+' -i "$dump"
}

test_damaged_record_is_an_error_with_its_offset() {
	local offset
	record_dump lines
	offset=$(data_offset)
	overwrite perf.data $((offset + 6)) '\x03\x00'
	assert_refused "perf.data.*offset ($offset|$(printf %#x "$offset"))\\b.*(size|bytes|short)"
}

test_cut_recording_is_an_error() {
	local size
	record_dump lines
	for size in 20 110 $(($(data_offset) + 1001)); do
		head -c "$size" perf.data >cut.data
		assert_refused 'cut.data.*offset [0-9].+' -i cut.data
	done
}

# The header's own size, that of an attribute, and the place and size of the attributes and data.
test_no_length_in_the_recording_is_trusted() {
	local offset
	record_dump lines
	for offset in 8 16 24 32 40 48; do
		cp perf.data bad.data
		overwrite bad.data "$offset" '\xf0\xff\xff\xff\xff\xff\xff\x7f'
		assert_refused 'bad.data.*offset [0-9].+' -i bad.data
	done
}

# The header's size, the first record's size and its count of entries. The second blob is unharmed.
test_no_length_in_a_dump_is_trusted() {
	local offset
	record_dump reuse
	cp "$dump" clean
	for offset in 8 44 64 68; do
		cp clean "$dump"
		overwrite "$dump" "$offset" '\xf0\xff\xff\x7f'
		assert_status 0 jitdump inject
		assert_match '^  repaired .*[1-9]' err
		assert_named 30 successor
	done
}

test_dump_that_is_no_dump_is_a_warning() {
	record_dump lines
	seq 1000 >"$dump"
	assert_status 0 jitdump inject
	assert_match "$warning.*$dump" err
	assert_equal "$(perf script -i perf.jit.data -F ip | wc -l)" \
		"$(perf script -i perf.data -F ip | wc -l)" samples
}

test_killed_recording_gives_what_it_holds() {
	need_x86_64
	need_perf
	# shellcheck disable=SC2016 # the inner shell's parent is our perf
	JITDUMP=dump,dir=$PWD assert_status 137 record --no-buffering -- \
		sh -c 'recompiled; sleep 0.2; kill -KILL $PPID'
	assert_status 0 jitdump inject
	assert_match 'killed|finish' err
	assert_named 70 '(Quick|Best): again'
}

test_injecting_twice_is_detected() {
	record_dump lines
	inject
	assert_refused 'perf.jit.data.*already injected' -i perf.jit.data -o twice
	jitdump inject -o - >piped
	assert_refused 'already injected' -i - -o twice <piped
	perf inject --jit -i perf.data -o stock.data
	assert_refused 'stock.data.*already injected' -i stock.data -o twice
}

test_output_may_not_be_the_input() {
	local output
	record_dump lines
	cp perf.data original
	ln -s . here
	for output in perf.data "$PWD/perf.data" here/perf.data; do
		assert_refused input -o "$output"
		cmp perf.data original
	done
}

test_inputs_are_never_changed() {
	local before
	record_jit map,dump -- blobs lines
	map=/tmp/perf-$(<pid).map
	remove_at_exit "$map"
	sha256sum perf.data "$map" jitdump-*/* >sums
	before=$(stat -c '%n %a %y' perf.data "$map" jitdump-* jitdump-*/*)
	inject
	inject --lines ir
	sha256sum --quiet --check sums
	assert_equal "$(stat -c '%n %a %y' perf.data "$map" jitdump-* jitdump-*/*)" "$before" inputs
}

# assert_skipped_for_others FILE: the file is given to a user who is neither root nor the injector.
assert_skipped_for_others() {
	local as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups ./jitdump)
	[[ $(id -u) == 0 ]] || skip 'changing user needs root'
	need setpriv
	cp "$BUILD/bin/jitdump" .
	chown -R 65534 .
	chown 65533 "$1"
	chmod 644 "$1"
	assert_status 0 "${as_nobody[@]}" inject -o skipped
	assert_match "$warning.*$1.* -f" err
	perf_rows skipped dso -f >rows
	assert_no_match Handmade.so rows
	assert_status 0 "${as_nobody[@]}" inject -f -o forced
	assert_no_match '^jitdump: (error|warning): ' err
	chown 0 forced
	assert_two_loops forced
	inject
	assert_two_loops
}

test_another_users_dump_is_skipped() {
	record_dump lines
	assert_skipped_for_others "$dump"
}

test_another_users_map_is_skipped() {
	record_map lines
	assert_skipped_for_others "$map"
}

test_map_with_other_line_ends_blank_lines_or_a_bom() {
	local variant
	record_map packed
	mv "$map" clean
	sed 's/$/\r/' clean >crlf
	tr '\n' '\r' <clean >cr
	head -c -1 clean >no_last_end
	sed 's/.*/\n&\n \t/' clean >blank_lines
	printf '\xef\xbb\xbf' | cat - clean >bom
	printf '\xef\xbb\xbf\r\n' | cat - crlf >all
	for variant in clean crlf cr no_last_end blank_lines bom all; do
		cp "$variant" "$map"
		inject
		rm "$map"
		perf script -i perf.jit.data -F time,ip,sym,dso >"$variant.samples"
		cmp clean.samples "$variant.samples"
	done
	assert_equal "$(grep -o 'packed_[a-z]* (' clean.samples | sort -u | wc -l)" 3 names
}

test_new_output_replaces_the_earlier_and_its_images() {
	record_jit dump -- recompiled
	inject
	record_dump lines
	inject
	assert_two_loops
	assert_equal "$(cd perf.jit.data.jit && echo *)" 'Handmade.so catalog' images
}

# Leaves earlier.data and perf.data. Each gives a JIT.so, with other functions in it.
record_two_runs() {
	record_dump packed
	mv perf.data earlier.data
	record_dump reuse
}

# assert_whole FOLDER: it holds the earlier result or the new one, and no mix or part of them.
assert_whole() {
	rm -rf .debug
	assert_equal "$(cd "$1" && find . -mindepth 1 -maxdepth 1 | sort | xargs)" \
		'./result ./result.jit' files
	if cmp -s "$1/result" earlier/result; then
		diff -r earlier "$1"
	else
		assert_named 30 successor "$1/result"
	fi
}

test_failed_run_keeps_the_earlier_output() {
	record_two_runs
	mkdir results
	inject -i earlier.data -o results/result
	cp -r results earlier
	overwrite perf.data $(($(data_offset) + 6)) '\x00\x00'
	assert_status 1 jitdump inject -o results/result
	diff -r earlier results
}

# Frees a page at a time, so that the disk fills at each stage of the work.
fill_the_disk() {
	local failures=0
	mount -t tmpfs -o size=1m tmpfs disk
	mkdir disk/results
	inject -i earlier.data -o disk/results/result
	cp -r disk/results earlier
	! cat /dev/zero >disk/ballast 2>/dev/null || fail 'the disk has no end'
	until jitdump inject -o disk/results/result 2>err; do
		assert_equal $? 1 'exit status'
		assert_match "$error.*result.*No space left" err
		diff -r earlier disk/results
		((++failures < 200)) || fail 'there is never enough room'
		truncate -s -4096 disk/ballast
	done
	assert_at_least "$failures" 3 failures
	rm -r .debug
	assert_named 30 successor disk/results/result
}

test_full_disk_keeps_the_earlier_output() {
	mkdir disk
	unshare -rm mount -t tmpfs tmpfs disk || skip 'mount namespaces are not allowed'
	record_two_runs
	# shellcheck disable=SC2016 # expanded by the inner shell
	unshare -rm bash -c '. "$ROOT/tests/e2e/support/lib.sh"; . "$0"; fill_the_disk' "${BASH_SOURCE[0]}"
}

test_full_standard_output_is_an_error() {
	record_dump lines
	assert_status 1 sh -c 'jitdump inject -o - >/dev/full'
	assert_match "$error.*No space left" err
}

# strace delivers the signal at every rename, and at a growing stride among the other calls.
test_interrupt_leaves_a_whole_output() {
	local call nth stride status interrupts=0
	need_strace
	record_two_runs
	mkdir results
	inject -i earlier.data -o results/result
	mv results earlier
	for call in write pwrite64 mkdir rename renameat renameat2; do
		for ((nth = 1; ; nth += stride)); do
			[[ $call == rename* ]] && stride=1 || stride=$nth
			rm -rf results .debug
			cp -r earlier results
			status=0
			env --default-signal=INT strace -o trace -e "inject=$call:signal=INT:when=$nth" \
				jitdump inject -o results/result 2>err || status=$?
			echo "SIGINT at $call number $nth: status $status"
			assert_whole results
			grep -q SIGINT trace || break
			interrupts=$((interrupts + 1))
			# From the summary on, nothing is left to spoil.
			! grep -q '^  ' err || break
		done
	done
	assert_at_least "$interrupts" 3 interrupts
}
