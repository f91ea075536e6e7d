#!/usr/bin/env bash
# Lookups, stack walks and sampling inside the process, against their peers in the same run.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

blobs=${BLOBS:-1000000}
for ((run = 0; run < RUNS; run++)); do
	figures=$(profiler lookup "$blobs")
	read -r plain ours <<<"$figures"
	sample bsearch "$plain"
	sample lookup "$ours"
	figures=$(profiler walk)
	read -r glibc libunwind ours <<<"$figures"
	sample backtrace "$glibc"
	sample libunwind "$libunwind"
	sample walk "$ours"
done
profiler sampling | while read -r empty ours; do
	sample empty "$empty"
	sample sampler "$ours"
done

sample core 100
for threads in 1000 10000; do
	for _ in 1 2 3; do
		figures=$(profiler idle "$threads")
		sample "idle-$threads" "${figures% *}"
		sample "start-$threads" "${figures#* }"
	done
done

echo "profiler: $RUNS runs, $(nproc) CPUs"
table "ns per lookup among $blobs blobs"
row 'bsearch over a sorted array' bsearch
row 'jitdump_lookup, with the line' lookup bsearch bsearch 2
table 'ns per walk of 30 frames'
row 'glibc backtrace' backtrace
row 'libunwind unw_backtrace' libunwind backtrace backtrace
row jitdump_walk walk backtrace backtrace 0.2
table '% of a core, with idle threads'
row '1,000 threads' idle-1000 'a core' core 0.01
row '10,000 threads' idle-10000 'a core' core 0.03
table 'ms of CPU to start and stop'
row '1,000 threads' start-1000
row '10,000 threads' start-10000
table '% slower at 1 kHz, 30 frames deep'
row 'an empty handler' empty
row 'the sampler' sampler
awk -v ours="$(median sampler)" -v empty="$(median empty)" 'BEGIN {
	printf "  %.2f points more, at most 1: %s\n", ours - empty, ours - empty <= 1 ? "met" : "MISSED"
}'
