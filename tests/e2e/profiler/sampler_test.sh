# shellcheck shell=bash
# JITDUMP_PROFILE: the sampler inside the process.
# shellcheck source=tests/e2e/support/viewers.sh
. "$ROOT/tests/e2e/support/viewers.sh"

readonly tab=$'\t' scopes_source=$ROOT/tests/e2e/programs/profile_scopes.c

# hot_program [ROUNDS]: hot.mj with shorter calls. From round 1000 on, mid is optimized.
hot_program() {
	need_x86_64
	sed "s/outer(7000)/outer(${1:-4000})/; s/15000/8000/" \
		"$ROOT/tools/minijit/examples/hot.mj" >hot.mj
}

# With --interpret=1, the second call of compiled() runs Baseline code, and slow() is interpreted.
mixed_program() {
	need_x86_64
	cat >mixed.mj <<-'EOF'
		fn slow(n) {
			while n { n = n - 1 }
		}
		fn compiled(n) {
			if n { slow(n) }
		}
		fn start() {
			compiled(0)
			compiled(10000000)
		}
	EOF
}

# unfold FILE: leaves FILE.stacks, with lines such as "12 main[Native];start[Baseline]".
unfold() {
	sed -E 's/( [(][^;]*[)])? \[([^];]*)\](;| [0-9]+$)/[\2]\3/g; s/(.*) ([0-9]+)$/\2 \1/' "$1" \
		>"$1.stacks"
}

# sample WORDS COMMAND...: leaves p.folded.stacks, out and err.
sample() {
	JITDUMP_PROFILE=$1,out=p.folded assert_status 0 "${@:2}"
	unfold p.folded
}

samples_written() {
	sed -n 's/^jitdump: wrote .*: \([0-9]*\) samples of .*/\1/p' err
}

# labels_in FILE: which of profile_scopes' one-letter labels have samples.
labels_in() {
	grep -oE '(^|;)[a-z] \[Interpreter\]' "$1" | tr -d ';' | cut -c 1 | sort -u | paste -sd ''
}

test_off_unless_asked_for() {
	local value
	hot_program 100
	assert_status 0 minijit hot.mj
	assert_no_match . err
	for value in '' 0 off; do
		JITDUMP_PROFILE=$value assert_status 0 minijit hot.mj
		assert_no_match . err
	done
	assert_equal "$(echo *)" 'err hot.mj out' files
}

test_report_needs_no_jitdump_and_leaves_no_file() {
	local pid
	hot_program
	JITDUMP_PROFILE=1 minijit hot.mj >out 2>err &
	pid=$!
	wait "$pid"
	assert_equal "$(cat out)" "$(minijit hot.mj)" "the program's output"
	assert_match '^jitdump: profile of hot.mj: [1-9][0-9]+ samples' err
	assert_match '%.* Baseline' err
	assert_match '%.* Optimized' err
	assert_match '%.* leaf_hot' err
	assert_equal "$(echo *)" 'err hot.mj out' files
	assert_equal "$(find /tmp -maxdepth 1 -newer hot.mj \
		'(' -name "perf-$pid.map" -o -name "jitdump-$pid.*" ')')" '' "perf's files"
}

test_levels_add_native_frames() {
	local jit='start\[Baseline\]' native='[^;]*\[Native\]'
	need_x86_64
	echo 'fn start() { n = 2000000; while n { print n; n = n - 1 } }' >print.mj

	sample 1 minijit print.mj
	assert_samples 50 "^[0-9]+ $jit;.native code.\[Native\]\$" p.folded.stacks
	assert_no_match 'printf|main' p.folded.stacks

	sample 2 minijit print.mj
	assert_samples 50 "^[0-9]+ $jit;$native\$" p.folded.stacks
	assert_no_match 'native code|\[Native\];' p.folded.stacks

	sample 3 minijit print.mj
	assert_samples 50 ";main\[Native\];run_program\[Native\];$jit;$native;$native" p.folded.stacks
}

test_interpreted_frames_stand_between_jit_and_native_ones() {
	local stack interpreter='([^;]*\[Native\];)+'
	mixed_program
	sample 1 minijit --interpret=1 mixed.mj
	assert_samples 90 ' start\[Interpreter\];compiled\[Baseline\];slow\[Interpreter\]' \
		p.folded.stacks
	assert_match ';slow [(]/.*/mixed.mj:1[):]' p.folded

	sample 3 minijit --interpret=1 mixed.mj
	stack=";main\[Native\];${interpreter}start\[Interpreter\];($interpreter)?"
	stack+="compiled\[Baseline\];${interpreter}slow\[Interpreter\]"
	assert_samples 90 "$stack" p.folded.stacks
}

test_interpreted_frames_have_their_current_lines() {
	local file="[^$tab]*mixed.mj"
	mixed_program
	JITDUMP_PROFILE=out=p.pb.gz assert_status 0 minijit --interpret=1 mixed.mj
	load_in_pprof p.pb.gz -lines
	assert_samples 90 "${tab}start $file:9${tab}compiled $file:5${tab}slow $file:2" p.pb.gz.stacks
}

test_inlined_calls_are_frames() {
	hot_program
	JITDUMP_PROFILE=out=p.pb.gz assert_status 0 minijit hot.mj
	load_in_pprof p.pb.gz -tagfocus tier=Optimized
	assert_samples 80 "${tab}start${tab}outer${tab}mid${tab}leaf_hot [(]inline[)]\$" p.pb.gz.stacks
}

test_hz_sets_the_cpu_time_per_sample() {
	local hz samples
	need_perf
	for hz in 200 2000; do
		JITDUMP_PROFILE=hz=$hz assert_status 0 profile_scopes +script a b -
		samples=$(sed -nE 's/.*: ([0-9]+) samples of .*/\1/p' err)
		# The program stops by its own CPU clock, after 200 ms.
		assert_at_least "$samples" $((hz / 10)) "samples at $hz Hz"
		assert_at_most "$samples" $((hz * 2 / 5)) "samples at $hz Hz"
		assert_match "task-clock:u, $((samples * 1000 / hz))[.][0-9] ms of CPU" err
	done
}

test_out_names_the_format_and_the_pid() {
	local pid
	JITDUMP_PROFILE=out=p-%p.svg profile_scopes +script flame - 2>err &
	pid=$!
	wait "$pid"
	assert_match "^jitdump: wrote $(pwd -P)/p-$pid.svg: [0-9]+ samples of script" err
	assert_no_match 'profile of' err
	assert_match '<svg' "p-$pid.svg"
	assert_match 'flame' "p-$pid.svg"
	assert_equal "$(echo *)" "err p-$pid.svg" files
}

test_unwritable_out_is_reported_and_harmless() {
	JITDUMP_PROFILE=out=missing/p.json assert_status 0 profile_scopes +script a -
	assert_match "^jitdump: can't write .*missing/p.json: No such file" err
}

test_full_buffer_keeps_the_newest_and_counts_the_rest() {
	local dropped
	need_perf
	sample hz=10000,buffer=32k profile_scopes +script a b c d e f -
	dropped=$(sed -n 's/^jitdump: the oldest \([0-9]*\) samples were dropped.*/\1/p' err)
	assert_match '(^|;)f \[' p.folded
	assert_no_match '(^|;)a \[' p.folded
	assert_at_least "$dropped" "$(samples_written)" 'dropped samples'

	sample hz=10000 profile_scopes +script a f -
	assert_equal "$(labels_in p.folded)" af labels
	assert_no_match 'oldest' err
}

test_unknown_word_is_named_and_the_rest_applies() {
	local word
	for word in fast hz=0 hz=1000000 buffer=much out=p.xyz; do
		JITDUMP_PROFILE=1,$word assert_status 0 profile_scopes +script a -
		assert_match "^jitdump: ignoring \"$word\" in JITDUMP_PROFILE; the valid words are .*hz=N" err
		assert_match '^jitdump: profile of script' err
	done
}

test_nested_scopes_get_a_profile_each() {
	sample 1 profile_scopes z +outer a +first b +deep c - - +second d - +first e - - z
	assert_equal "$(labels_in p.folded)" abcde 'outer scope'
	assert_equal "$(labels_in p.1.folded)" bce 'first scope'
	assert_equal "$(labels_in p.2.folded)" c 'deep scope'
	assert_equal "$(labels_in p.3.folded)" d 'second scope'
	assert_equal "$(sed -n 's/.* samples of //p' err | paste -sd ' ')" 'outer first deep second'
}

test_later_scope_overwrites_nothing() {
	sample 1 profile_scopes - +one a - - +two b -
	assert_equal "$(labels_in p.folded) $(labels_in p.1.folded)" 'a b' labels
}

test_exit_inside_a_scope_writes_the_profiles() {
	JITDUMP_PROFILE=out=p.folded assert_status 7 profile_scopes +outer a +inner b exit
	assert_equal "$(labels_in p.folded) $(labels_in p.1.folded)" 'ab b' labels
}

test_shares_agree_with_jitdump_record() {
	local name ours theirs
	need_x86_64
	need_perf
	need jq
	sed 's/n = 13000/n = 7000/; s/n < 15000/n < 9000/' "$ROOT/tools/minijit/examples/phases.mj" >p.mj
	# At like rates, perf's timer would fall in step with the sampler's handler.
	sample hz=2000 jitdump record -F 2731 -- minijit p.mj
	jitdump report --json >report.json
	for name in sum_squares count_divisors random_walk; do
		ours=$((1000 * $(samples_in p.folded.stacks ";${name}[^;]*\$") / $(samples_in p.folded.stacks)))
		# Of the program's own time, since perf also sees the sampler at work.
		theirs=$(jq --arg name "$name" '(.rows[] | select(.function == $name).self_weight) * 1000 /
			([.rows[] | select(.file // "" | endswith(".mj")).self_weight] | add) | round' report.json)
		assert_at_least "$theirs" 30 "thousandths of $name in perf"
		assert_at_most "$((ours > theirs ? ours - theirs : theirs - ours))" 30 \
			"$name has $ours thousandths, and $theirs in perf; the difference"
	done
}

test_firefox_reads_stacks_and_markers() {
	hot_program
	JITDUMP_PROFILE=out=p.json assert_status 0 minijit --interpret=20 hot.mj
	load_in_firefox p.json
	assert_equal "$(samples_in p.json.stacks)" "$(samples_written)" samples
	assert_samples 80 "${tab}start${tab}outer${tab}mid${tab}leaf_hot\$" p.json.stacks
	assert_samples 20 "${tab}Optimized${tab}Inlined\$" p.json.categories
	assert_match "^[1-9][0-9]*${tab}Interpreter$tab" p.json.categories
	assert_match "^Compilation${tab}Optimized: mid" p.json.markers
	assert_match "^Tier-up${tab}mid to Baseline\$" p.json.markers
	assert_match "^Tier-up${tab}mid to Optimized\$" p.json.markers
	assert_match "^Code collection${tab}1 freed\$" p.json.markers
	assert_match "^Scope${tab}hot.mj\$" p.json.markers

	node -e 'for (const thread of require("./p.json").threads)
		for (const [name, , end] of thread.markers.data)
			console.log(thread.stringTable[name], end === null ? "instant" : "interval")' >kinds
	assert_match '^Code collection interval$' kinds
	assert_match '^Tier-up instant$' kinds
}

test_falls_back_on_timers_and_says_so() {
	hot_program
	sample 1 without_perf minijit hot.mj
	assert_match '^jitdump: perf_event_open failed .Operation not permitted.*POSIX CPU timers' err
	assert_at_least "$(samples_written)" 5 samples
	assert_samples 80 ';mid[^;]*;leaf_hot[^;]*$' p.folded.stacks
}

test_uses_perf_events_where_allowed() {
	need_perf
	sample 1 profile_scopes +script a -
	assert_no_match 'timers' err
}

# shellcheck disable=SC2046 # pkg-config prints several words
test_installed_library_links_shared_and_static() {
	local program
	make -s -C "$ROOT" "BUILD=$BUILD" "PREFIX=$PWD/prefix" install-libjitdump{,-profiler}
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/lib
	cc -std=c99 -pedantic -Wall -Wextra -Werror -o shared "$scopes_source" \
		$(pkg-config --cflags --libs jitdump-profiler)
	cc -static -o static "$scopes_source" $(pkg-config --static --cflags --libs jitdump-profiler)
	readelf -d shared >entries
	assert_match 'NEEDED.*libjitdump-profiler\.so\.1' entries
	for program in shared static; do
		sample 3 "./$program" +script a -
		assert_samples 80 ';main\[Native\];work\[Native\];a\[Interpreter\]' p.folded.stacks
	done
}

test_sampling_goes_on_after_dlclose() {
	LD_LIBRARY_PATH=$BUILD/lib sample 2 profile_host libjitdump-profiler.so.1
	assert_samples 80 ' after_dlclose\[Native\]$' p.folded.stacks
}

test_jit_without_the_profiler_needs_only_libjitdump() {
	cat >jit.c <<-'EOF'
		#include <jitdump.h>

		int main(void) { return jitdump_add("code", 4, "blob") || jitdump_enabled(); }
	EOF
	cc -I"$ROOT/libjitdump/include" -o jit jit.c -pthread \
		-Wl,--whole-archive "$BUILD/lib/libjitdump.a" -Wl,--no-whole-archive
	JITDUMP_PROFILE=1 assert_status 0 ./jit
	assert_no_match . err
	nm jit >symbols
	assert_no_match 'jitdump_profile|jitdump_walk| elf_' symbols
}
