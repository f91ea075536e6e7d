# shellcheck shell=bash
# What every end-to-end test can call. A test runs in an empty folder, with the built tools and
# test programs on its PATH, and fails on the first command that fails.
set -eEuo pipefail
shopt -s inherit_errexit
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR

PATH=${COMMAND_FOLDER:+$COMMAND_FOLDER:}$BUILD/bin:$BUILD/tests:$PATH:$BUILD/deps/bin
# perf keeps its build-id cache and its settings under $HOME.
export HOME=$PWD LC_ALL=C.UTF-8

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "SKIP: $*"
	exit 77
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

need_perf() {
	need perf
	perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null || skip "perf_event_open is not allowed"
}

# LeakSanitizer can't work in a process that is being traced.
need_strace() {
	need strace
	[[ -z ${ASAN_OPTIONS:-} ]] || ASAN_OPTIONS+=:detect_leaks=0
}

# record [OPTIONS] -- COMMAND: samples user time into perf.data with the clock that dumps use.
# Some kernels refuse call graphs to an ordinary user without --user-callchains.
record() {
	need_perf
	perf record -q --no-bpf-event -k mono -e cpu-clock:u --user-callchains -o perf.data "$@"
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "${3:-value}: got '$1', expected '$2'"
}

# assert_at_least VALUE LIMIT WHAT; both may have decimals.
assert_at_least() {
	awk -v a="$1" -v b="$2" 'BEGIN { exit !(a != "" && a + 0 >= b + 0) }' ||
		fail "${3:-value}: got '$1', expected at least $2"
}

# assert_match REGEX FILE
assert_match() {
	grep -aqE -- "$1" "$2" || fail "$(head -n 30 "$2")"$'\n'"$2 has no line that matches: $1"
}

assert_no_match() {
	[[ -e $2 ]] || fail "$2 does not exist"
	! grep -aE -m 5 -- "$1" "$2" >&2 || fail "$2 has lines that match: $1"
}

# assert_status STATUS COMMAND...: leaves the command's output in the files out and err.
assert_status() {
	local status=0
	"${@:2}" >out 2>err || status=$?
	[[ $status == "$1" ]] || fail "$(cat err)"$'\n'"${*:2}: exit status $status, expected $1"
}

# perf_rows FILE KEYS [OPTIONS]: the rows of stock `perf report`, by self time.
perf_rows() {
	perf report -i "$1" --stdio -q --no-children -g none --sort "$2" "${@:3}" | sed '/^$/d'
}

# share REGEX FILE: adds up the leading percentages of the lines that match.
share() {
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $1 } END { print sum + 0 }' "$2"
}

need_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip "the test runs x86-64 code"
}

assert_at_most() {
	awk -v a="$1" -v b="$2" 'BEGIN { exit !(a != "" && a + 0 <= b + 0) }' ||
		fail "${3:-value}: got '$1', expected at most $2"
}

# assert_share PERCENT REGEX FILE: the rows that match hold at least this share of the samples.
assert_share() {
	assert_at_least "$(share "$2" "$3")" "$1" "$(head -n 30 "$3")"$'\n'"share of $2"
}

# remove_at_exit FILE: for what lies outside the test's folder, as a perf map does.
leftovers=()
remove_at_exit() {
	leftovers+=("$1")
	trap 'rm -f "${leftovers[@]}"' EXIT
}
