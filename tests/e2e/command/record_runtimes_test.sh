# shellcheck shell=bash
# shellcheck disable=SC2016 # the profiled shells expand their own variables
# `jitdump record -- RUNTIME PROGRAM`, as installed, with no switch from the user.

# shellcheck source=tests/e2e/support/runtimes.sh
source "$ROOT/tests/e2e/support/runtimes.sh"

# installed [PROGRAM]...: the product under a prefix with a space, and the test in an empty folder.
installed() {
	need_perf
	need "$@"
	prefix="$(pwd -P)/my prefix"
	make -s -C "$ROOT" "BUILD=$BUILD" "PREFIX=$prefix" install
	PATH=$prefix/bin:$PATH
	mkdir work
	cd work || return
}

# profile ARGUMENTS: of `jitdump record`. Leaves out and err, and removes later what is in /tmp.
profile() {
	local pid
	assert_status 0 jitdump record -e cpu-clock:u "$@"
	for pid in $(perf script -i perf.data -G -F pid | sort -u); do
		remove_at_exit "/tmp/perf-$pid.map"
		remove_at_exit "/tmp/jit-$pid.dump"
	done
}

# assert_on_top KEY REGEX: among the rows of JIT code, as a runtime's start-up may outweigh them.
assert_on_top() {
	jitdump report --by "$1" >rows
	awk '/^ *[0-9.]+%/ && !/ (Native|Kernel)$/ && !seen++' rows >top
	assert_match "$2" top
}

assert_hot_line() {
	assert_on_top line "${1/./\\.}:$(marked_line "$1") "
}

# mock NAME SCRIPT: a program in bin/.
mock() {
	mkdir -p bin
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

java_workload() {
	workload W.java
	javac -g W.java
}

test_java() {
	installed java javac
	[[ -e $prefix/lib/libjitdump-jvmti.so ]] || skip "the Java agent was not built"
	java_workload
	profile -- java W
	assert_match "java: set JAVA_TOOL_OPTIONS=.*PreserveFramePointer.*$prefix/lib/libjitdump-jvmti" err
	assert_hot_line W.java
	jitdump export --format folded >stacks
	assert_match 'JavaMain.*;W\.main[^;]*Interpreter.*;W\.leafHot' stacks
}

test_java_without_the_agent_writes_its_own_map() {
	installed java javac
	rm -f "$prefix/lib/libjitdump-jvmti.so"
	java_workload
	profile -- java -XX:CompileCommand=dontinline,W::leafHot W
	assert_match 'warning: libjitdump-jvmti\.so is not in' err
	assert_on_top function 'W\.leafHot'
}

test_luajit() {
	need_x86_64
	installed luajit
	cp "$ROOT/scripts/demo.lua" w.lua
	profile -- luajit w.lua
	assert_hot_line w.lua
}

test_luajit_keeps_arg_and_the_users_init() {
	local init
	installed luajit
	echo 'print(mine, package.loaded.jitdump.active, arg[-2], arg[-1], arg[0], ...)' >show.lua
	echo 'mine = 7 -- no line break follows' >init.lua
	for init in "$(<init.lua)" @init.lua; do
		LUA_INIT=$init profile -- luajit show.lua one
		assert_equal "$(<out)" $'7\ttrue\tnil\tluajit\tshow.lua\tone' "with LUA_INIT=$init"
	done
}

test_node_leaves_no_litter() {
	installed node
	workload w.js
	profile -- node w.js
	assert_equal "$(find . -maxdepth 1 -name 'jit-*' -o -name 'isolate-*')" '' litter
	assert_hot_line w.js

	profile -- node --prof -e 0
	assert_match '^profiler,' isolate-*.log
	jitdump inject -i perf.data.old -o old.data 2>err
	assert_no_match "can't find" err
}

test_erlang() {
	need_x86_64
	installed erl erlc
	workload w.erl
	erlc w.erl
	profile -- erl -noshell -s w main
	assert_hot_line w.erl
	# A process's stack begins in JIT code, so one that is unwound that far is complete.
	assert_status 0 jitdump record --call-graph dwarf -- erl -noshell -s w main
	assert_match '^  stacks ' err
	assert_no_match 'most often in .*normal_exit' err
}

test_lli() {
	installed lli clang
	workload w.c
	clang -O1 -g -fno-omit-frame-pointer -S -emit-llvm w.c
	profile -- lli w.ll
	assert_on_top function ' leaf_hot '
	[[ ! -e .debug/jit && $(find perf.data.dumps -name 'jit-*.dump') ]]
}

test_jsc() {
	installed jsc
	workload w.js
	profile -- jsc --maximumInliningDepth=1 w.js
	assert_on_top function ' leafHot'
	[[ $(find perf.data.dumps -name 'jit-*.dump') ]]
}

test_php() {
	installed php
	workload w.php
	profile -- php w.php
	assert_on_top function ' leaf_hot '
	assert_at_least "$(sed -nE 's/^ +stacks +([0-9.]+)%.*/\1/p' err)" 95 'whole stacks'
}

test_php_keeps_the_users_ini() {
	installed php
	mkdir ini
	printf '%s\n' opcache.jit=function precision=5 >ini/mine.ini
	PHP_INI_SCAN_DIR=:$PWD/ini profile -- php -d opcache.jit_buffer_size=8M -r \
		'foreach (["precision", "opcache.jit", "opcache.jit_buffer_size"] as $name)
			echo ini_get($name), " ";'
	assert_equal "$(<out)" '5 function 8M ' settings
}

test_a_runtime_with_no_switches_is_told_what_it_needs() {
	local advice='to name the code of node, use .jitdump record --runtime node .*--perf-prof'
	installed node
	workload w.js
	mock wrapper 'node w.js 400; true'
	profile --runtime none -- bin/wrapper
	assert_match "$advice" err
	assert_status 0 jitdump report
	assert_match "$advice" err

	profile -F 2000 --runtime node -q -- bin/wrapper
	assert_no_match 'to name the code' err
	assert_hot_line w.js
}

test_finds_the_runtime_however_it_is_started() {
	local command
	need_perf
	mock node 'echo "$NODE_OPTIONS"'
	mock inner 'exec "${NODE:-node}" "$@"'
	mock outer 'cd . && bin/inner # not python'
	printf '#!/usr/bin/env -S node --no-warnings\n// python\n' >bin/script
	chmod +x bin/script
	echo 'node app.js' >plain.sh
	PATH=$PWD/bin:$PATH
	for command in 'timeout 60 node' 'env A=1 nice -n 1 node' script bin/outer 'sh plain.sh' "sh -c 'true;node'"; do
		eval "profile -- $command"
		assert_match '--perf-prof' out
		assert_match '^jitdump: node: recording with --call-graph dwarf' err
		assert_no_match '^jitdump: python:' err
	done
}

test_npm_run() {
	installed node npm
	workload w.js
	echo '{ "scripts": { "start": "node w.js" } }' >package.json
	npm_config_update_notifier=false profile -- npm run --offline start
	assert_at_least "$(jitdump report --guest --by module | awk '/ w\.js / { print $1 + 0 }')" 20 'the share of w.js'
	assert_equal "$(find . -maxdepth 1 -name 'jit-*' -o -name 'isolate-*')" '' 'files that node left'
}

test_a_runtime_under_an_unknown_program_is_named() {
	installed node cc
	workload w.js
	echo '#include <stdlib.h>
		int main(void) { return system("node w.js"); }' | cc -x c - -o launcher
	profile -- ./launcher
	assert_match 'in case launcher starts one, the harmless switches of node, java' err
	assert_hot_line w.js
	assert_equal "$(find . -maxdepth 1 -name 'jit-*' -o -name 'isolate-*')" '' 'files that node left'
}

test_a_guess_sets_nothing_that_changes_how_a_program_runs() {
	need_perf
	PYTHON_JIT=1 profile -- env
	assert_match '^JAVA_TOOL_OPTIONS=' out
	assert_no_match '^(RUBYOPT|JSC_|BUN_JSC_|PYTHON_PERF|PYTHONPERF|GRADLE_OPTS)' out
	profile -- sh -c 'cat "${PHP_INI_SCAN_DIR#:}"/.*.ini'
	assert_equal "$(<out)" opcache.jit_debug=0x30 "PHP's settings"
}

test_gives_advice_where_it_can_set_nothing() {
	need_perf
	mock postgres true
	mock chromium true
	profile -- bin/postgres
	assert_match 'postgresql: .*-c jit_profiling_support=on' err
	profile -- bin/chromium
	assert_match 'chromium: .*--no-sandbox --js-flags="--perf-prof' err
}

test_gives_no_advice_that_the_command_has_followed() {
	local command words
	need_perf
	for command in 'postgres -c jit_profiling_support=on' 'chromium --js-flags=--perf-prof' \
		'wasmtime --profile=jitdump' 'wasmer --profiler=perfmap' 'qemu-aarch64 -jitdump' \
		'mono --jitmap' 'dart --generate-perf-jitdump'; do
		read -ra words <<<"$command"
		mock "${words[0]}" true
		profile -- "bin/${words[0]}"
		assert_match 'to name its JIT code' err
		profile -- "bin/${words[0]}" "${words[@]:1}"
		assert_no_match 'to name its JIT code' err
	done
	mock firefox true
	profile -- bin/firefox
	assert_match 'firefox: .*Nightly' err
	IONPERF=func profile -- bin/firefox
	assert_no_match 'to name its JIT code' err
}

test_the_users_settings_are_kept() {
	need_perf
	NODE_OPTIONS=--no-warnings profile --runtime=node -- printenv NODE_OPTIONS
	assert_match '--perf-prof .*--no-warnings$' out
	ERL_AFLAGS='+JPperf map' profile --runtime erlang -- printenv ERL_AFLAGS
	assert_equal "$(<out)" '+JPperf map' ERL_AFLAGS
	JSC_jitDumpDirectory=mine profile --runtime jsc -- printenv JSC_{jitDumpDirectory,useJITDump}
	assert_equal "$(<out)" $'mine\ntrue' "JavaScriptCore's variables"
	mock lli-14 'echo "$@"'
	profile -- bin/lli-14 -jit-kind=orc w.ll
	assert_equal "$(<out)" '-jit-kind=orc w.ll' arguments
}

test_knows_versions_and_tools_by_name() {
	local pair
	need_perf
	for pair in python3.13:python php8.2:php lli-14:llvm nodejs:node javac:java elixir:erlang; do
		mock "${pair%:*}" true
		profile -- "bin/${pair%:*}"
		assert_match "^jitdump: ${pair#*:}: set " err
	done
	mock node-gyp true
	profile -- bin/node-gyp
	assert_no_match ': set ' err
}

test_a_version_that_lacks_the_switch_still_runs() {
	need_perf
	mock node 'case $NODE_OPTIONS in *native-stack*) exit 9 ;; esac; echo "ran: $NODE_OPTIONS"'
	profile -- bin/node
	assert_match '^ran: --require "[^"]*" --perf-prof$' out
	assert_match 'bin/node does not accept --interpreted-frames-native-stack' err
}

test_none_and_wrong_usage() {
	need_perf
	mock node 'echo "${NODE_OPTIONS-unset}"'
	profile --runtime none -- bin/node
	assert_equal "$(<out)" unset NODE_OPTIONS
	assert_status 2 jitdump record --runtime cobol -- true
	assert_match "does not know 'cobol'" err
	assert_status 2 jitdump record --runtime node -p $$
	assert_match 'cannot change a running process: .*--perf-prof' err
}


test_node_keeps_its_stdout_in_a_folder_that_it_cannot_write() {
	installed node unshare
	workload w.js
	mkdir locked
	unshare -m mount -t tmpfs tmpfs locked || skip 'mount namespaces are not allowed'
	assert_status 0 unshare -m sh -c 'mount -t tmpfs -o ro tmpfs locked && cd locked &&
		jitdump record -o ../perf.data -- node -e "console.log(42)"'
	assert_equal "$(<out)" 42 'standard output'
	remove_at_exit "/tmp/perf-$(perf script -G -F pid | awk 'END { print $1 }').map"
}

test_two_nodes_with_one_pid_keep_their_names() {
	local name
	installed node unshare
	unshare -pf true || skip 'pid namespaces are not allowed'
	for name in first second; do
		echo "function $name(n) { let s = 0; while (n--) s = (s * 31 + n) % 1000003; return s }
			for (let i = 0; i < 200; i++) $name(200000)" >"$name.js"
		mkdir "$name"
	done
	profile --runtime node -- sh -c 'for n in first second; do (cd $n; unshare -pf node ../$n.js); done'
	jitdump report --guest >rows
	assert_share 15 ' first ' rows
	assert_share 15 ' second ' rows
}

test_two_closures_on_one_line_are_two_rows() {
	installed node jq
	need_node_20 'its dump has no columns'
	echo 'run(n => { while (--n % 1009 + n % 997 + n); }, n => { while (--n % 1013 + n % 991 + n); });
		function run(...pair) { for (let i = 0; i < 600; i++) pair[i & 1](200000) }' >pair.js
	profile -- node pair.js
	assert_equal "$(jitdump report --json | jq '.weight as $all |
		[.rows[] | select(.line == 1 and .self_weight > $all * 0.15)] | length')" 2 rows
}

test_node_with_its_own_profiler_runs() {
	installed node
	workload w.js
	profile -- node --cpu-prof w.js
	assert_match '"nodes"' ./*.cpuprofile
}

test_a_jvm_that_writes_a_class_archive_runs() {
	installed java javac jar
	workload W.java
	javac W.java
	jar cf w.jar W*.class
	profile -- java -XX:ArchiveClassesAtExit=w.jsa -cp w.jar W
	[[ -s w.jsa ]] || fail 'the JVM wrote no archive'
	assert_match 'only names' err
}
