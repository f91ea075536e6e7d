# shellcheck shell=bash
# `jitdump record` on conda-forge's runtimes.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

PATH=$BUILD/deps/runtimes/bin:$PATH

# profile RUNTIME ARGUMENTS: leaves out and err.
profile() {
	local pid
	need_perf
	need "$BUILD/deps/runtimes/bin/$1"
	assert_status 0 timeout 120 jitdump record -e cpu-clock:u -- "$@"
	for pid in $(perf script -i perf.data -G -F pid | sort -u); do
		remove_at_exit "/tmp/perf-$pid.map"
		remove_at_exit "/tmp/jit-$pid.dump"
	done
}

test_ruby_starts_with_its_other_jit() {
	profile ruby --zjit -e 'puts 42'
	assert_equal "$(<out)" 42
}

test_bun_starts() {
	profile bun -e 'console.log(42)'
	assert_equal "$(<out)" 42
}

test_python_is_told_that_its_jit_goes_off() {
	profile python -c 'print(42)'
	assert_match "CPython's own JIT off" err
}

test_record_attaches_to_dotnet_and_lets_go() {
	local dotnet=$BUILD/deps/runtimes/lib/dotnet framework library references=() pid
	need_perf
	need "$dotnet/dotnet"
	export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
	framework=$(echo "$dotnet"/shared/Microsoft.NETCore.App/*)
	for library in System.Private.CoreLib System.Runtime System.Console; do
		references+=("-r:$framework/$library.dll")
	done
	echo 'class Till {
		static long Hot(long s) { for (int i = 0; i < 100000; i++) s = (s * 31 + i) % 1000003; return s; }
		static void Main() { System.Console.WriteLine(System.Environment.ProcessId); for (long s = 0; s >= 0;) s = Hot(s); }
	}' >till.cs
	timeout 100 "$dotnet/dotnet" "$dotnet"/sdk/*/Roslyn/bincore/csc.dll -nologo "${references[@]}" till.cs
	mv till.exe till.dll
	echo "{ \"runtimeOptions\": { \"framework\": { \"name\": \"Microsoft.NETCore.App\", \"version\": \"${framework##*/}\" } } }" \
		>till.runtimeconfig.json
	timeout 100 "$dotnet/dotnet" till.dll >output &
	await '^[0-9]+$' output
	pid=$(<output)
	# shellcheck disable=SC2064 # the pid is known now
	trap "kill $pid; rm -f /tmp/jit-$pid.dump" EXIT
	assert_status 0 timeout 100 jitdump record -p "$pid" -- sleep 1
	assert_match 'dotnet: turned the dump .* off again' err
	assert_match 'Till::Hot' <(report_rows .function | sed -n 1p)
	assert_no_match 'jit-[0-9]+[.]dump' <(ls -l "/proc/$pid/fd")
}
