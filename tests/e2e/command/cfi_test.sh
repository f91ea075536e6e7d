# shellcheck shell=bash
# The summariser's rules, held against readelf's at every row.

readelf_rows() {
	readelf --debug-dump=frames-interp,no-follow-links "$1"
}

# figure NAME: of the last comparison.
figure() {
	sed -n "s/^$1 //p" figures
}

# compare_rows FILE LEAST_ROWS
compare_rows() {
	need readelf
	readelf_rows "$1" | cfi_rows "$1" --compare >figures
	xargs echo "$1:" <figures
	assert_at_least "$(figure compared)" "$2" 'rows compared'
	assert_equal "$(figure damaged)" 0 'damaged entries'
	assert_at_most "$(figure unknown)" $(($(figure rows) / 200)) 'unrepresentable rows'
}

# build_aarch64 OPTIONS: makes lib.so from a source with many functions.
build_aarch64() {
	need aarch64-linux-gnu-gcc
	aarch64-linux-gnu-gcc -O2 -shared -fPIC -nostdlib "$@" -I"$ROOT/libjitdump" -o lib.so \
		"$ROOT/libjitdump/base/buffer.c"
}

test_libc_rules_equal_readelfs() {
	need cc
	compare_rows "$(cc -print-file-name=libc.so.6)" 10000
	assert_equal "$(figure unknown_expressions)" 0 'unrepresentable expressions'
}

test_libstdcxx_rules_equal_readelfs() {
	need c++
	compare_rows "$(c++ -print-file-name=libstdc++.so.6)" 10000
}

# Debian's own node is a small program in front of libnode.
test_node_rules_equal_readelfs() {
	local library
	need node
	library=$(ldd "$(command -v node)" | awk '/libnode/ { print $3 }')
	compare_rows "${library:-$(command -v node)}" 100000
}

test_aarch64_libc_rules_equal_readelfs() {
	local libc=/usr/aarch64-linux-gnu/lib/libc.so.6
	[[ -e $libc ]] || skip 'libc6-arm64-cross is not installed'
	compare_rows "$libc" 10000
}

test_signed_return_addresses() {
	build_aarch64 -mbranch-protection=pac-ret
	compare_rows lib.so 30
	assert_at_least "$(figure signed)" 10 'signed rows'
	assert_at_most "$(figure signed)" $(($(figure compared) - 10)) 'signed rows'
}

test_debug_frame_alone() {
	build_aarch64 -g -fno-asynchronous-unwind-tables -fno-unwind-tables -mbranch-protection=none
	readelf_rows lib.so >rows
	assert_match 'Contents of the .debug_frame' rows
	assert_no_match 'Contents of the .eh_frame' rows
	compare_rows lib.so 30
	assert_equal "$(figure signed)" 0 'signed rows'
}

test_the_comparison_sees_a_wrong_rule() {
	build_aarch64
	readelf_rows lib.so | sed 's/ c-/ c+/' >rows
	assert_status 1 cfi_rows lib.so --compare <rows
	assert_match 'readelf has' err
}
