#!/usr/bin/env bash
# What it costs to summarise the CFI of libc and of node, as a whole process, beside readelf.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# measure SERIES COMMAND...
measure() {
	local cpu memory
	cost used "${@:2}"
	read -r cpu memory <used
	sample "cpu-$1" "$cpu"
	sample "memory-$1" "$memory"
}

# compare NAME FILE
compare() {
	local run
	for ((run = 0; run < RUNS; run++)); do
		measure "ours-$1" cfi_rows "$2" >figures
		measure "readelf-$1" readelf --debug-dump=frames-interp,no-follow-links "$2" >/dev/null
	done
	table "ms of CPU: the CFI of $1"
	row 'readelf --debug-dump=frames-interp' "cpu-readelf-$1"
	row summariser "cpu-ours-$1" readelf "cpu-readelf-$1"
	table "MB of peak resident memory: the CFI of $1"
	row 'readelf --debug-dump=frames-interp' "memory-readelf-$1"
	row summariser "memory-ours-$1" readelf "memory-readelf-$1"
	xargs echo '  its table:' <figures
}

echo "cfi: $RUNS runs, $(nproc) CPUs"
compare libc "$(cc -print-file-name=libc.so.6)"
if node=$(command -v node); then
	library=$(ldd "$node" | awk '/libnode/ { print $3 }')
	compare node "${library:-$node}"
else
	echo 'cfi: SKIP: node is not installed'
fi
