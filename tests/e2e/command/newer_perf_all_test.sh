# shellcheck shell=bash
# What we read and write, against Debian's newer versions of perf.
# shellcheck source=tests/e2e/support/stacks_lib.sh
. "$ROOT/tests/e2e/support/stacks_lib.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# with_each_perf FUNCTION
with_each_perf() {
	local version
	need_x86_64
	for version in 6.12 newest; do
		need "$BUILD/deps/perf-$version/perf"
		echo "with perf $version"
		PATH=$BUILD/deps/perf-$version:$PATH "$1"
	done
}

record_and_report() {
	assert_status 0 jitdump record -- minijit "$ROOT/tools/minijit/examples/hot.mj"
	perf_rows perf.jit.data symbol >rows
	assert_share 50 'hot\.mj' rows
}

test_record_and_report() {
	with_each_perf record_and_report
}

through_pipes() {
	JITDUMP=dump,dir=$PWD record -o - -- odd_jit bare jit-@.dump hot 2>/dev/null |
		jitdump inject -i - -o - | perf_rows - symbol >rows
	assert_share 80 ' hot' rows
}

test_pipes() {
	with_each_perf through_pipes
}

native_inline_frames() {
	record -F 999 --call-graph dwarf -- ./native
	inject_stacks --lines src
	stacks perf.jit.data sym >ours
	assert_stacks 99 '^;w_inner' '^;w_inner[^;]*;w_middle[^;]*;w_leaf;w_[^imel]' ours
}

test_native_inline_frames_show_once() {
	build_native 100
	with_each_perf native_inline_frames
}

stock_injection() {
	local folder
	JITDUMP=dump record -F 999 --call-graph dwarf -- \
		minijit --tier=optimized "$ROOT/tools/minijit/examples/hot.mj" >/dev/null
	perf inject --jit -i perf.data -o stock.data
	stacks stock.data sym >stock
	folder=$(perf script --show-mmap-events | sed -n 's|.* r.xp \(.*\)/jit-.*\.dump$|\1|p')
	rm -r "${folder/jitted/jitdump}"/jit-*.dump "${folder/jitted/jitdump}" "$folder"
	assert_stacks 90 '^;Optimized' ';main' stock
}

test_stock_inject_unwinds_from_the_default_folder() {
	with_each_perf stock_injection
}

# An older kernel can't defer them, and perf then records plain callchains.
test_deferred_callchains() {
	PATH=$BUILD/deps/perf-newest:$PATH
	need_x86_64
	need_perf
	JITDUMP=dump,dir=. perf record -q -k mono -e cpu-clock --call-graph fp,defer -- odd_jit deep >pid
	jitdump export --format folded | awk '{ print $NF, $0 }' >stacks
	assert_at_least "$(share 'descend.*;function0' stacks)" "$(($(share . stacks) * 8 / 10))"
}
