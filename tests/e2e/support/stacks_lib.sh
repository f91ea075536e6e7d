# shellcheck shell=bash
# Recordings with call graphs, and their stacks as stock `perf script` prints them.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"

# A stack is complete when it gets to the C library's code that starts a process or a thread.
# Without libc's debug symbols a thread's has no name, so this counts main threads only.
# shellcheck disable=SC2034 # for the files that source this one
readonly complete_stack=';(_start|__libc_start_main)'

# build_native PART_MS: leaves the program ./native.
build_native() {
	need cc
	workload native.c
	cc -O2 -g -fomit-frame-pointer -pthread -Wl,--build-id -DPART_MS="$1" -o native native.c
}

# record_minijit PROGRAM [RECORD OPTIONS]: optimised code, packed too closely for stock perf.
record_minijit() {
	need_x86_64
	JITDUMP=dump,dir=$PWD record --no-buildid-cache "${@:2}" -- \
		minijit --no-slack --tier=optimized "$ROOT/tools/minijit/examples/$1" >/dev/null
}

# inject_stacks [OPTIONS]: leaves perf.jit.data, and the messages in the file summary.
inject_stacks() {
	assert_status 0 jitdump inject "$@"
	mv err summary
}

summary_share() {
	sed -nE 's/^  stacks +([0-9.]+)% of [0-9]+ complete.*/\1/p' summary
}

# stacks FILE FIELDS [OPTIONS]: a line per sample, ";LEAF;CALLER;...". A frame is its FIELDS, with
# "@" before srcline. perf ends some stacks with an address of all ones, which is not a frame.
stacks() {
	perf script -i "$1" -F "ip,$2" --max-stack 4096 "${@:3}" | awk -v RS= -F '\n' '{
		for (i = 1; i <= NF; i++) {
			frame = $i
			if (frame ~ /^\t *f+ /)
				continue
			if (!sub(/^\t *[0-9a-f]+ /, ";", frame))
				sub(/^ */, "@", frame)
			printf "%s", frame
		}
		print ""
	}'
}

# stack_percent AMONG REGEX FILE: of the stacks that match AMONG, the percentage that match REGEX.
# Prints nothing, which fails every assertion, when there are too few to tell.
stack_percent() {
	AMONG=$1 PATTERN=$2 awk '
		$0 ~ ENVIRON["AMONG"] { all++; matching += $0 ~ ENVIRON["PATTERN"] }
		END { if (all >= 10) print 100 * matching / all }' "$3"
}

# assert_stacks PERCENT AMONG REGEX FILE
assert_stacks() {
	assert_at_least "$(stack_percent "${@:2}")" "$1" \
		"$(commonest "$4")"$'\n'"of the stacks with '$2', the share with '$3'"
}

commonest() {
	sort "$1" | uniq -c | sort -rn | sed -n 1,6p | cut -c 1-600
}

# assert_same_stacks PERCENT FILE FILE: sample by sample.
assert_same_stacks() {
	assert_equal "$(wc -l <"$2")" "$(wc -l <"$3")" "samples in $2"
	paste "$2" "$3" | awk -F '\t' '$1 != $2' >different
	assert_at_least "$(awk -v all="$(wc -l <"$2")" \
		'END { if (all >= 50) print 100 - 100 * NR / all }' different)" "$1" \
		"$(commonest different)"$'\n'"share of equal stacks in $2 and $3"
}

# assert_no_caller_is_skipped RUNTIME OPTIONS: the runtime is one for JavaScript.
assert_no_caller_is_skipped() {
	need_x86_64
	need_perf
	need "$1"
	workload calls.js
	assert_status 0 timeout 100 jitdump record -F 1999 -- "$@" calls.js
	# A line for each sample in these functions, with only their names, the outermost first.
	jitdump export --format folded --guest -o folded
	awk '{
		stack = ""
		for (count = split($0, words, /[^a-z]+/); count; count--)
			if (words[count] ~ /^(top|outer|middle|spare|leaf)$/)
				stack = ";" words[count] stack
		for (i = 0; stack && i < $NF; i++)
			print stack
	}' folded >callers
	assert_stacks 99.7 '' '^;top(;outer(;middle(;spare(;leaf)?)?)?)?$' callers
}
