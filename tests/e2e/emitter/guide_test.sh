# shellcheck shell=bash
# The examples of docs/guide.md, built as its reader would and profiled.

examples=$ROOT/docs/examples

# build COMPILER SOURCE [OPTIONS]: into ./example
build() {
	need_x86_64
	need "$1"
	"$1" -O1 -Wall -Wextra -Werror -I"$ROOT/libjitdump/include" -o example "$examples/$2" \
		"$BUILD/lib/libjitdump.a" -pthread "${@:3}"
}

# profile [OPTIONS] -- COMMAND: leaves the stacks in the file folded, and the lines in lines.
profile() {
	need_perf
	jitdump record -q -e cpu-clock:u "$@"
	jitdump export --format=folded | awk '{ n = $NF; $NF = ""; row[$0] = n; all += n }
		END { for (stack in row) print 100 * row[stack] / all, stack }' >folded
	jitdump report --by line >lines
	find perf.data.dumps -name '*.dump' -exec jitdump check {} +
}

test_one_line() {
	build cc one_line.c
	profile -- ./example
	assert_share 80 'count_down' folded
}

test_tables() {
	build cc tables.c
	profile --call-graph dwarf -- ./example
	assert_share 80 ';main [^;]*;update[^;]*;[^;]*wait' folded
	assert_share 80 'lib.toy:3' lines
	jitdump report --by op >ops
	assert_share 80 loop ops
}

test_interpreter() {
	build cc interpreter.c
	profile --call-graph dwarf -- ./example
	assert_share 80 ';script [^;]*;[^;]*;count [^;]*Interpreter' folded
	assert_share 80 'main.toy:3 +count' <(jitdump report --guest --by line)
	assert_match '1 +abort +count +main.toy:3 +loop too long' <(jitdump report --by event)
}

test_moving_and_forking() {
	build cc lifetime.c
	profile -- ./example
	assert_share 80 handler folded
	assert_equal "$(find perf.data.dumps -name '*.dump' | wc -l)" 2 dumps
}

test_a_compilers_fde() {
	build cc compiler_fde.c
	echo 'void f(long n) { volatile char frame[500]; while (n--) frame[n & 255] = 1; }' |
		cc -O2 -fomit-frame-pointer -fno-stack-protector -c -x c -o f.o -
	objcopy --dump-section .text=text --dump-section .eh_frame=eh_frame f.o
	profile --call-graph dwarf -- ./example text eh_frame
	assert_share 80 ';main [^;]*;compiled' folded
}

test_asmjit() {
	[[ -e /usr/include/asmjit/x86.h ]] || skip "AsmJit is not installed"
	build c++ with_asmjit.cc -Wno-error=class-memaccess -lasmjit
	profile -- ./example
	assert_share 80 'count.toy:2' lines
}

test_every_line_of_the_guides_code_is_in_an_example() {
	# shellcheck disable=SC2016 # a Markdown fence
	awk '/^```/ { inside = !inside; next } inside && NF' "$ROOT/docs/guide.md" |
		sed 's/^[[:space:]]*//' | sort -u >quoted
	cat "$examples"/* | sed 's/^[[:space:]]*//' | sort -u >real
	assert_at_least "$(wc -l <quoted)" 50 'lines of code in the guide'
	assert_equal "$(comm -23 quoted real)" '' 'lines that no example has'
}

test_the_emitter_compiles_with_only_an_include_path() {
	mkdir libjitdump
	cp -r "$ROOT"/libjitdump/{base,emitter,format,include} libjitdump
	eval "$(sed -n 's/^    \(cc -c -Ilibjitdump .*\)/\1/p' "$ROOT/docs/guide.md")"
	cc -Ilibjitdump/include -o example -x c - -x none ./*.o <<-END
		#include <jitdump.h>
		int main(void) { return jitdump_add("code", 4, "vendored"); }
	END
	JITDUMP=dump,flat,dir=. ./example
	assert_match vendored jit-*.dump
}
