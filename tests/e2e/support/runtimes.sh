# shellcheck shell=bash
# Recordings of real runtimes. Each record_* function takes options for `perf record`, copies its
# program from workloads/ into the test's folder, and leaves perf.data there.

# workload FILE: runtimes name their sources by path, and some write files beside them.
workload() {
	cp "$ROOT/tests/e2e/workloads/$1" .
}

# marked_line FILE: the number of the line that takes most of the time.
marked_line() {
	grep -n 'hot line' "$1" | cut -d: -f1
}

# record_runtime [OPTIONS] -- COMMAND: leaves the runtime's pid in $runtime_pid.
record_runtime() {
	local options=() status=0
	need_perf
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	need "$2"
	# shellcheck disable=SC2016 # expanded by the inner shell
	record --no-buildid-cache "${options[@]}" -- sh -c 'echo $$ >pid; exec "$@"' sh "${@:2}" ||
		status=$?
	runtime_pid=$(<pid)
	remove_at_exit "/tmp/perf-$runtime_pid.map"
	remove_at_exit "/tmp/jit-$runtime_pid.dump"
	return "$status"
}

# Which caller would inline the hot function varies from run to run, and no runtime here tells perf
# of inlining. So it is turned off.
record_node() {
	workload w.js
	record_runtime "$@" -- node --perf-prof --perf-prof-unwinding-info \
		--interpreted-frames-native-stack --no-turbo-inlining w.js
}

record_node_map() {
	workload w.js
	record_runtime "$@" -- node --perf-basic-prof --no-turbo-inlining w.js
}

# gen0 to gen39 run one after the other, and later ones take the addresses of earlier ones.
record_node_churn() {
	workload churn.js
	record_runtime "$@" -- node --expose-gc --perf-basic-prof --perf-prof churn.js
}

record_lli() {
	need clang
	workload w.c
	clang -O1 -g -fno-omit-frame-pointer -S -emit-llvm w.c
	JITDUMPDIR=$PWD record_runtime "$@" -- lli --jit-kind=mcjit w.ll
}

# Schedulers that spin while they wait would take samples from the program.
record_erlang() {
	need erlc
	workload w.erl
	erlc w.erl
	record_runtime "$@" -- erl +JPperf true +S 1 +sbwt none +sbwtdcpu none +sbwtdio none \
		-noshell -s w main
}

record_jsc() {
	workload w.js
	record_runtime "$@" -- jsc --useJITDump=true --maximumInliningDepth=1 w.js
}

# record_php_program FILE [OPTIONS]: 0x30 asks for a map and a dump.
record_php_program() {
	workload "$1"
	record_runtime "${@:2}" -- php -d opcache.enable_cli=1 -d opcache.file_update_protection=0 \
		-d opcache.jit_buffer_size=32M -d opcache.jit=tracing -d opcache.jit_debug=0x30 "$1"
}

record_php() {
	record_php_program w.php "$@"
}

record_php_fork() {
	record_php_program fork.php "$@"
}

record_java() {
	need javac
	workload W.java
	javac -J-XX:-UsePerfData -g W.java
	record_runtime "$@" -- java -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions \
		-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer -XX:CompileCommand=quiet \
		-XX:CompileCommand=dontinline,W::leafHot W
}

# need_node_20 REASON
need_node_20() {
	(($(timeout 60 node -p 'parseInt(process.versions.node)') >= 20)) || skip "node is older than 20, so $1"
}
