# shellcheck shell=bash
# What `jitdump report` says.

# self_percent NAME [OPTIONS]: of the functions with just this name. Leaves out and err.
self_percent() {
	need jq
	assert_status 0 jitdump report --json "${@:2}"
	jq --arg name "$1" \
		'100 * ([.rows[] | select(.function == $name).self_weight] | add // 0) / .weight' out
}

# assert_self PERCENT NAME [OPTIONS]
assert_self() {
	assert_at_least "$(self_percent "${@:2}")" "$1" "self time of $2"
}

# record_odd_jit ARGUMENTS: leaves its pid in $pid.
record_odd_jit() {
	need_x86_64
	pid=$(record --no-buildid-cache -- odd_jit "$@")
	remove_at_exit "/tmp/perf-$pid.map"
}

# report_rows FILTER [OPTIONS]: jq's answer for each row.
report_rows() {
	need jq
	jitdump report --json "${@:2}" | jq -r ".rows[] | $1"
}

# total_percent NAME [OPTIONS]
total_percent() {
	need jq
	jitdump report --json "${@:2}" |
		jq --arg name "$1" '100 * ([.rows[] | select(.function == $name).total_weight] | add // 0) / .weight'
}

# assert_whole_stacks PERCENT FILE: by the summary in FILE.
assert_whole_stacks() {
	assert_at_least "$(sed -nE 's/^ +stacks +([0-9.]+)%.*/\1/p' "$2")" "$1" 'whole stacks'
}

# await REGEX FILE
await() {
	local tries
	for ((tries = 0; tries < 1200; tries++)); do
		! grep -saqE -- "$1" "$2" || return 0
		sleep 0.05
	done
	assert_match "$@"
}
