# shellcheck shell=bash
# The two promises: programs built for the released interface go on working, and released files stay
# readable. released/writer.c ran under `perf record -g` with JITDUMP=dump,flat,max=2k to make the
# dump and v1.raw.data, and `jitdump inject` made v1.data from them. Those files never change.

readonly released=$ROOT/tests/e2e/released

compare_abi() {
	need abidw abidiff
	"$released/abi" compare "$@"
}

test_emitter_keeps_its_abi() {
	compare_abi "$BUILD/lib/libjitdump.so" "$ROOT/libjitdump/include/jitdump.h"
}

test_profiler_keeps_its_abi() {
	compare_abi "$BUILD/lib/libjitdump-profiler.so" "$ROOT/libjitdump/include/jitdump_profiler.h"
}

# compare_edited STATUS SED_SCRIPT: of an emitter whose header, API and version script have this edit.
compare_edited() {
	local edited=(include/jitdump.h emitter/api.c jitdump.map)
	need abidw abidiff
	cp -r "$ROOT"/libjitdump/{include,emitter,jitdump.map} .
	cat "${edited[@]}" >before
	sed -i -E "$2" "${edited[@]}"
	! cat "${edited[@]}" | cmp -s - before || fail "this edit changes nothing: $2"
	cc -std=c11 -D_GNU_SOURCE -g -fPIC -shared -I. -Iinclude -I"$ROOT/libjitdump" -o libjitdump.so \
		-Wl,-soname,libjitdump.so.1,--version-script=jitdump.map \
		emitter/{api,builder,unwind_rules}.c "$BUILD/lib/libjitdump.a"
	assert_status "$1" compare_abi libjitdump.so include/jitdump.h
}

readonly grow='/^struct jitdump_code \{/,/^\};/ s/^\};/uint64_t later; };/'

test_additions_and_longer_structs_pass() {
	compare_edited 0 "$grow"'
		s/^#define JITDUMP_H$/&\n#define JITDUMP_LATER 1/
		s/^int jitdump_add\(.*\)$/int jitdump_later(void) { return 0; }\n&/
		s/^\tjitdump_add;/& jitdump_later;/'
	nm -D libjitdump.so >exported
	assert_match ' T jitdump_later' exported
}

test_a_changed_struct_fails() {
	compare_edited 1 's/^\tconst char \*tier;/uint64_t earlier; &/'
	assert_match 'tier.* offset changed' out
	compare_edited 1 "$grow; s/uint32_t line, column;/uint32_t column, line;/"
	assert_match 'column.* offset changed' out
	compare_edited 1 "$grow; s/^\\tsize_t slack;/uint32_t slack;/"
	assert_match "type of 'size_t slack' changed" out
}

test_a_changed_function_or_constant_fails() {
	compare_edited 1 's/(jitdump_remove\(const void \*addr,) size_t/\1 uint32_t/'
	assert_match 'jitdump_remove' out
	compare_edited 1 '/^\tjitdump_move;/d'
	assert_match '1 Removed function' out
	compare_edited 1 's/(define JITDUMP_CFI_NONE) 4u/\1 5u/'
	assert_match 'JITDUMP_CFI_NONE 4u' out
}

test_version_1_dump_is_read_whole() {
	cp "$released"/jit-*.dump .
	assert_status 0 jitdump show --code jit-*.dump
	diff "$released/dump.expected" out
	assert_equal "$(cat err)" '' messages
	assert_status 1 jitdump check jit-*.dump
	assert_match 'offset 733: error: dump-stopped' out
	assert_match 'dump of 2 functions: 1 error, 0 warnings' out
}

# assert_released_profile OPTIONS...: the program itself is gone, so only its JIT frames count.
# Jumps have labels now, and the spelling of another decoder.
assert_released_profile() {
	{
		jitdump export "$@" --format folded -o - | grep -oE '(outer|plain) .*'
		jitdump annotate --as-sampled "$@" outer | sed '/ L1:$/d; s/jnz     ↑ L1/jne     +0x4/'
	} >profile
	diff "$released/profile.expected" profile
}

test_version_1_dump_names_its_recording() {
	cp "$released"/{jit-*.dump,v1.raw.data} .
	assert_released_profile -i v1.raw.data --search .
}

test_version_1_injected_recording_needs_no_dump() {
	cp -r "$released"/v1.data{,.jit} .
	assert_released_profile -i v1.data
}
