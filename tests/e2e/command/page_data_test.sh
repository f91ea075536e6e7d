# shellcheck shell=bash
# What goes into an HTML page, and the options for one. ../page/ has the tests in a browser.
# shellcheck source=tests/e2e/support/pages.sh
. "$ROOT/tests/e2e/support/pages.sh"

# data_of PAGE: its JSON.
data_of() {
	need python3
	sed -n 's|^<script type="text/plain" id="data">\(.*\)</script>$|\1|p' "$1" |
		python3 -c 'import base64, sys, zlib; sys.stdout.buffer.write(zlib.decompress(base64.b64decode(input())))'
}

record_phases() {
	need_perf
	need_x86_64
	need jq
	assert_status 0 timeout 100 jitdump record -- minijit "$ROOT/tools/minijit/examples/phases.mj"
}

test_source_can_be_left_out_and_paths_always_are() {
	record_phases
	assert_status 0 jitdump export -o with.html
	assert_match 'holds the source text' err
	assert_match 'seed = seed \* 48271' <(data_of with.html)
	assert_status 0 jitdump export --no-source -o without.HTML
	assert_no_match 'source text' err
	data_of without.HTML >data
	assert_no_match 'seed|steps' data
	assert_match '"idiv ' data
	assert_no_match "$ROOT|$PWD" <(data_of with.html)
}

test_minified_source_is_left_out_too_and_namesakes_stay_apart() {
	need_perf
	need node jq
	printf '/*%0300d*/const a=[n=>{let sumA=0;for(let i=0;i<n;i++)sumA=(sumA*31+i)%%1009;return sumA},n=>{let sumB=0;for(let i=0;i<n;i++)sumB=(sumB*17+i)%%1013;return sumB}];for(let i=0;i<600;i++)a[i&1](1e5)\n' 0 >m.js
	assert_status 0 timeout 100 jitdump record -- node --no-turbo-inlining m.js
	jitdump export -o p.html
	data_of p.html >data
	assert_match "%1009" data
	jq --argjson second "$(grep -bo ',n=>' m.js | cut -d : -f 1)" -c \
		'.code[0].functions[:2][] | [.parts[].rows[] | select(.column).column > $second] | unique' data >halves
	assert_equal "$(sort halves | paste -sd ' ')" '[false] [true]' 'whether each listing is in the second function'
	jitdump export --no-source -o p.html
	assert_no_match "%10|let " <(data_of p.html)
}

test_guest_and_focus_and_injected_recordings() {
	record_phases
	jitdump export --guest --format html >p.html
	assert_equal "$(data_of p.html | jq -r '[.views[].name] | join(" ")')" guest
	jitdump export -i perf.jit.data --focus sum_squares -o p.html
	data_of p.html >data
	assert_equal "$(jq -r '. as $page | [.code[0].functions[].fn | $page.functions[.].name] | index("random_walk")' data)" null
	assert_match '"text":"imul ' data
	assert_match 'focus keeps' data
}

test_a_piped_recording_has_no_listings() {
	need jq
	made_run 6 3 1 >perf.data
	jitdump export -i - -o p.html < <(cat perf.data)
	assert_equal "$(data_of p.html | jq -r '.recordings[0].samples, (.code[0].problem | test("pipe"))' | paste -sd ' ')" '10 true'
}

test_diff_writes_a_page_and_still_fails_above() {
	made_run 600 300 100 >before.data
	made_run 100 300 600 >after.data
	assert_status 3 jitdump diff before.data after.data -o d.html --fail-above 5
	assert_match '"verdict":"slower"' <(data_of d.html)
	assert_status 0 jitdump diff before.data after.data --format html
	cmp out d.html
	assert_status 2 jitdump diff before.data after.data -o d.txt
	assert_match 'end its name in .html' err
	assert_status 2 jitdump diff before.data after.data grows -o d.html
	assert_status 2 jitdump diff before.data after.data --json -o d.html
	assert_status 1 jitdump diff before.data after.data --format html -o after.data
	assert_match 'is a recording' err
	assert_status 1 jitdump diff before.data missing.data -o d.html
	assert_status 1 jitdump export -i missing.data -o d.html
	assert_match '"verdict":"slower"' <(data_of d.html)
}
