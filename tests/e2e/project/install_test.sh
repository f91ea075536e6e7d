# shellcheck shell=bash
# What `make install` gives a packager and a JIT author.

readonly header=$ROOT/libjitdump/include/jitdump.h

project_make() {
	make -s -C "$ROOT" "BUILD=$BUILD" "$@"
}

dynamic_entries() {
	readelf -d "$2" | sed -n "s/.*($1).*\[\(.*\)]/\1/p"
}

# Valid as C99 and as C++11.
write_user() {
	cat >"$1" <<-'END'
		#include <jitdump.h>

		int main(void)
		{
			static const unsigned char code[16] = { 0 };

			return jitdump_add(code, sizeof(code), "from_a_user") != 0;
		}
	END
}

assert_user_records() {
	JITDUMP=dump,dir=$PWD ./user
	assert_match from_a_user jitdump-*/jit-*.dump
}

# All but the man pages of single functions. The Java agent is built only where there is a JDK.
expected_files() {
	local version
	version=$(jitdump --version | cut -d ' ' -f 2)
	printf '%s\n' bin/jitdump include/jitdump{,_profiler}.h \
		lib/libjitdump{,-profiler}.{a,so,so.1,"so.$version"} lib/pkgconfig/jitdump{,-profiler}.pc \
		share/man/man1/jitdump.1 share/man/man3/libjitdump{,-profiler}.3 \
		share/bash-completion/completions/jitdump share/lua/5.1/jitdump.lua share/jitdump/jitdump-node.cjs lib/libjitdump-itt.so \
		lib/cmake/jitdump/jitdump-config{,-version}.cmake
	[[ ! -e $BUILD/lib/libjitdump-jvmti.so ]] || echo lib/libjitdump-jvmti.so
}

test_destdir_install_and_uninstall() {
	local stage="$PWD/staging area"
	(umask 077 && project_make install PREFIX=/opt/jit "DESTDIR=$stage")
	expected_files | sort >expected
	find "$stage/opt/jit" ! -type d ! -name 'jitdump_*.3' -printf '%P\n' | sort | diff expected -
	assert_equal "$(find "$stage" -xtype l)" '' 'broken links'
	assert_equal "$(find "$stage" ! -type d ! -path "$stage/opt/jit/*")" '' 'files outside PREFIX'
	assert_equal "$(find "$stage" -type f ! -perm -444)" '' 'files that others cannot read'
	assert_equal "$(find "$stage" -lname '/*')" '' 'absolute links'
	assert_match '^libdir=/opt/jit/lib$' "$stage/opt/jit/lib/pkgconfig/jitdump.pc"

	touch "$stage/opt/jit/lib/libother.so"
	project_make uninstall PREFIX=/opt/jit "DESTDIR=$stage"
	assert_equal "$(find "$stage" ! -type d -printf '%f\n')" libother.so 'files left'
}

test_shared_library_has_a_soname_and_needs_only_libc() {
	assert_equal "$(dynamic_entries SONAME "$BUILD/lib/libjitdump.so")" libjitdump.so.1 soname
	# The loader, and libpthread before glibc 2.34, are parts of libc.
	assert_equal "$(dynamic_entries NEEDED "$BUILD/lib/libjitdump.so" |
		grep -vE '^(ld-linux|libpthread)')" libc.so.6 'needed libraries'
}

test_exports_are_the_functions_of_the_header() {
	sed -n 's/^[a-z].*[ *]\(jitdump_[a-z_]*\)(.*/T \1@@JITDUMP_1/p' "$header" >declared
	echo 'T jitdump_private_observe@@JITDUMP_PRIVATE' >>declared # libjitdump-profiler's way in
	nm -D --defined-only --with-symbol-versions "$BUILD/lib/libjitdump.so" |
		awk '$2 != "A" { sub(/[.][0-9]+$/, ""); print $2, $3 }' | sort >exported
	assert_match jitdump_commit declared
	sort declared | diff - exported
}

test_text_is_under_48_kb() {
	assert_at_most "$(size -A "$BUILD/lib/libjitdump.so" | awk '$1 == ".text" { print $2 }')" \
		48000 'bytes of machine code'
}

# shellcheck disable=SC2046 # pkg-config prints several words
test_c99_program_builds_with_pkg_config() {
	project_make install "PREFIX=$PWD/prefix"
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/lib
	assert_match "JITDUMP_VERSION \"$(pkg-config --modversion jitdump)\"" "$header"
	write_user user.c
	cc -std=c99 -pedantic -Wall -Wextra -Werror -o user user.c $(pkg-config --cflags --libs jitdump)
	dynamic_entries NEEDED user >needed
	assert_match '^libjitdump\.so\.1$' needed
	assert_user_records
}

# shellcheck disable=SC2046 # pkg-config prints several words
test_cxx11_program_links_statically() {
	need c++
	project_make install "PREFIX=$PWD/prefix"
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
	write_user user.cc
	c++ -std=c++11 -pedantic -Wall -Wextra -Werror -static -o user user.cc \
		$(pkg-config --static --cflags --libs jitdump)
	assert_user_records
}
