# shellcheck shell=bash
# shellcheck disable=SC2119 # the options of record_* are optional
# Real runtimes, through `jitdump inject`, as stock perf shows them. Shares are of the samples in
# our images, since the time that a runtime takes to start varies with the machine and its load.

# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"

# Leaves the images' names in $images. The runtime's files go, so that perf can't fall back on them.
inject() {
	assert_status 0 jitdump inject
	assert_no_match '^jitdump: (error|warning): ' err
	rm -f "/tmp/perf-$runtime_pid.map" "/tmp/jit-$runtime_pid.dump"
	find . -name 'jit-*.dump' -delete
	images=$(find perf.jit.data.jit -name '*.so' -printf '%f,')
	perf_rows perf.jit.data dso >dsos
	assert_at_most "$(share '[[]JIT]|unnamed|/anon|zero' dsos)" 1 "$(<dsos)"$'\n''unnamed JIT code'
}

# jit_rows KEYS: into the file rows.
jit_rows() {
	perf_rows perf.jit.data "$1" --dsos "${images%,}" --percentage relative >rows
}

# assert_hot_function IMAGE_REGEX SYMBOL_REGEX
assert_hot_function() {
	jit_rows pid,dso,symbol
	assert_share 60 "] $2" rows
	perf_rows perf.jit.data dso,symbol | sed -n 1p >top
	assert_match " $1[.]so +[[].] $2" top
}

# assert_hot_line PATH: as the runtime spells it. `perf report` would first look up the lines of the
# runtime's own binary, which takes half a minute for node.
assert_hot_line() {
	perf script -i perf.jit.data --dsos "${images%,}" -F ip,srcline --full-source-path |
		awk '/^ *[0-9a-f]+$/ { all++; next } { count[$1]++ }
			END { for (line in count) print 100 * count[line] / all, line }' >lines
	assert_share 50 " $1:$(marked_line "$1")\$" lines
}

assert_one_row_per_symbol() {
	jit_rows symbol
	assert_equal "$(sed 's/^[^]]*] //' rows | sort | uniq -d)" '' 'symbols with several rows'
}

test_node() {
	record_node
	inject
	assert_hot_function Optimized "(JS|LazyCompile):[*]'?leafHot .*/w.js:1"
	assert_one_row_per_symbol
	assert_hot_line "$PWD/w.js"
}

test_node_with_only_a_map() {
	record_node_map
	inject
	assert_hot_function Optimized "(JS|LazyCompile):[*]'?leafHot .*/w.js:1"
	assert_one_row_per_symbol
}

# The functions run in the order of their numbers, so a name from another time breaks the order.
test_node_reuses_addresses() {
	record_node_churn
	inject
	perf script -i perf.jit.data -F ip,sym | sed -nE 's/.* (JS|LazyCompile|Function):[^ ]*gen([0-9]+) .*/\2/p' |
		uniq >order
	sort -c -n order || fail "functions out of order: $(xargs <order)"
	assert_at_least "$(wc -l <order)" 30 'functions with samples'
}

test_lli() {
	record_lli
	inject
	assert_hot_function JIT 'leaf_hot( |$)'
	assert_hot_line "$PWD/w.c"
}

test_erlang() {
	record_erlang
	inject
	assert_hot_function JIT 'w:leaf_hot/2( |$)'
	assert_hot_line w.erl
}

test_javascriptcore() {
	record_jsc
	inject
	assert_hot_function '(JSC-)?(DFG|FTL)' 'JSC-(DFG|FTL): leafHot#'
	assert_one_row_per_symbol
}

test_php() {
	record_php
	inject
	assert_hot_function Trace 'TRACE-[0-9]+[$]leaf_hot[$]'
}

# Both processes run a() and child_only(), which the child compiles into the memory they share.
test_php_fork() {
	local parent child trace='.*] TRACE-[0-9]+[$]'
	record_php_fork
	inject
	jit_rows pid,symbol
	parent=$runtime_pid
	child=$(awk -F '[ :]+' -v parent="$parent" '$3 != parent { print $3 }' rows | sort -u)
	assert_share 8 " $parent:${trace}a[\$]" rows
	assert_share 8 " $parent:${trace}child_only[\$]" rows
	assert_share 8 " $parent:${trace}parent_late[\$]" rows
	assert_share 8 " $child:${trace}a[\$]" rows
	assert_share 8 " $child:${trace}child_only[\$]" rows
	assert_no_match " $child:${trace}parent_late" rows
}

test_java_map() {
	record_java
	inject
	assert_hot_function JIT 'long W.leafHot[(]int[)]'
	assert_one_row_per_symbol
}
