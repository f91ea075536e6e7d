# shellcheck shell=bash
# A TypeScript program, compiled by the real tsc and minified by the real terser.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# build_orders MAP_URL: into dist/app.js, all on one line and with no name left.
build_orders() {
	need_perf
	need node "$BUILD/deps/bin/tsc" terser jq
	workload orders.ts
	timeout 100 "$BUILD/deps/bin/tsc" --noCheck --lib es5 --target es2020 --sourceMap --inlineSources orders.ts
	mkdir dist
	timeout 100 terser orders.js --mangle toplevel --mangle-props regex=/sumPrices/ -o dist/app.js \
		--source-map "content='orders.js.map',root='..',includeSources,url='$1'"
	assert_no_match '^[^/]*(sumPrices|closeTheDay)' dist/app.js
}

profile_app() {
	need_node_20 'its dump has no columns'
	assert_status 0 timeout 100 jitdump record -- node "${1:-dist/app.js}"
}

hottest_line() {
	report_rows '"\(.function) \(.file):\(.line)"' --by line --guest "$@" | sed -n 1p
}

assert_original() {
	assert_equal "$(hottest_line "$@" 2>messages)" "sumPrices $PWD/orders.ts:$(marked_line "$ROOT/tests/e2e/workloads/orders.ts")"
	assert_no_match 'source map' messages
	assert_match '^closeTheDay$' <(report_rows 'select(.depth == 1).function' --guest --callers sumPrices "$@")
}

# assert_generated REGEX: one warning gives this cause.
assert_generated() {
	assert_match " $PWD/dist/app.js:1$" <(hottest_line 2>messages)
	assert_equal "$(grep -c 'source map' messages)" 1 warnings
	assert_match "warning: .*dist/app.js keeps its generated names.*$1" messages
}

test_an_external_map_lasts_in_the_injected_recording() {
	build_orders app.js.map
	profile_app
	assert_original
	rm -r dist orders.* perf.data.dumps
	assert_original -i perf.jit.data
	assert_match 'orders.ts:9 +sum = \(sum \* 31 \+ order.price\)' <(jitdump annotate -i perf.jit.data sumPrices)
	assert_match 'sumPrices \(.*orders.ts:6' <(perf_rows perf.jit.data sym | sed -n 1,3p)
}

test_an_inline_map_in_a_module() {
	build_orders inline
	mv dist/app.js 'dist/my app.mjs'
	profile_app 'dist/my app.mjs'
	assert_original
}

test_an_index_map() {
	build_orders app.js.map
	{ printf '"use strict";\n/* é😀 */' && cat dist/app.js; } >joined
	mv joined dist/app.js
	jq '{ version: 3, sections: [{ offset: { line: 0, column: 0 }, map: { version: 3, sources: ["other.ts"], names: [], mappings: "AAAA" } },
		{ offset: { line: 1, column: 9 }, map: . }] }' dist/app.js.map >index
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' index; } >dist/app.js.map
	profile_app
	assert_original
}

# replace_map: with standard input, as if before the run.
replace_map() {
	cat >dist/app.js.map
	touch -r dist/app.js dist/app.js.map
}

test_a_bad_map_gives_the_generated_place_and_one_warning() {
	build_orders app.js.map
	profile_app
	mv dist/app.js.map good
	assert_generated "app.js.map can't be read: No such file"
	assert_match '%  app.js:1:[0-9]+  [.]{3}.{30}▸.{50}[.]{3}' <(jitdump annotate "$(hottest_line 2>/dev/null | cut -d ' ' -f 1)" 2>/dev/null)
	head -c 200 good | replace_map
	assert_generated 'is not JSON'
	jq '.mappings |= "!" + .' good | replace_map
	assert_generated 'is damaged'
	replace_map <orders.js.map
	assert_generated 'is stale: it does not fit'
	truncate -s 300M dist/app.js.map
	assert_generated 'larger than 256 MiB'
	replace_map <good
	assert_original
	touch -d '1 hour ago' dist/app.js.map
	assert_generated 'is stale: .* older than the script'
	touch -d '1 hour' dist/app.js dist/app.js.map
	assert_generated 'is stale: the script has changed'
}
