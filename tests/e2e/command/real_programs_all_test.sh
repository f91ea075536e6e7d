# shellcheck shell=bash
# What holds in every run of a real program. `make bench BENCH=programs` has the shares.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

readonly newer=$BUILD/deps/runtimes/bin typescript=$BUILD/deps/lib/node_modules/typescript/lib

# profile ARGUMENTS: of `jitdump record`. Leaves its messages in recorded.
profile() {
	local pid
	need_perf
	need jq
	assert_status 0 timeout 200 jitdump record "$@"
	mv err recorded
	for pid in $(jitdump report --by process --json 2>/dev/null | jq '.rows[].pid'); do
		remove_at_exit "/tmp/perf-$pid.map"
		remove_at_exit "/tmp/jit-$pid.dump"
	done
}

hottest_guest() {
	jitdump report --guest --json | jq -r '[.rows[] | select(.function | startswith("[") | not)][0].function'
}

test_the_typescript_compiler() {
	local run
	need node
	for run in old perf; do
		profile -o "$run.data" -- node "$typescript/tsc.js" --noEmit --target esnext --lib esnext,dom \
			--skipLibCheck false "$typescript/typescript.d.ts"
	done
	assert_whole_stacks 95 recorded
	assert_self 5 '[compiler]' --guest
	assert_self 0.5 '[gc]' --guest
	assert_at_most "$(self_percent '[runtime]' --guest)" 15 'time with no guest caller'
	jitdump report --guest --callers checkSourceFileWorker >callers
	assert_match '%  checkSourceFile ' callers
	assert_status 0 jitdump diff --fail-above 25 --guest --focus '^executeCommandLine$' old.data perf.data
}

test_python_by_its_shebang() {
	need "$newer/python"
	{ echo '#!/usr/bin/env python3' && cat "$ROOT/tests/e2e/workloads/stdlib.py"; } >program
	chmod +x program
	PATH=$newer:$PATH profile -- ./program
	assert_whole_stacks 98 recorded
	assert_equal "$(hottest_guest)" SequenceMatcher.find_longest_match
	assert_equal "$(jitdump report --guest --json --callers find_longest_match | jq -r '.rows[1].function')" \
		SequenceMatcher.get_matching_blocks
}

test_a_python_pool_counts_only_while_it_has_work() {
	need "$newer/python"
	echo 'import time, concurrent.futures as futures
def task(): time.sleep(0.2)
with futures.ThreadPoolExecutor(8) as pool:
    list(pool.map(time.sleep, [0.01] * 8))
    pool.submit(task)
    time.sleep(1)' >pool.py
	profile --wall -- "$newer/python" pool.py
	jitdump report --json --guest >rows
	assert_at_least "$(jq '.rows[] | select(.function == "task").total_weight / 1e9' rows)" 0.19 'the wait of the task'
	assert_at_most "$(jq '.rows[] | select(.function == "_worker").total_weight / 1e9' rows)" 1 "the pool's time"
}

test_ruby_has_whole_stacks() {
	need "$newer/ruby"
	echo 'def hot(n); s = 0; i = 0; while i < n; s = (s * 31 + i) % 1000003; i += 1; end; s; end
		3000.times { hot(20000) }' >hot.rb
	profile -- "$newer/ruby" hot.rb
	assert_whole_stacks 90 recorded
	assert_equal "$(hottest_guest)" hot
}

test_deno_and_bun() {
	local runtime
	workload w.js
	for runtime in deno bun; do
		need "$newer/$runtime"
		DENO_NO_UPDATE_CHECK=1 DO_NOT_TRACK=1 profile -- "$newer/$runtime" run w.js
		assert_match '^(leafHot|mid|outer)' <(hottest_guest)
		assert_equal "$(find . -maxdepth 1 -name 'jit-*' -o -name '*v8.log')" '' "files that $runtime left"
	done
}

test_maven() {
	need mvn
	profile -- mvn --offline --version
	assert_match '^jitdump: java: set JAVA_TOOL_OPTIONS' recorded
	assert_match '"function": ?"(java|org\.apache)\.' <(jitdump report --json)
}

test_gradle_though_its_daemon_is_running() {
	need gradle
	export GRADLE_USER_HOME=$PWD/home
	mkdir -p src/main/java
	cp "$ROOT/tests/e2e/workloads/W.java" src/main/java
	printf '%s\n' "apply plugin: 'application'" "mainClassName = 'W'" >build.gradle
	assert_status 0 timeout 100 gradle --offline --daemon -Dorg.gradle.daemon.idletimeout=60000 classes
	profile -- gradle --offline run
	assert_status 0 timeout 60 gradle --stop
	assert_match '^1 Daemon stopped' out
	assert_match '"function": ?"W\.leafHot' <(jitdump report --json)
}

# advised_options: the options that the last recording's advice gave, a line each.
advised_options() {
	sed -n 's/.*to name its JIT code, start it with //p' recorded | xargs printf '%s\n'
}

test_the_advice_for_mono_names_its_code() {
	local options
	need mono mcs
	workload W.cs
	assert_status 0 timeout 60 mcs W.cs
	profile -- mono W.exe
	mapfile -t options < <(advised_options)
	profile -- mono "${options[@]}" W.exe
	assert_match '^W:LeafHot' <(hottest_guest)
}

test_the_advice_for_chromium_names_its_code() {
	local options browser=(chromium --headless --user-data-dir="$PWD/home" '--host-resolver-rules=MAP * ~NOTFOUND')
	need chromium
	workload w.js
	echo '<script src="w.js"></script>' >page.html
	profile -- chromium --version
	mapfile -t options < <(advised_options)
	profile -- "${browser[@]}" "${options[@]}" --dump-dom "file://$PWD/page.html"
	assert_match '^(leafHot|mid|outer)' <(hottest_guest)
}
