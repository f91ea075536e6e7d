# shellcheck shell=bash
# Our division of real dumps into instructions and data, against objdump's.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"

# assert_as_objdump LEAST_INSTRUCTIONS MOST_PERCENT_OF_DATA DUMP. objdump loses step after data, and
# joins a wait or a lone prefix to its neighbour, so a few of our instructions are not among its own.
assert_as_objdump() {
	local count unseen other_size data
	need_x86_64
	need objdump
	decoded "$3" code >ours
	objdump -D -z -b binary -m i386:x86-64 -M intel --insn-width 16 code >theirs
	read -r count unseen other_size data < <(awk -F '\t' '
		FNR == NR { if (NF == 3) { gsub(/[ :]/, "", $1); size[$1] = split($2, bytes, " "); text[$1] = $3 }; next }
		{ split($0, our, " "); all += our[2] }
		our[3] == "data" { data += our[2]; next }
		{ count++ }
		!(our[1] in size) { unseen++; next }
		size[our[1]] != our[2] || text[our[1]] ~ /[(]bad[)]/ { print $0 " is " text[our[1]] >"differences"; other++ }
		END { print count, 100 * unseen / count, other + 0, 100 * data / all }' theirs ours)
	echo "$count instructions, $unseen% unseen, $other_size of another size; $data% of the bytes are data"
	assert_at_least "$count" "$1" instructions
	assert_at_most "$unseen" 0.5 'percent of instructions that objdump did not find'
	assert_at_most "$other_size" 0 "$(head differences 2>&1 || true)"$'\n''instructions of another size'
	assert_at_most "$data" "$2" 'percent of data'
}

test_node() {
	need node
	workload w.js
	timeout 100 node --perf-prof w.js >/dev/null
	assert_as_objdump 100000 10 jit-*.dump
}

test_java() {
	need java
	workload Shop.java
	timeout 100 java -XX:-UsePerfData "-agentpath:$BUILD/lib/libjitdump-jvmti.so=dump,flat,dir=$PWD" Shop.java 500
	assert_as_objdump 100000 30 jit-*.dump
}

test_llvm_with_avx_512() {
	need clang lli
	{
		echo 'int main(void) { return 0; }'
		for type in float double short long _Float16; do
			echo "void mix_$type($type *restrict a, $type *restrict b, int n) { for (int i = 0; i < n; i++) if (b[i] > 1) a[i] += b[i] * b[n - i]; }"
		done
	} | clang -O3 -march=sapphirerapids -mprefer-vector-width=512 -S -emit-llvm -x c -o mix.ll -
	JITDUMPDIR=$PWD timeout 100 lli --jit-kind=mcjit mix.ll
	assert_as_objdump 300 0 "$(find . -name 'jit-*.dump')"
	assert_match 'v[a-z0-9]+ph .*zmm' ours
}
