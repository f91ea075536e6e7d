# shellcheck shell=bash
# The manual's crash handler, in a program that crashes.

test_prints_a_mixed_backtrace() {
	local first second
	need_x86_64
	need addr2line
	ulimit -c 0
	assert_status 139 crasher
	while read -r first second; do
		if [[ $first == */crasher ]]; then
			addr2line -f -e "$first" "$second" | sed -n 1p
		elif [[ $first != /* ]]; then
			echo "$first${second:+ $second}"
		fi
	done <err >frames
	diff - frames <<-END
		crashed:
		store
		Optimized: poke at lib.toy:3 (inlined)
		Optimized: update at main.toy:12
		Interpreter: script at main.toy:20
		interpret
		main
		_start
	END
}
