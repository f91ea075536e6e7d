# shellcheck shell=bash
# `jitdump annotate` on real recordings.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"

# record_hot [OPTIONS of minijit]: a short run of our own copy of hot.mj.
record_hot() {
	need_x86_64
	sed 's/outer(7000)/outer(2500)/' "$ROOT/tools/minijit/examples/hot.mj" >hot.mj
	JITDUMP=dump,dir=$PWD record --no-buildid-cache -F 2999 -- minijit "$@" "$PWD/hot.mj" >/dev/null
}

# record_program NAME OUTPUTS
record_program() {
	need_x86_64
	JITDUMP=$2,dir=$PWD record_runtime -F 2999 -- "$1"
}

# Each row's share is the sum of those one level in, and a heading's rows have 100%.
assert_shares_add_up() {
	awk 'function close_from(level, i) {
			for (i = deepest; i >= level; i--) {
				if (rows[i] && (sum[i] - own[i]) ^ 2 > (0.006 * (rows[i] + 1)) ^ 2 || own[i] && !rows[i])
					bad = bad " " at[i]
				own[i] = sum[i] = rows[i] = 0
			}
		}
		/^== / { close_from(0); own[0] = 100; at[0] = NR }
		/^ *[0-9.]+%  / {
			level = (index($0, "%") - 3) / 4
			close_from(level)
			sum[level - 1] += $1; rows[level - 1]++; seen++
			if ($2 !~ /^[+]0x/) { own[level] = $1; at[level] = NR }
		}
		BEGIN { deepest = 3 }
		END { close_from(0); if (bad) print "at lines" bad; exit bad || !seen }' out >&2 ||
		fail "$(cat out)"$'\n'"the shares do not add up"
}

# patch_code BYTES: replaces the start of each blob's code, which is the end of its load record.
patch_code() {
	local dump offset
	for dump in jitdump-*/jit-*.dump; do
		for offset in $(jitdump show "$dump" |
			awk -F '[ =]+' '$3 == "load" { print $2 + $5 - $17 }'); do
			printf %b "$1" | dd of="$dump" bs=1 seek="$offset" conv=notrunc status=none
		done
	done
}

test_lines_ops_and_instructions_nest() {
	record_hot
	assert_status 0 jitdump annotate --full leaf
	assert_no_match . err
	assert_match '^== Baseline: leaf_hot ' out
	assert_match '^== inlined in Optimized: mid ' out
	assert_match 'hot.mj:7  s = .*# hot line  \[leaf_hot inlined in mid at hot.mj:14\]$' out
	assert_at_least "$(share 'hot.mj:7  s = ' out)" 100 "the hot line in two compilations"
	assert_match '^ {5,7}[0-9.]+%  .*  \[bytecode [0-9]+\]$' out
	assert_match '[+]0x[0-9a-f]+ +j[a-z]+ +↑ L[0-9]+$' out
	assert_no_match $'\e|return leaf_hot' out
	assert_shares_add_up

	mv out direct
	assert_status 0 jitdump inject
	rm -r jitdump-*
	assert_status 0 jitdump annotate -i perf.jit.data --full leaf
	diff direct out

	assert_status 0 jitdump annotate -i perf.jit.data 'Baseline: leaf_hot'
	assert_equal "$(grep -c '^== ' out)" 1 "compilations of one tier"
	assert_status 0 jitdump annotate -i perf.jit.data --full mid
	assert_match 'hot.mj:14  return leaf_hot' out
	assert_shares_add_up
}

test_unclear_names_get_a_list() {
	record_hot
	assert_status 1 jitdump annotate hot.mj
	assert_match 'matches [0-9] functions' err
	assert_match '[0-9]%  leaf_hot [(]' err
	assert_match '[0-9]%  mid [(]' err
	assert_no_match . out
	assert_status 0 jitdump annotate "$(sed -n 's/.*%  \(mid .*\)/\1/p' err)"
	assert_status 1 jitdump annotate no_such_function
	assert_match 'matches "no_such_function"; the hottest' err
	assert_match '[0-9]%  leaf_hot [(]' err
	assert_status 2 jitdump annotate
}

test_an_exact_name_wins() {
	need_x86_64
	sed 's/outer(7000)/outer(1000)/; s/mid/leaf/' "$ROOT/tools/minijit/examples/hot.mj" >hot.mj
	JITDUMP=dump,dir=$PWD record --no-buildid-cache -- minijit --tier=optimized hot.mj >/dev/null
	assert_status 0 jitdump annotate leaf
	assert_match '^leaf [(]' out
	assert_status 1 jitdump annotate lea
}

test_native_code_is_left_to_perf() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	record --no-buildid-cache -- bash -c 'for ((i = 0; i < 100000; i++)); do x=$i; done'
	assert_status 1 jitdump annotate malloc
	assert_match "is native code, .*perf annotate -i perf.data '.*malloc" err
}

test_source_files_that_cannot_be_read() {
	record_hot --tier=optimized
	mkdir moved
	mv hot.mj moved
	for make in true mkfifo 'truncate -s 10G'; do
		$make hot.mj
		assert_status 0 timeout 10 jitdump annotate leaf_hot
		assert_equal "$(grep -c 'no source text for .*hot.mj' err)" 1 warnings
		assert_match '%  hot.mj:7  \[leaf_hot' out
		rm -f hot.mj
	done
	sed -i 's/hot line/\x1b[2J\xff/' moved/hot.mj
	touch -d tomorrow moved/hot.mj
	assert_status 0 jitdump annotate --search moved leaf_hot
	assert_match 'hot.mj:7  s = .*# �\[2J�' out
	assert_match 'hot.mj is newer than perf.data' err
}

test_recompilations_and_the_limit() {
	record_program recompiled dump
	assert_status 0 jitdump annotate again
	assert_equal "$(grep -c '^== ' out)" 3 compilations
	assert_match 'Left out: 7 compilations' out
	assert_status 0 jitdump annotate --all again
	assert_equal "$(grep -c '^== ' out)" 10 compilations
	assert_match '; no lines' out
	assert_match '[+]0x6 +[.]byte +0x00$' out
	assert_shares_add_up
	awk '/ samples?, .* bytes/ { print $1 }' out | sort -nrc

	(trap '' PIPE && sleep 0.2 && jitdump annotate again 2>err) | true
	assert_no_match . err
}

test_copies_merge_and_names_stay_text() {
	record_program awkward_names dump
	assert_status 0 jitdump annotate 'd<e>'
	assert_equal "$(grep -c '^== ' out)" 1 compilations
	assert_match '; 2 identical compilations' out
	assert_match '[+]0x3 +jnz +↑ L1$' out
	assert_no_match '[[:cntrl:]]' out
	iconv -f UTF-8 -t UTF-8 out >/dev/null

	# One instruction would now span the loop, but decoding starts afresh where samples fell.
	patch_code '\xb8\x01\x00\x48\x90'
	assert_status 0 jitdump annotate 'd<e>'
	assert_no_match 'mov' out
	assert_match '[+]0x3 +nop$' out
	assert_shares_add_up

	patch_code '\x00\x04\x00\x91'
	for dump in jitdump-*/jit-*.dump; do
		printf '\xb7' | dd of="$dump" bs=1 seek=12 conv=notrunc status=none
	done
	assert_status 0 jitdump annotate 'd<e>'
	assert_match '[+]0x0 +add +x0, x0, #1$' out
	assert_match '[+]0x4 +[.]byte +0x90 0xc3$' out
	assert_shares_add_up
}

test_a_map_has_only_offsets() {
	record_program recompiled map
	assert_status 0 jitdump annotate again
	assert_match 'a perf map has no code' out
	assert_match '%  [+]0x[03]$' out
	assert_shares_add_up
}

test_colour_only_on_a_terminal() {
	need script
	record_program recompiled dump
	env -u NO_COLOR TERM=xterm script -qec 'jitdump annotate again' /dev/null >out
	assert_match $'\e\\[31m' out
	NO_COLOR=1 script -qec 'jitdump annotate again' /dev/null >out
	assert_no_match $'\e\\[31m' out
}
