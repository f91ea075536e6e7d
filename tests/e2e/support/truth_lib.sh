# shellcheck shell=bash
# Records truth_jit, and holds what stock `perf script` shows against its log.

export JITDUMP=dump,dir=$PWD
# Every scenario runs for at least 175 ms, which is 700 samples at perf's default rate.
readonly sample_floor=200
# A test clears this when its recording has no times, or none on the log's clock.
timed=1

need_truth_jit() {
	need_x86_64
	need_perf
}

maps_of_the_log() {
	awk '!seen[$1]++ { print "/tmp/perf-" $1 ".map" }' truth.log
}

# play SCENARIO [RECORD OPTIONS]
play() {
	local map
	need_truth_jit
	record "${@:2}" -- truth_jit "$1"
	for map in $(maps_of_the_log); do
		remove_at_exit "$map"
	done
}

# inject [OPTIONS]: leaves the summary in the file summary.
# shellcheck disable=SC2120 # most tests need no options
inject() {
	assert_status 0 jitdump inject "$@"
	mv err summary
}

# samples FILE [MORE FIELDS]
samples() {
	local fields=tid,ip,sym,dso${2:+,$2}
	((!timed)) || fields+=,time
	perf script -i "$1" --ns --hide-call-graph -F "$fields"
}

# check_samples FILE: prints the native ones.
check_samples() {
	awk -v timed="$timed" -v floor="$sample_floor" -f "$ROOT/tests/e2e/support/truth.awk" truth.log "$1"
}

# assert_truth [INJECTED [ORIGINAL]]: each JIT sample has its true name, no sample was lost or
# added, and each native sample reads as before.
# shellcheck disable=SC2120 # most tests use the default names
assert_truth() {
	samples "${1:-perf.jit.data}" >injected.samples
	samples "${2:-perf.data}" >original.samples
	check_samples injected.samples | sort >injected.native
	{ check_samples original.samples 2>/dev/null || true; } | sort >original.native
	diff original.native injected.native >&2 || fail "native samples changed"
	assert_equal "$(wc -l <injected.samples)" "$(wc -l <original.samples)" samples
}
