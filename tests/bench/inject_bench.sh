#!/usr/bin/env bash
# What `jitdump inject` costs, against stock perf, samply and cp. Stock perf runs once per size,
# since it takes up to a minute and 1.6 GiB.
# PARTS picks among: stock scale stream srcline. SHRINK=N divides every size by N.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

shrink=${SHRINK:-1}
hot=$((3000 / shrink))
readonly report_seconds=60

# perf and jitdump both fill the build-id cache under $HOME.
export HOME=$scratch/work/home

# record_blobs BLOBS ROUNDS [OPTIONS]: leaves work/in/, with perf.data and the dump's folder.
record_blobs() {
	rm -rf work
	mkdir -p work/in
	clear_outputs
	JITDUMP=dump,dir=$scratch/work/in perf record -q --no-bpf-event --no-buildid-cache -k mono \
		-e cpu-clock:u --user-callchains -o work/in/perf.data "${@:3}" -- \
		many_blobs "$1" "$hot" "$2"
}

clear_outputs() {
	rm -rf work/out "$HOME"
	mkdir work/out "$HOME"
}

# A run that names little would be fast for the wrong reason.
measure_ours() {
	local hit
	clear_outputs
	measure_cost "ours-$1" jitdump inject -i work/in/perf.data -o work/out/ours.data
	hit=$(tr -d , <log | sed -nE 's/^  blobs.* ([0-9]+) hit.*/\1/p')
	((${hit:-0} > hot / 4)) || die "$(<log)"$'\n'"too few of the $hot hot blobs were hit"
}

measure_stock() {
	measure_cost "stock-$1" perf inject --jit -i work/in/perf.data -o work/out/stock.data
}

part_stock() {
	local blobs run
	for blobs in $((20000 / shrink)) $((100000 / shrink)); do
		record_blobs "$blobs" 1
		for ((run = 0; run < RUNS; run++)); do
			measure_ours "$blobs"
			! command -v samply >/dev/null || measure_cost "samply-$blobs" \
				samply import --save-only -o work/out/samply.json work/in/perf.data
		done
		measure_stock "$blobs"

		table "ms of CPU: $blobs blobs"
		row 'perf inject --jit' "cpu-stock-$blobs"
		row 'jitdump inject' "cpu-ours-$blobs" 'perf inject' "cpu-stock-$blobs" 0.01
		if command -v samply >/dev/null; then
			row 'samply import --save-only' "cpu-samply-$blobs"
			row 'jitdump inject' "cpu-ours-$blobs" samply "cpu-samply-$blobs" 1
		else
			echo '  SKIP: samply is not installed'
		fi
		table "MB of peak resident memory: $blobs blobs"
		row 'perf inject --jit' "memory-stock-$blobs"
		row 'jitdump inject' "memory-ours-$blobs" 'perf inject' "memory-stock-$blobs"
	done
}

# measure_against_cp SERIES RUNS: a reflink would copy nothing.
measure_against_cp() {
	local run
	for ((run = 0; run < $2; run++)); do
		measure_ours "$1"
		measure_cost "cp-$1" cp -r --reflink=never work/in work/out/copy
	done
}

# Linear is five times the cost for five times the blobs; the limit leaves a fifth for noise.
part_scale() {
	local few=$((200000 / shrink)) many=$((1000000 / shrink))
	record_blobs "$few" 1
	measure_against_cp few "$RUNS"
	record_blobs "$many" 1
	measure_against_cp many $((RUNS < 3 ? RUNS : 3))
	sample memory-limit 64

	table 'ms of CPU: growing dumps'
	row "cp, $few blobs" cpu-cp-few
	row "jitdump inject, $few blobs" cpu-ours-few cp cpu-cp-few 4
	row "cp, $many blobs" cpu-cp-many "$few blobs" cpu-cp-few
	row "jitdump inject, $many blobs" cpu-ours-many "$few blobs" cpu-ours-few 6
	table 'MB of peak resident memory: growing dumps'
	row "jitdump inject, $few blobs" memory-ours-few '64 MB' memory-limit 1
	row "jitdump inject, $many blobs" memory-ours-many "$few blobs" memory-ours-few 6
}

# record_megabytes SIZE: stack dumps fill a file fastest. perf ends the program at that size.
record_megabytes() {
	record_blobs $((10000 / shrink)) 1000 -F 20000 --call-graph dwarf --max-size "${1}M" \
		2>log || true
	(($(stat -c %s work/in/perf.data) >= $1 << 20)) || die "$(<log)"$'\n''the recording is short'
}

progress_updates() {
	clear_outputs
	script -qec 'jitdump inject -i work/in/perf.data -o work/out/ours.data' /dev/null </dev/null |
		tr '\r' '\n' | grep -v '^  ' | grep -c % || true
}

part_stream() {
	local small=$((128 / shrink + 1)) large=$((1024 / shrink + 1)) updates
	record_megabytes "$small"
	measure_against_cp small $((RUNS < 2 ? RUNS : 2))
	record_megabytes "$large"
	measure_against_cp large $((RUNS < 2 ? RUNS : 2))

	table 'ms of CPU: growing recordings'
	row "jitdump inject, $small MiB" cpu-ours-small cp cpu-cp-small
	row "jitdump inject, $large MiB" cpu-ours-large cp cpu-cp-large
	table 'MB of peak resident memory: growing recordings'
	row "jitdump inject, $small MiB" memory-ours-small
	row "jitdump inject, $large MiB" memory-ours-large "$small MiB" memory-ours-small 1.25
	updates=$(progress_updates)
	echo "  progress on a terminal: $updates updates: $( ((updates)) && echo met || echo MISSED)"
}

# measure_report ours|stock
measure_report() {
	measure_cost "report-$1" timeout "$report_seconds" \
		perf report -i "work/out/$1.data" --stdio --sort srcline
}

part_srcline() {
	local blobs=$((10000 / shrink)) run
	record_blobs "$blobs" 1
	measure_ours srcline
	for ((run = 0; run < RUNS && run < 3; run++)); do
		measure_report ours
		grep -q 'module.js:[0-9]' log || die "perf report shows no lines"
	done
	measure_stock srcline
	# perf keeps an addr2line and two pipes open for each of stock's images.
	ulimit -n "$(ulimit -Hn)"
	measure_report stock

	table "ms of CPU: report --sort srcline, $blobs blobs"
	row 'after perf inject --jit' cpu-report-stock
	row 'after jitdump inject' cpu-report-ours 'perf inject' cpu-report-stock 0.1
}

if [[ $(uname -m) != x86_64 ]] || ! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	echo 'inject: SKIP: needs x86-64 and a perf that may record'
	exit
fi
echo "inject: blobs of 200 bytes with 10 lines, $hot of them hot; $RUNS runs, $(nproc) CPUs," \
	"$(df --output=fstype . | tail -n 1), $(perf --version)"
parts=${PARTS:-scale stream stock srcline}
for part in ${parts//,/ }; do
	declare -F "part_$part" >/dev/null || die "no part '$part': use stock, scale, stream or srcline"
	"part_$part"
done
