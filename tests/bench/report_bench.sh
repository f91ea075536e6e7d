#!/usr/bin/env bash
# What `jitdump report` and `jitdump export` cost, against stock perf and samply, which run once and
# under a timeout. SHRINK=N divides the large sizes by N.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

shrink=${SHRINK:-1}
readonly rate=50000 stock_seconds=20 runs=$((RUNS < 3 ? RUNS : 3))

# perf and jitdump both fill the build-id cache under $HOME.
export HOME=$scratch

measure_stock() {
	measure_cost "$1" timeout "$stock_seconds" "${@:2}"
}

# record FILE [OPTIONS] -- COMMAND
record() {
	JITDUMP=dump,dir=$scratch perf record -q --no-bpf-event --no-buildid-cache -k mono \
		-e cpu-clock:u --user-callchains -o "$@" >/dev/null
}

# record_rounds FILE ROUNDS: a round is two processes at once. Prints the number of samples.
record_rounds() {
	# shellcheck disable=SC2016 # the inner shell expands them
	record "$1" -F "$rate" -g -- \
		bash -c 'for _ in $(seq "$1"); do minijit "$2" & minijit "$2"; wait; done' \
		- "$2" "$ROOT/tools/minijit/examples/phases.mj"
	perf report -i "$1" --stats | awk '$1 == "SAMPLE" && !seen++ { print $3 }'
}

# A run that names nothing would be fast for the wrong reason.
measure_ours() {
	local run
	for ((run = 0; run < runs; run++)); do
		measure_cost "report-$1" jitdump report -i "$1.data"
		grep -q sum_squares log || die "$(<log)"$'\n''the report lacks the hot function'
		measure_cost "pprof-$1" jitdump export -i "$1.data" -o out.pb.gz
		measure_cost "svg-$1" jitdump export -i "$1.data" -o out.svg
		measure_cost "gecko-$1" jitdump export -i "$1.data" -o out.json
	done
}

compare_on_many_samples() {
	local few many output
	few=$(record_rounds few.data 1)
	# A margin, since later rounds give fewer samples than the first.
	many=$(record_rounds many.data $((1500000 / shrink / few + 1)))
	measure_ours few
	measure_ours many
	perf inject --jit -i many.data -o stock.data
	measure_stock perf-report perf report -i stock.data --stdio

	table "ms of CPU: $many samples with stacks"
	row 'perf report --stdio, after perf inject' cpu-perf-report
	row 'jitdump report' cpu-report-many 'perf report' cpu-perf-report 0.333
	row 'jitdump export, pprof' cpu-pprof-many
	row 'jitdump export, svg' cpu-svg-many
	if command -v samply >/dev/null; then
		measure_stock samply samply import --save-only -o samply.json many.data
		row 'samply import --save-only' cpu-samply
		row 'jitdump export, gecko' cpu-gecko-many samply cpu-samply 1
	else
		row 'jitdump export, gecko' cpu-gecko-many
		echo '  SKIP: samply is not installed'
	fi

	table "MB of peak resident memory: $many samples"
	row 'perf report --stdio' memory-perf-report
	for output in report pprof svg; do
		row "jitdump, $output" "memory-$output-many" "$few samples" "memory-$output-few" 1.25
	done
	row 'jitdump, gecko, with its timeline' memory-gecko-many "$few samples" memory-gecko-few
}

compare_on_lines() {
	local blobs=$((3000 / shrink + 1)) run
	record lines.data -- many_blobs "$blobs" "$blobs" 2
	for ((run = 0; run < runs; run++)); do
		measure_cost lines jitdump report -i lines.data --by line
		grep -q 'module.js:[0-9]' log || die "$(<log)"$'\n''the report shows no lines'
	done
	perf inject --jit -i lines.data -o stock-lines.data
	# perf keeps an addr2line and two pipes open for each of stock's images.
	ulimit -n "$(ulimit -Hn)"
	measure_stock perf-srcline perf report -i stock-lines.data --stdio --sort srcline

	table "ms of CPU: time by line, $blobs blobs"
	row 'perf report --sort srcline' cpu-perf-srcline
	row 'jitdump report --by line' cpu-lines 'perf report' cpu-perf-srcline 0.05
}

if [[ $(uname -m) != x86_64 ]] || ! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	echo 'report: SKIP: needs x86-64 and a perf that may record'
	exit
fi
echo "report: $runs runs, $(nproc) CPUs, $(perf --version)"
compare_on_many_samples
compare_on_lines
