# shellcheck shell=bash
# The ways into a JIT's build: two files to copy, CMake, Meson, Rust, and LD_PRELOAD.

readonly strict=(-std=c11 -O2 -pedantic -Wall -Wextra -Wshadow -Wundef -Werror) examples=$ROOT/docs/examples

amalgamate() {
	make -s -C "$ROOT" "BUILD=$PWD" amalgamation
	cat >user.c <<-'END'
		#include "jitdump.h"

		int main(void)
		{
			static const unsigned char bytes[16] = "the code itself";
			struct jitdump_builder *b = jitdump_begin();
			struct jitdump_code code = { sizeof(code), bytes, sizeof(bytes), .name = "f", .file = "f.src" };

			jitdump_line(b, 0, 0, NULL, 7, 3);
			jitdump_cfi(b, 1, JITDUMP_REG_CFA, JITDUMP_CFI_IS, JITDUMP_REG_SP, 16);
			return jitdump_commit(b, &code) || jitdump_add(bytes + 8, 8, "g") ? 99 : (int)jitdump_enabled();
		}
	END
}

# assert_records FEATURES MACHINE COMPILER [RUNNER...]
assert_records() {
	local settings
	need "$3" "${4:-env}"
	"$3" "${strict[@]}" -Wno-missing-field-initializers -static -o user user.c jitdump.c
	for settings in dump dump,fast; do
		JITDUMP=$settings,flat,dir=. assert_status "$1" "${@:4}" ./user
		assert_no_match . err
		assert_status 0 jitdump check jit-*.dump
		assert_status 0 jitdump show --code jit-*.dump
		assert_match ' load .*symbol="f [(]f.src[)]".* code="74686520636f646520697473656c6600"' out
		assert_match 'code_offset=0 line=7 column=3' out
		assert_equal "$(od -An -tu4 -j12 -N4 jit-*.dump | xargs)" "$2" "the dump's machine"
		rm jit-*.dump
	done
}

test_two_files_with_gcc_clang_and_musl() {
	local compiler
	need_x86_64
	amalgamate
	for compiler in gcc clang musl-gcc; do
		assert_records 15 62 "$compiler"
	done
	cc -shared -fPIC -o vendored.so jitdump.c
	assert_equal "$(nm -D --defined-only vendored.so | grep -vc ' jitdump_')" 0 'exports that are not ours'
}

test_riscv64_records_all_but_unwind_rules() {
	amalgamate
	assert_records 7 243 riscv64-linux-gnu-gcc qemu-riscv64
}

test_32_bit_arm_records_all_but_unwind_rules() {
	amalgamate
	assert_records 7 40 arm-linux-gnueabihf-gcc qemu-arm
}

test_disabled_does_nothing_with_or_without_the_source() {
	local flags=("${strict[@]}" -Wno-missing-field-initializers -DJITDUMP_DISABLE)
	amalgamate
	cc "${flags[@]}" -o alone user.c
	JITDUMP=dump,flat,dir=. assert_status 0 ./alone
	c++ -std=c++11 -Wall -Wextra -Werror -DJITDUMP_DISABLE -fsyntax-only -x c++ - <<<'#include "jitdump.h"'
	cc "${flags[@]}" -c jitdump.c
	cc -o linked user.c jitdump.o
	JITDUMP=dump,flat,dir=. assert_status 0 ./linked
	assert_equal "$(find . -name '*.dump')$(nm -u jitdump.o)" '' 'dumps and needed symbols'
	diff <(nm -g jitdump.o | awk '{ print $3 }') \
		<(nm -D --defined-only "$BUILD/lib/libjitdump.so" | grep -oP ' \Kjitdump_(?!private)\w+')
}

test_other_systems_need_only_freestanding_headers() {
	local target
	need clang
	amalgamate
	for target in x86_64-pc-windows-msvc arm64-apple-macos wasm32 x86_64-unknown-freebsd aarch64-linux-android; do
		clang "--target=$target" -ffreestanding -nostdlibinc "${strict[@]}" -Wno-missing-field-initializers -c user.c jitdump.c
	done
}

install_libraries() {
	make -s -C "$ROOT" "BUILD=$BUILD" "PREFIX=$PWD/prefix" install-libjitdump{,-profiler}
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
}

# assert_names PROGRAM
assert_names() {
	JITDUMP=dump,flat,dir=. assert_status 0 timeout 60 "$1"
	assert_match count_down jit-*.dump
}

test_cmake() {
	need cmake
	install_libraries
	mv prefix moved
	cmake -S "$examples" -B out.d "-DCMAKE_PREFIX_PATH=$PWD/moved" >/dev/null
	cmake --build out.d >/dev/null
	assert_names out.d/one_line
	assert_match 'libjitdump-profiler[.]so[.]1' <(readelf -d out.d/libcrash_handler.so)
}

test_meson() {
	need meson ninja
	install_libraries
	meson setup out.d "$examples" >/dev/null
	ninja -C out.d >/dev/null
	assert_names out.d/one_line
}

test_rust() {
	need rustc
	install_libraries
	# rustup keeps its compilers in the real home.
	HOME=$(getent passwd "$UID" | cut -d : -f 6) rustc -D warnings -L prefix/lib "$examples/from_rust.rs"
	LD_LIBRARY_PATH=$PWD/prefix/lib assert_names ./from_rust
}

# preloaded COMMAND...
preloaded() {
	JITDUMP_PROFILE=out=p.folded assert_status 0 timeout 60 env "LD_PRELOAD=$BUILD/lib/libjitdump-profiler.so" "$@"
}

test_a_preloaded_profiler_needs_no_scope() {
	cc -I"$ROOT/libjitdump/include" -o jit "$examples/one_line.c" "$BUILD/lib/libjitdump.so" "-Wl,-rpath,$BUILD/lib"
	preloaded bash -c './jit; true'
	assert_equal "$(echo ./*.folded)" ./p.folded "profiles, with none for the shell"
	assert_match '^count_down .* [0-9]{2,}$' p.folded
}

test_a_preloaded_profiler_yields_to_the_programs_scopes() {
	cc -I"$ROOT/libjitdump/include" -o scopes "$ROOT/tests/e2e/programs/profile_scopes.c" \
		"$BUILD/lib/libjitdump-profiler.so" "-Wl,-rpath,$BUILD/lib"
	preloaded ./scopes outside +script inside -
	assert_equal "$(echo ./*.folded)" ./p.folded profiles
	assert_match inside p.folded
	assert_no_match outside p.folded
}

test_the_profiler_hears_a_vendored_emitter_or_says_why_not() {
	amalgamate
	cc -I. -fPIE -pie -o jit "$examples/one_line.c" jitdump.c
	preloaded ./jit
	assert_match '^count_down .* [0-9]{2,}$' p.folded
	cc -I. -o jit "$examples/one_line.c" jitdump.c -Wl,--no-as-needed "$BUILD/lib/libjitdump-profiler.so" "-Wl,-rpath,$BUILD/lib"
	preloaded ./jit
	assert_match '^count_down .* [0-9]{2,}$' p.folded
	sed -i 's/\(define JD_OBSERVER_VERSION\) .*/\1 99/' jitdump.c
	cc -I. -o jit "$examples/one_line.c" jitdump.c
	preloaded ./jit
	assert_match '[0-9]% of the samples are in code that no JIT has described.*own copy of libjitdump' err
}

test_the_command_compiles_with_fedoras_headers() {
	mkdir -p include/libiberty
	cp /usr/include/libiberty/*.h include
	echo '#error Fedora has no such folder' | tee include/libiberty/{libiberty,demangle}.h >/dev/null
	make -s -C "$ROOT" "BUILD=$PWD/build" LIBIBERTY_FLAGS= "CPPFLAGS=-isystem $PWD/include" \
		"$PWD/build/obj/tools/jitdump/support/demangle.o"
}
