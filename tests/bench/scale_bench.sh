#!/usr/bin/env bash
# Whether cost follows the work: each input at its size and at a tenth of it.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

export HOME=$scratch
readonly runs=$((RUNS < 3 ? RUNS : 3))

# repeat SERIES EXPECTED COMMAND...: the output must match EXPECTED.
repeat() {
	local run
	for ((run = 0; run < runs; run++)); do
		measure_cost "$1" "${@:3}"
		grep -qE "$2" log || die "$(tail log)"$'\n'"${*:3}: nothing matches $2"
	done
}

# both KIND LABEL SERIES LIMIT UNIT
both() {
	sample "limit-$1-$3" "$4"
	row "$2, a tenth" "$1-$3-10"
	row "$2" "$1-$3-1" "$4 $5" "limit-$1-$3" 1
}

workers() {
	local part
	for part in 10 1; do
		JITDUMP=dump,dir=$scratch perf record -q -N -k mono -F 1000 -e cpu-clock:u -- \
			odd_jit workers $((50000 / part)) $((2000 / part)) >/dev/null
		repeat "workers-$part" 'unnamed +0.0%' jitdump inject
	done
	table 'ms of CPU: 2000 workers, 50000 blobs'
	both cpu 'jitdump inject' workers 1000 ms
	table 'MB of peak resident memory: the same'
	both memory 'jitdump inject' workers 150 MB
}

replays() {
	local part replay
	table 'MB of dumps: 200 workers that each compile'
	for part in 10 1; do
		for replay in 1 0; do
			mkdir dumps
			JITDUMP_REPLAY=$replay JITDUMP=dump,dir=dumps \
				odd_jit workers $((50000 / part)) $((200 / part)) compile >/dev/null
			sample "replay-$replay-$part" "$(du -sb dumps | awk '{ print $1 / 2^20 }')"
			rm -r dumps
		done
		row "1/$part of the size" "replay-1-$part"
		row "1/$part of the size, JITDUMP_REPLAY=0" "replay-0-$part" default "replay-1-$part" 0.1
	done
}

# Stacks part at a random depth, among 1000 functions.
deep_stacks() {
	local part
	awk 'BEGIN { for (i = 1; i <= 1000; i++) printf "%x 10 function%d\n", 16 * i, i }' >perf-4000002.map
	for part in 10 1; do
		awk -v count=$((143000 / part)) 'BEGIN {
			print "event cycles 0\nmap 10 10000 //anon"
			while (count--) {
				printf "sample 0 1"
				for (i = 0; i < 100; i++)
					printf " %x", 24 + 16 * int(rand() * (i < 70 ? 1000 : i < 90 ? 2 : 1))
				print ""
			}
		}' | made_recording >perf.data
		repeat "tree-$part" function1 jitdump report --search . --tree
		repeat "svg-$part" function1 jitdump export --search . --format svg
		repeat "folded-$part" function1 jitdump export --search . --format folded
	done
	table 'MB of peak resident memory: 143000 stacks'
	both memory 'report --tree' tree 600 MB
	both memory 'export, svg' svg 600 MB
	both memory 'export, folded' folded 600 MB
}

large_map() {
	local part
	for part in 10 1; do
		awk -v count=$((2 ** 30 / 80 / part)) 'BEGIN {
			for (i = 1; i <= count; i++)
				printf "%08x 40 JS:*function%08d /srv/application/modules/generated/file.js:1:1\n", 64 * i, i
		}' >perf-4000002.map
		awk 'BEGIN {
			print "event cycles 0\nmap 40 40000000 //anon"
			for (i = 1; i <= 10000; i++)
				printf "sample 0 1 %x\n", 6400 * i
		}' | made_recording >perf.data
		repeat "map-$part" function0 jitdump report --search .
	done
	table 'MB of peak resident memory: a map of 1 GB'
	both memory 'jitdump report' map 500 MB
}

if [[ $(uname -m) != x86_64 ]] || ! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	echo 'scale: SKIP: needs x86-64 and a perf that may record'
	exit
fi
echo "scale: $runs runs, $(nproc) CPUs"
workers
replays
deep_stacks
large_map
