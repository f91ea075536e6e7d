# shellcheck shell=bash
# The emitter with other compilers and another libc, and the headers in older languages.

# assert_emitter_works COMPILER
assert_emitter_works() {
	need "$1"
	make -s -C "$ROOT" "BUILD=$PWD/build" "CC=$1" 'CFLAGS=-O2 -Werror' \
		LDFLAGS=-Wl,--fatal-warnings,--no-undefined "$PWD/build/lib/libjitdump.so"
	cat >user.c <<-'END'
		#include <jitdump.h>

		int main(void)
		{
			static const unsigned char bytes[16] = "the code itself";
			struct jitdump_builder *b = jitdump_begin();
			struct jitdump_code code = { sizeof(code), bytes, sizeof(bytes), "f", "Tier", "f.src" };

			jitdump_line(b, 0, 0, NULL, 7, 3);
			return jitdump_commit(b, &code) != 0;
		}
	END
	"$1" -I"$ROOT/libjitdump/include" -o user user.c -Lbuild/lib -ljitdump "-Wl,-rpath,$PWD/build/lib"
	JITDUMP=dump,dir=$PWD assert_status 0 ./user
	assert_equal "$(cat err)" '' messages
	assert_status 0 jitdump check jitdump-*/jit-*.dump
	assert_status 0 jitdump show --code jitdump-*/jit-*.dump
	assert_equal "$(grep -c ' load ' out)" 1 loads
	assert_match ' load .*symbol="Tier: f [(]f.src[)]".* code="74686520636f646520697473656c6600"' out
	assert_match 'code_offset=0 line=7 column=3' out
}

test_emitter_with_gcc() {
	assert_emitter_works gcc
}

test_emitter_with_clang() {
	assert_emitter_works clang
}

test_emitter_with_musl() {
	assert_emitter_works musl-gcc
	readelf -l user >segments
	assert_match 'interpreter: .*ld-musl' segments
}

# assert_headers_compile LANGUAGE STANDARD: each on its own, and twice over.
assert_headers_compile() {
	local compiler header
	need gcc clang
	for compiler in gcc clang; do
		for header in "$ROOT"/libjitdump/include/*.h; do
			printf '#include "%s"\n' "$header" "$header" |
				"$compiler" -x "$1" "-std=$2" -pedantic -Wall -Wextra -Wundef -Werror -fsyntax-only -
		done
	done
}

test_headers_are_c99() {
	assert_headers_compile c c99
}

test_headers_are_cxx11() {
	assert_headers_compile c++ c++11
}
