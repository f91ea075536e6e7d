# shellcheck shell=bash
# `jitdump diff`.

# made NAME STACK...: NAME.data, with its map in NAME/. A stack is a count, a space, and the symbols
# of its frames from the innermost, with ";" between them.
made() {
	need jq
	mkdir "$1"
	printf '%s\n' "${@:2}" | awk -v map="$1/perf-4000002.map" '
		BEGIN { print "event cycles 0\nmap 1000 100000 //anon" }
		{
			printf "sample 0 %x", $1
			depth = split(substr($0, length($1) + 2), frames, ";")
			for (i = 1; i <= depth; i++) {
				if (!(frames[i] in address))
					printf "%x 100 %s\n", address[frames[i]] = 4096 + 256 * count++, frames[i] >map
				printf " %x", address[frames[i]] + 8
			}
			print ""
		}' | made_recording >"$1/perf.data"
	jitdump inject -i "$1/perf.data" --search "$1" -o "$1.data" 2>/dev/null
}

# changes FIELDS [OPTIONS]: of the functions that have time of their own, on one line.
changes() {
	jitdump diff --json "${@:2}" old.data new.data |
		jq -r "[.rows[] | select(.before_weight + .after_weight > 0) | [$1] | join(\":\")] | join(\" \")"
}

readonly basics='.function, .before_samples, .after_samples, .significant'

test_marks_what_is_beyond_noise_and_puts_the_largest_change_first() {
	made old '300 parse;main' '300 print;main' '20 rare;main' '400 sort;main'
	made new '900 parse;main' '320 print;main' '30 rare;main' '100 sort;main'
	assert_equal "$(changes "$basics")" 'parse:300:900:true sort:400:100:true print:300:320:false rare:20:30:false'
	assert_status 0 jitdump diff old.data new.data
	assert_match '\+200% +slower +parse' out
	assert_match '-75% +faster +sort' out
	assert_match '^1 slower and 1 faster' out
}

test_compares_time_and_not_just_share() {
	made old '300 a' '300 b'
	made new '600 a' '600 b'
	assert_equal "$(changes .significant)" 'true true'
}

test_a_slower_machine_raises_no_alarm() {
	made old '30000 a' '30000 b'
	made new '37000 a' '37000 b'
	assert_status 0 jitdump diff --fail-above 0 old.data new.data
}

test_a_call_that_is_inlined_in_only_one_run_raises_no_alarm() {
	made old '900 leaf;mid;outer' '50 mid;outer' '50 outer'
	made new '30 leaf;mid;outer' '5 mid;outer' '975 outer'
	assert_equal "$(changes '.function, .moved')" 'outer:true leaf:true mid:true'
	assert_status 0 jitdump diff --fail-above 0 old.data new.data
	assert_status 0 jitdump diff --fail-above 0 new.data old.data
}

test_fail_above() {
	made old '500 a' '500 b'
	made new '800 a' '500 b'
	assert_status 3 jitdump diff --fail-above 25 old.data new.data
	assert_match 'a is slower by 30.0%' err
	assert_status 3 jitdump diff --json --fail-above 25% old.data new.data
	assert_status 0 jitdump diff --fail-above 35 old.data new.data
	assert_status 0 jitdump diff --fail-above 1 new.data old.data
	assert_status 0 jitdump diff --fail-above 1 old.data new.data b
}

test_matches_functions_whose_lines_and_files_have_moved() {
	made old '100 T: top (/v1/a.js:5)' '200 T: <anonymous> (/v1/a.js:10:3)' '300 T: <anonymous> (/v1/a.js:20:3)' \
		'400 T: end (/v1/a.js:90)' '500 T: visit (/v1/x/index.js:1)' '600 T: visit (/v1/y/index.js:1)' '700 T: only (/one.js:1)'
	made new '100 T: top (/v2/a.js:15)' '200 T: <anonymous> (/v2/a.js:20:3)' '300 T: <anonymous> (/v2/a.js:30:3)' \
		'1 T: <anonymous> (/v2/a.js:2:3)' '400 T: end (/v2/a.js:100)' '600 T: visit (/v2/y/index.js:7)' \
		'500 T: visit (/v2/x/index.js:7)' '700 T: only (/two.js:9)'
	assert_equal "$(changes '.after_samples - .before_samples')" '1 0 0 0 0 0 0 0'
}

test_matches_names_that_hold_an_address_or_a_number() {
	# shellcheck disable=SC2016 # Java's names
	made old '300 Shop$$Lambda$26/0x00007fe07c003b10.apply(Object)' '200 DFG: walk#AbCdEf' '100 Root: mid #1 (a.lua:9)'
	# shellcheck disable=SC2016
	made new '300 Shop$$Lambda$31/0x00007f31e4004c20.apply(Object)' '200 DFG: walk#BBBBBB' '100 Root: mid #7 (a.lua:9)'
	assert_equal "$(changes '.after_samples - .before_samples')" '0 0 0'
}

test_says_which_tier_the_time_is_in() {
	made old '300 Optimized: hot (a.js:1)' '10 Baseline: hot (a.js:1)'
	made new '900 Baseline: hot (a.js:1)'
	assert_equal "$(changes '.before_tier, .after_tier')" Optimized:Baseline
	assert_status 0 jitdump diff old.data new.data
	assert_match 'slower +hot .* Optimized -> Baseline' out
	assert_status 0 jitdump diff old.data new.data hot
	assert_match '^hot \(a.js:1\): slower' out
	assert_match '^  in Baseline +10000000 +900000000 ' out
}

test_the_guest_view_finds_who_calls_the_runtime_more() {
	made old '300 Stub: copy;parse' '600 Stub: copy;print'
	made new '600 Stub: copy;parse' '300 Stub: copy;print'
	assert_equal "$(changes "$basics")" 'copy:900:900:false'
	assert_equal "$(changes "$basics" --guest)" 'parse:300:600:true print:600:300:true'
	assert_equal "$(changes "$basics" --focus parse)" 'copy:300:600:true'
	assert_status 3 jitdump diff --fail-above 10 old.data new.data
}

test_wrong_usage_and_recordings_that_do_not_compare() {
	made old '5 a'
	assert_status 2 jitdump diff old.data
	assert_status 1 jitdump diff old.data absent.data
	assert_status 1 jitdump diff old.data old.data absent
	record -- true
	record -F 20000 -- sh -c 'ls -R /usr/include >/dev/null'
	assert_status 1 jitdump diff old.data perf.data
	assert_match "counts cycles .* can't be compared" err
}

# program TURNS LINES: its function `grows` runs for so many turns, after so many empty lines.
program() {
	printf '%*s' "$2" '' | tr ' ' '\n'
	echo "function grows() { let s = 0; for (let i = 0; i < $1; i++) s = (s * 31 + i) % 1000003; return s }
		function stays() { let s = 0; for (let i = 0; i < 100000; i++) s = (s * 37 + i) % 999983; return s }
		for (let i = 0; i < 500; i++) grows() + stays()"
}

test_node_before_and_after_a_change() {
	need_perf
	need node jq
	program 50000 0 >app.js
	timeout 60 jitdump record -o old.data -- node --no-turbo-inlining app.js
	program 400000 7 >app.js
	timeout 60 jitdump record -o new.data -- node --no-turbo-inlining app.js
	assert_status 3 jitdump diff --json --guest --fail-above 50 old.data new.data
	assert_equal "$(jq -c '.rows[0] | [.function, .line, .significant, .before_bytes > 0, .after_compilations > 0]' out)" \
		'["grows",8,true,true,true]'
}
