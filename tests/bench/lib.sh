# shellcheck shell=bash
# What every benchmark can call. A benchmark runs in a scratch folder under $TMPDIR, with the built
# programs on its PATH. It takes RUNS samples of each series in turns, so that a change in the
# machine's load falls on all of them alike. A missed target is reported and is not a failure.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && realpath "${BUILD:-build}")
PATH=$BUILD/bench:$BUILD/bin:$BUILD/tests:$PATH:$BUILD/deps/bin
RUNS=${RUNS:-7}
export LC_ALL=C
unset "${!JITDUMP@}"

scratch=$(mktemp -d "${TMPDIR:-/tmp}/jitdump-bench.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir samples

# sample SERIES VALUE
sample() {
	echo "$2" >>"$scratch/samples/$1"
}

best() {
	sort -g "$scratch/samples/$1" | sed -n 1p
}

median() {
	sort -g "$scratch/samples/$1" |
		awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# table TITLE
table() {
	printf '\n%-44s %10s %10s  %s\n' "$1" median best 'ratio of medians'
}

# row LABEL SERIES [BASELINE_LABEL BASELINE_SERIES [HIGHEST_RATIO]]
row() {
	printf '  %-42s %10.1f %10.1f' "$1" "$(median "$2")" "$(best "$2")"
	if (($# > 2)); then
		awk -v value="$(median "$2")" -v name="$3" -v base="$(median "$4")" -v limit="${5:-}" '
		BEGIN {
			printf "  %6.3f x %s", value / base, name
			if (limit != "")
				printf ", at most %s: %s", limit, value <= limit * base ? "met" : "MISSED"
		}'
	fi
	echo
}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# measure_cost SERIES COMMAND...: into cpu-SERIES and memory-SERIES. Its output is in the file log.
measure_cost() {
	local status=0 cpu memory
	cost used "${@:2}" >log 2>&1 || status=$?
	read -r cpu memory <used
	sample "cpu-$1" "$cpu"
	sample "memory-$1" "$memory"
	case $status in
	0) ;;
	124) echo "$1: stopped at its time limit, so its true cost is higher" ;;
	*) die "$(tail log)"$'\n'"${*:2}: exit status $status" ;;
	esac
}
