#!/usr/bin/env bash
# What it costs to record a blob, against the two ways in which runtimes write the same records:
# W, one write(2) from a buffer, and S, an fwrite per structure, which loses its tail on SIGKILL.
# BLOBS sets the size of the work, and RUNS the number of fresh processes behind each figure.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

few=${BLOBS:-100000}
many=$((few * 10))
live=$((few / 100))
paced=$((few / 20))
pause=150000

# measure MODE BLOBS THREADS [LIVE]: MODE is W, S or the words of JITDUMP.
measure() {
	local IFS=- writer=library words=$1,dir=$scratch/run result time memory pid
	case $1 in
	W) writer='write' words=off ;;
	S) writer=stdio words=off ;;
	off) words=off ;;
	esac
	mkdir run
	result=$(cd run && JITDUMP=$words emitter "$writer" "${@:2}")
	IFS=' ' read -r time memory pid <<<"$result"
	sample "time${PAUSE_NS:-}-$*" "$time"
	sample "memory-$*" "$memory"
	# Deleting at once keeps one run's writeback out of the next run's time.
	rm -rf run
	[[ $1 != *map* ]] || rm -f "/tmp/perf-$pid.map"
}

for ((run = 0; run < RUNS; run++)); do
	for mode in W S dump dump,fast map,dump; do
		PAUSE_NS=$pause measure "$mode" "$paced" 1
	done
	for threads in 1 2 8; do
		for mode in W S off dump dump,fast map,dump; do
			measure "$mode" "$few" "$threads"
		done
	done
	# The long series show a trend, for which fewer runs do.
	((run < 2)) || continue
	for mode in W S dump dump,fast; do
		measure "$mode" "$many" 1
	done
	for mode in dump dump,fast; do
		measure "$mode" "$few" 1 "$live"
		measure "$mode" "$many" 1 "$live"
	done
done

echo "emitter: blobs of 200 bytes with 10 line rows; $RUNS runs, $(nproc) CPUs," \
	"$(df --output=fstype . | tail -n 1)"

table "ns per blob: $((pause / 1000)) us between blobs"
row 'W: write(2) per blob' "time$pause-W-$paced-1"
row 'S: fwrite per structure' "time$pause-S-$paced-1" W "time$pause-W-$paced-1"
row dump "time$pause-dump-$paced-1" W "time$pause-W-$paced-1" 1.5
row dump,fast "time$pause-dump,fast-$paced-1" S "time$pause-S-$paced-1"
row map,dump "time$pause-map,dump-$paced-1" W "time$pause-W-$paced-1"

for threads in 1 2 8; do
	work=$few-$threads
	targets=(0.05 1.4 1.0)
	((threads == 1)) || targets=('' '' '')
	table "ns per blob: a burst of $few, $threads thread(s)"
	row 'W: write(2) per blob' "time-W-$work"
	row 'S: fwrite per structure' "time-S-$work" W "time-W-$work"
	row off "time-off-$work" W "time-W-$work" "${targets[0]}"
	row dump "time-dump-$work" W "time-W-$work" "${targets[1]}"
	row dump,fast "time-dump,fast-$work" S "time-S-$work" "${targets[2]}"
	row map,dump "time-map,dump-$work" W "time-W-$work"
done

table "ns per blob: $many blobs"
for mode in W S dump dump,fast; do
	row "$mode" "time-$mode-$many-1" "$few blobs" "time-$mode-$few-1"
done
for mode in dump dump,fast; do
	row "$mode, with a remove each, $live live" "time-$mode-$many-1-$live" \
		"$few blobs" "time-$mode-$few-1-$live"
done

table 'KiB added to peak resident memory'
for mode in dump dump,fast; do
	for blobs in "$few" "$many"; do
		row "$mode, $blobs added, all live" "memory-$mode-$blobs-1"
		row "$mode, $blobs added, $live live" "memory-$mode-$blobs-1-$live"
	done
done
