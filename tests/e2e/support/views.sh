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
