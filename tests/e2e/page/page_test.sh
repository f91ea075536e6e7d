# shellcheck shell=bash
# HTML pages and the SVG in headless Chromium. The checks are in the scripts beside this file.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/pages.sh
. "$ROOT/tests/e2e/support/pages.sh"

# browse SCRIPT CHECK [ARGUMENTS]
browse() {
	need node chromium
	[[ -d $BUILD/deps/lib/node_modules/playwright-core ]] || skip 'playwright-core is not installed'
	NODE_PATH=$BUILD/deps/lib/node_modules timeout 200 node "$ROOT/tests/e2e/page/$1.js" "${@:2}"
}

# page_of [OPTIONS] -- COMMAND
page_of() {
	need_perf
	need_x86_64
	assert_status 0 timeout 100 jitdump record "$@"
	assert_status 0 jitdump export -o p.html
}

page_of_minijit() {
	page_of -- minijit "$ROOT/tools/minijit/examples/phases.mj"
}

made_page() {
	made_run 600 300 100 >perf.data
	assert_status 0 jitdump export -o p.html
}

test_typescript_compiler_has_the_reports_numbers() {
	local lib=$BUILD/deps/lib/node_modules/typescript/lib
	need node tsc
	page_of -- node "$lib/tsc.js" --noEmit --target esnext --lib esnext,dom --skipLibCheck false "$lib/typescript.d.ts"
	assert_at_most "$(stat -c %s p.html)" 3000000 bytes
	browse numbers tables checkSourceElementWorker
}

test_deoptimisations_and_compilations_are_the_reports() {
	need node
	workload deopt.js
	page_of -- node deopt.js
	browse numbers history area
}

test_listings_are_annotates() {
	page_of_minijit
	browse numbers listings random_walk
	browse handling related
}

test_threads_and_processes_can_be_chosen() {
	page_of -- awkward_names
	browse numbers threads
}

test_a_range_takes_its_part_of_a_wait() {
	page_of --wall -- sleep 0.5
	browse numbers waits
}

test_a_comparison_is_coloured_by_change() {
	made_run 600 300 100 >before.data
	made_run 100 300 600 >after.data
	assert_status 0 jitdump diff before.data after.data -o p.html
	browse numbers comparison
}

test_a_million_samples_are_thinned_with_a_note() {
	made_million >perf.data
	assert_status 0 jitdump export -o p.html
	assert_at_most "$(stat -c %s p.html)" 8000000 bytes
	browse numbers million
}

test_flame_graph_zooms_inverts_and_searches() {
	made_page
	browse handling flame
}

test_a_chain_of_calls_is_folded() {
	seq 40 | awk '{ printf "%x 100 f%d\n", $1 * 256, $1 }' >perf-4000002.map
	printf 'event cpu-clock 0 clock\nmap 100 100000 //anon\nsample 0 10%s\n' "$(seq 40 -1 1 | awk '{ printf " %x", $1 * 256 + 16 }')" |
		made_recording >perf.data
	assert_status 0 jitdump export -o p.html
	browse handling chains
}

test_the_fragment_keeps_the_view() {
	made_page
	browse handling fragment
}

test_keyboard_reaches_everything() {
	made_page
	browse handling keyboard
}

test_page_fits_a_laptop_in_light_and_dark() {
	made_page
	browse handling looks
}

test_names_and_source_stay_text() {
	local markup='</script><img src=x onerror="alert(1)"><!-- &amp;'
	MARKUP=$markup awk '{ print $0 " # " ENVIRON["MARKUP"] }' "$ROOT/tools/minijit/examples/phases.mj" >marked.mj
	page_of -- minijit marked.mj
	browse handling source "$markup"
	page_of -- awkward_names
	cp perf.data '<i>.data'
	assert_status 0 jitdump export -i '<i>.data' -o p.html
	browse handling names
}

test_page_tells_of_cut_stacks_and_changed_or_missing_source() {
	cp "$ROOT/tools/minijit/examples/phases.mj" .
	page_of --call-graph dwarf,64 -- minijit phases.mj
	browse handling says p.html '#notes' 'Warning: totals and callers are too low'
	touch -d tomorrow phases.mj
	jitdump export -o p.html
	browse handling says p.html '#code' 'changed since the recording' '#tab=code'
	rm phases.mj
	jitdump export -o p.html
	browse handling says p.html '#code' 'could not be read: No such file[^]*idiv' '#tab=code'
}

test_a_page_that_was_cut_short_says_so() {
	made_page
	head -c -100 p.html >cut.html
	browse handling says cut.html body 'may have been cut short'
}

test_deep_svg_fills_the_window() {
	awk 'BEGIN { printf "3"; for (i = 0; i < 300; i++) printf "\tT\tf"; print "\n1\tT\tnarrow" }' | made_profile svg >p.svg
	browse handling svg
}
