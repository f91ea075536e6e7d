#!/usr/bin/env bash
# What whole stacks cost and how many are whole, against stock perf, on `--call-graph dwarf`.
# PARTS picks among: speed complete. SHRINK=N divides the samples and the time limit by N.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

readonly wanted_samples=$((20000 / ${SHRINK:-1})) report_seconds=$((200 / ${SHRINK:-1}))

# The recordings are the tests' own.
# shellcheck source=tests/e2e/support/lib.sh
. "$ROOT/tests/e2e/support/lib.sh"
# shellcheck source=tests/e2e/support/stacks_lib.sh
. "$ROOT/tests/e2e/support/stacks_lib.sh"

# in_folder COMMAND...: in a subshell, so that a skip ends only the command.
in_folder() {
	local status
	mkdir work
	set +e
	trap - ERR
	(
		set -e
		cd work
		HOME=$PWD "$@"
	)
	status=$?
	set -e
	rm -rf work
	((status == 0 || status == 77))
}

# cpu_ms COMMAND...: leaves what the command printed in the file log.
cpu_ms() {
	local status=0
	cost used "$@" >log 2>&1 || status=$?
	case $status in
	0) ;;
	124) echo "${*:3}: stopped after $2 s, so its true cost is higher" | tee stopped >&2 ;;
	*) fail "$(tail log)"$'\n'"$*: exit status $status" ;;
	esac
	cut -d ' ' -f 1 used
}

# measure SERIES INJECTOR...: into SERIES.data.
measure() {
	local inject report
	rm -rf .debug stopped "$1".data*
	inject=$(cpu_ms "${@:2}" -i perf.data -o "$1.data")
	report=$(cpu_ms timeout "$report_seconds" perf report -i "$1.data" --stdio)
	[[ -e stopped ]] || grep -qE 'leafHot|Optimized: fib' log ||
		fail "the report on $1.data names no JIT code"
	sample "$name-inject-$1" "$inject"
	sample "$name-report-$1" "$report"
	sample "$name-both-$1" "$(awk "BEGIN { print $inject + $report }")"
}

megabytes() {
	du -cb "$@" | awk 'END { print $1 / 1e6 }'
}

# record_minijit_with_slack [OPTIONS] -- COMMAND: stock perf can unwind this too.
record_minijit_with_slack() {
	JITDUMP=dump,dir=$PWD record --no-buildid-cache "$@" >/dev/null
}

# These two run for long enough at 4000 samples a second.
record_long_minijit() {
	local runs=$((wanted_samples / 1000 + 1))
	sed "s/^fn start() {/fn once() {/" "$ROOT/tools/minijit/examples/fib.mj" >long.mj
	printf 'fn start() {\nn = %d\nwhile n > 0 {\nonce()\nn = n - 1\n}\n}\n' "$runs" >>long.mj
	record_minijit_with_slack "$@" -- minijit --tier=optimized long.mj
}

record_long_node() {
	workload w.js
	record_runtime "$@" -- node --perf-prof --perf-prof-unwinding-info --no-turbo-inlining \
		w.js $((wanted_samples * 3 / 10))
}

compare_speed() {
	local name=$1 run count
	"record_long_$name" -F 4000 --call-graph dwarf
	count=$(perf script -i perf.data -G -F tid | wc -l)
	((count >= wanted_samples)) || echo "$name: only $count of $wanted_samples samples were taken"
	for ((run = 0; run < RUNS; run++)); do
		measure ours jitdump inject
	done
	# Once, since its report can take minutes.
	measure stock perf inject --jit
	sample "$name-size-stock" "$(megabytes stock.data)"
	sample "$name-size-ours" "$(megabytes ours.data ours.data.jit)"

	table "ms of CPU: $name, $count samples"
	row 'perf inject --jit' "$name-inject-stock"
	row 'perf report after it' "$name-report-stock"
	row 'jitdump inject' "$name-inject-ours" 'perf inject' "$name-inject-stock"
	row 'perf report after it' "$name-report-ours" stock "$name-report-stock"
	row 'jitdump inject and perf report' "$name-both-ours" stock "$name-both-stock" 0.2
	table "MB of output: $name"
	row 'perf inject --jit, without its images' "$name-size-stock"
	row 'jitdump inject, with its images' "$name-size-ours" stock "$name-size-stock" 0.1
}

part_speed() {
	in_folder compare_speed minijit
	in_folder compare_speed node
}

# compare_completeness LABEL RECORDER [ARGUMENTS]: of the samples in JIT code.
compare_completeness() {
	local in_our_image='^;[^;]*/perf.jit.data.jit/'
	"${@:2}" -F 999 --call-graph dwarf,32768
	inject_stacks --no-inline
	stacks perf.jit.data sym,dso --no-inline >ours
	assert_status 0 perf inject --jit -i perf.data -o stock.data
	stacks stock.data sym,dso --no-inline >stock
	printf '  %-42s %10.1f %10.1f  %d\n' "$1" \
		"$(stack_percent "$in_our_image" "$complete_stack" ours)" \
		"$(stack_percent '^;[^;]*/jitted-' "$complete_stack" stock)" \
		"$(grep -c "$in_our_image" ours)"
}

record_fib_with_slack() {
	record_minijit_with_slack "$@" -- minijit --tier=optimized "$ROOT/tools/minijit/examples/fib.mj"
}

part_complete() {
	printf '\n%-44s %10s %10s  %s\n' '% of stacks in JIT code that are complete' jitdump perf samples
	in_folder compare_completeness minijit record_fib_with_slack
	in_folder compare_completeness 'minijit --no-slack' record_minijit fib.mj
	in_folder compare_completeness node record_node
	in_folder compare_completeness JavaScriptCore record_jsc
	in_folder compare_completeness lli record_lli
}

if [[ $(uname -m) != x86_64 ]] || ! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	echo 'stacks: SKIP: needs x86-64 and a perf that may record'
	exit
fi
echo "stacks: $(nproc) CPUs, $(perf --version)"
parts=${PARTS:-speed complete}
for part in ${parts//,/ }; do
	declare -F "part_$part" >/dev/null || fail "stacks: no part '$part': use speed or complete"
	"part_$part"
done
