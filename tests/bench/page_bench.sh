#!/usr/bin/env bash
# The HTML page in headless Chromium, against the SVG flame graph of the same recording.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/support/pages.sh
. "$ROOT/tests/e2e/support/pages.sh"

export HOME=$scratch NODE_PATH=$BUILD/deps/lib/node_modules
readonly lib=$NODE_PATH/typescript/lib

# measure NAME: of perf.data.
measure() {
	local run kind opening click
	for ((run = 0; run < RUNS; run++)); do
		for kind in html svg; do
			measure_cost "$1-$kind" jitdump export -o "p.$kind"
			timeout 100 node "$ROOT/tests/bench/page.js" "p.$kind" >delays
			read -r opening click <delays
			sample "size-$1-$kind" $(($(stat -c %s "p.$kind") / 1000))
			sample "opening-$1-$kind" "$opening"
			sample "click-$1-$kind" "$click"
		done
	done
	table "the page of $1"
	row 'size, KB' "size-$1-html" 'the SVG' "size-$1-svg"
	row 'CPU to write it, ms' "cpu-$1-html" 'the SVG' "cpu-$1-svg"
	row 'memory to write it, MB' "memory-$1-html" 'the SVG' "memory-$1-svg"
	row 'until it is painted, ms' "opening-$1-html" 'the SVG' "opening-$1-svg"
	row 'the slowest click until it is painted, ms' "click-$1-html" 'the SVG' "click-$1-svg"
}

timeout 300 jitdump record -- node "$lib/tsc.js" --noEmit --target esnext --lib esnext,dom --skipLibCheck false \
	"$lib/typescript.d.ts" &>log || die "$(tail log)"
measure tsc

made_million >perf.data
measure 'a million samples'
