# shellcheck shell=bash
# The guest view, and the ways to ask a report a question.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# 100 samples, a millisecond apart and in this order:
#   main > parse > copy (a stub)  30      main > print > copy  10
#   main > parse > parse > scan   40      main > print         15      copy alone  5
made_program() {
	need jq
	printf '%s\n' '1000 100 Opt: main (app.js:1)' '1100 100 Opt: parse (app.js:10)' \
		'1200 100 Base: parse (app.js:10)' '1300 100 Opt: print (out.js:5)' \
		'1400 100 Stub: copy' '1500 100 Opt: scan (app.js:20)' >perf-4000002.map
	made_recording >perf.data <<-END
		event cycles 0
		map 1000 1000 //anon
		sample 0 1e 1408 1108 1008
		sample 0 a 1408 1308 1008
		sample 0 28 1508 1208 1108 1008
		sample 0 f 1308 1008
		sample 0 5 1408
	END
}

# rows FIELDS OPTIONS: on one line.
rows() {
	jitdump report --search . --json "${@:2}" 2>err | jq -r "[.rows[] | [$1] | join(\":\")] | join(\" \")"
}

test_the_runtimes_time_goes_to_the_nearest_guest_caller() {
	made_program
	assert_equal "$(rows '.function, .self_samples' --guest)" 'scan:40 parse:30 print:25 [runtime]:5 main:0'
	assert_equal "$(rows '.function, .self_samples')" 'copy:45 scan:40 print:15 main:0 parse:0'
	assert_equal "$(rows '.depth, .function, .total_samples' --guest --tree)" \
		'1:main:95 2:parse:70 3:parse:40 4:scan:40 2:print:25 1:[runtime]:5'
}

test_every_export_has_the_guest_view() {
	local format
	made_program
	for format in folded svg gecko pprof; do
		jitdump export --search . --guest --format "$format" | gzip -dcf >exported
		assert_match 'parse' exported
		assert_no_match 'copy' exported
	done
	jitdump export --search . --guest --focus print -o out.json
	assert_equal "$(jq '.threads[0].samples.data | length' out.json)" 25 'samples on the timeline'
}

test_a_plain_report_leads_with_the_guest_when_the_runtime_takes_much() {
	made_program
	assert_status 0 jitdump report --search .
	assert_match '^Where time went: guest code 55.0% \(Opt 55.0%\), runtime 45.0%$' out
	assert_equal "$(awk '/%  / { print $4 }' out | xargs)" 'scan parse print main copy scan print main parse'
	assert_status 0 jitdump report --search . --focus scan
	assert_equal "$(grep -c '^ *Self' out)" 1 'tables'
	jitdump report --search . --json | jq -c '[.activities[] | [.kind, .tier, .weight / 1e6]]' >activities
	assert_equal "$(<activities)" '[["guest","Opt",55],["runtime",null,45]]'
}

test_callers() {
	made_program
	assert_equal "$(rows '.depth, .function, .total_samples' --callers copy)" \
		'0:copy:45 1:parse:30 2:main:30 1:print:10 2:main:10'
	assert_equal "$(rows '.depth, .function, .self_samples, .total_samples' --guest --callers parse)" \
		'0:parse:30:70 1:parse:0:40 2:main:0:40 1:main:30:30'
	assert_status 0 jitdump report --search . --callers out.js:5
	assert_match '^25.00% +15.00% +print ' out
	assert_status 1 jitdump report --search . --callers p
	assert_match '3 functions match' err
	assert_match 'parse \(app.js:10\)' err
	assert_status 1 jitdump report --search . --callers absent
	assert_status 2 jitdump report --search . --callers parse --by line
}

test_focus_sort_and_module() {
	made_program
	assert_equal "$(rows '.function, .self_samples' --focus '^pr?i')" 'print:15 copy:10 main:0'
	assert_equal "$(rows '.function, .self_samples' --focus copy --guest)" 'parse:30 print:10 [runtime]:5 main:0'
	assert_match 'keeps 45.0%' err
	assert_equal "$(rows '.function' --sort total)" 'main parse copy scan print'
	assert_equal "$(rows '.name, .self_samples' --guest --by module)" 'app.js:70 out.js:25 [runtime]:5'
	assert_status 1 jitdump report --search . --focus absent
	assert_status 2 jitdump report --search . --focus '('
	assert_status 2 jitdump report --search . --sort name
}

test_a_range_of_time() {
	local from
	made_program
	for from in 0.04 .04s 40ms '40 ms' 40000us; do
		assert_equal "$(rows '.function, .self_samples' --from "$from" --to 80ms)" 'scan:40 main:0 parse:0' "$from"
	done
	assert_equal "$(rows '.self_samples' --by process --to 50%) $(rows '.self_samples' --by process --from 50%)" '50 50'
	assert_equal "$(rows '.self_samples' --by process --from 0 --to 100%)" 100
	for from in -1 1h 101% 1,5 nan 0x10 ''; do
		assert_status 2 jitdump report --from "$from"
	done
	assert_status 1 jitdump report --search . --from 5
	assert_match 'past the end' err
	assert_status 1 jitdump report --search . --from 20ms --to 10ms
	assert_match 'not before' err
}

test_annotate_takes_a_range_of_time() {
	JITDUMP=dump,dir=. record_odd_jit turns
	assert_status 0 jitdump annotate --to 50% function1
	assert_match '^function1.*: [1-9][0-9]* samples' out
	assert_status 0 jitdump annotate --to 50% function19
	assert_match '^function19.*: 0 samples' out
	assert_match 'report --guest --by line' out
}

test_threads_and_processes() {
	need jq
	JITDUMP=dump,dir=. record_odd_jit workers 3 3
	assert_equal "$(jitdump report --json --by process | jq '[.rows[] | select(.name == "odd_jit" and .pid != '"$pid"')] | length')" 3
	jitdump report --json --by thread >threads
	assert_equal "$(jq '[.rows[].self_samples] | add' threads)" "$(jq .samples threads)" samples
	assert_equal "$(jq -r '.rows[].tid' threads | sort -u | xargs)" "$(perf script -F tid | sort -u | xargs)" threads
}

test_a_narrow_name_keeps_its_own_word() {
	printf '%s\n' \
		'1000 100 instance class [System.Runtime]System.String [Microsoft.CodeAnalysis] Microsoft.CodeAnalysis.Lexer[System.__Canon]::ScanToken(int32,bool)[QuickJitted]' \
		'1100 100 v8::internal::compiler::(anonymous namespace)::Table<v8::internal::Node*, int>::Lookup' \
		'1200 100 java.util.concurrent.ConcurrentHashMap.<init>(int, float, java.util.Map)' >perf-4000002.map
	printf 'event cycles 0\nmap 1000 1000 //anon\nsample 0 6 1008\nsample 0 6 1108\nsample 0 6 1208\nsample 0 20 1f00\n' |
		made_recording >perf.data
	COLUMNS=70 assert_status 0 jitdump report --search . --by function
	assert_match ' (CodeAnalysis\.)?Lexer::ScanToken ' out
	assert_match ' Table::Lookup ' out
	assert_match '[ .]ConcurrentHashMap\.<init> ' out
	jitdump export --search . -o flame.svg
	assert_match '>Table::Lookup</text>' flame.svg
	assert_match '>ScanToken</text>' flame.svg
	jitdump report --search . --json >rows
	assert_match '"instance class .*ScanToken\(int32,bool\)"' rows
}

# node's own profiler gives most of this time to the caller, since the builtin makes no frame.
test_a_v8_builtin_is_one_row_and_counts_for_the_function_that_called_it() {
	need_perf
	need_x86_64
	need node jq
	echo 'const shapes = Array.from({ length: 40 }, (_, i) => ({ ["k" + i]: i, value: i }));
		function reader() { let s = 0; for (let i = 0; i < 4000; i++) s += shapes[i % 40].value; return s }
		function caller() { for (let i = 0; i < 30000; i++) reader() }
		caller()' >shapes.js
	assert_status 0 timeout 60 jitdump record -e cpu-clock:u -- node --no-turbo-inlining shapes.js
	assert_match '^ *[0-9.]+% .* reader ' err
	assert_match 'next: jitdump report,' err
	assert_self 70 reader --guest
	assert_at_most "$(self_percent caller --guest)" 3 "the caller's self time"
	jitdump report --json >rows
	assert_match '"LoadIC_Megamorphic"' rows
	assert_no_match '"Builtins_' rows
}

test_lines_of_minified_code_have_columns() {
	need_perf
	need node jq
	printf '%300s%s\n' '' 'function f(n){let a=1,b=1;for(;n--;){a=(a*31+n)%1000003;b=(b*37+a)%999983}return b}for(let i=0;i<300;i++)f(2e5)' >min.js
	timeout 60 jitdump record -e cpu-clock:u -- node min.js
	jitdump report --by line --json | jq '[.rows[] | select(.line == 1 and .column > 300 and .self_samples > 0)] | length' >count
	assert_at_least "$(<count)" 2 'rows of the one line'
	assert_status 0 jitdump report --by line
	assert_match ' min\.js:1:3[0-9][0-9] ' out
}
