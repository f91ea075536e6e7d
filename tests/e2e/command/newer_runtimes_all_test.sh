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
