# shellcheck shell=bash
# conda-forge's Numba and Julia, whose code `jitdump record` finds through GDB's JIT interface.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

readonly compilers=$BUILD/deps/compilers/bin

profile_kernel() {
	local pid
	need_perf
	need "$compilers/python"
	workload kernel.py
	assert_status 0 timeout 200 jitdump record -- "$compilers/python" kernel.py
	pid=$(report_rows .pid --by process | sed -n 1p)
	remove_at_exit "/tmp/jit-$pid.dump"
	remove_at_exit "/tmp/perf-$pid.map"
	assert_match 'unnamed +0[.]0%' err
	assert_whole_stacks 95 err
}

test_numba_has_names_and_whole_stacks() {
	profile_kernel
	assert_equal "$(report_rows .function | sed -n 1p)" __main__.kernel 'the hottest function'
	assert_equal "$(report_rows .function --guest --callers kernel | sed -n 3p)" '<module>' 'its caller in Python'
}

test_numba_has_lines_with_debug_information() {
	NUMBA_DEBUGINFO=1 profile_kernel
	# Samples land late, so the processor decides how the loop's two lines share its time.
	jitdump report --by line >lines
	assert_share 15 " kernel.py:$(marked_line kernel.py) " lines
	assert_share 40 " kernel.py:($(marked_line kernel.py)|$(($(marked_line kernel.py) - 1))) " lines
}

test_julia_has_inline_frames() {
	need_perf
	need "$compilers/julia"
	echo '@inline leaf(s, i) = (s * 31 + i) % 1000003
		@noinline mid(s) = (for i in 1:20000; s = leaf(s, i); end; s)
		outer(n) = (s = 0; for _ in 1:n; s = mid(s); end; s)
		outer(15000)' >hot.jl
	assert_status 0 timeout 200 jitdump record -- "$compilers/julia" hot.jl
	assert_at_least "$(total_percent leaf)" 20 'time in leaf'
	assert_match 'hot.jl$' <(report_rows 'select(.function == "leaf").file')
	assert_match '^julia_mid' <(report_rows 'select(.depth == 1).function' --callers leaf)
}
