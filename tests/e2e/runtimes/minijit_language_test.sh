# shellcheck shell=bash
# minijit as a language and a JIT, without perf.

need_minijit() {
	[[ $(uname -m) == x86_64 ]] || skip "minijit generates x86-64 code only"
}

# assert_prints VALUES [INTERPRETED_MODES]: the program on stdin prints them, whichever tiers run it.
assert_prints() {
	local mode
	cat >program.mj
	for mode in --stats --tier=baseline --tier=optimized ${2---tier=interpreter --interpret=2}; do
		assert_status 0 minijit "$mode" program.mj
		assert_equal "$(paste -sd ' ' out)" "$1" "output with $mode"
	done
}

# assert_error SOURCE MESSAGE
assert_error() {
	local tier
	printf '%b' "$1" >bad.mj
	for tier in interpreter baseline optimized; do
		assert_status 1 minijit --tier=$tier bad.mj
		assert_equal "$(cat err)" "minijit: $(pwd -P)/bad.mj:$2" "error in the $tier tier"
	done
}

statistic() {
	sed -n "s/^$1: //p" err
}

test_arithmetic() {
	need_minijit
	assert_prints "7 9 3 -3 -1 1 15000000000 -9223372036854775808 -9223372036854775808 0" <<-'EOF'
		fn start() {
			print 1 + 2 * 3; print (1 + 2) * 3; print 10 - 4 - 3 # a comment
			print -7 / 2; print -7 % 2; print 7 % -2
			print 3 * 5000000000
			smallest = 9223372036854775807 + 1
			print smallest; print smallest / -1; print smallest % -1
		}
	EOF
}

test_comparisons() {
	need_minijit
	assert_prints "11100 100101 10011" <<-'EOF'
		fn compare(a, b) {
			digits = (a == b) * 100000 + (a != b) * 10000 + (a < b) * 1000
			return digits + (a <= b) * 100 + (a > b) * 10 + (a >= b)
		}
		fn start() { print compare(-1, 1); print compare(2, 2); print compare(5000000000, 1) }
	EOF
}

test_control_flow() {
	need_minijit
	assert_prints "-1 0 1 7 0 0 1" <<-'EOF'
		fn start() {
			n = -1
			while n < 2 { print sign(n * 9); n = n + 1 }
			while n >= 1 { print maybe(n - 1); n = n - 1 }
			print nothing()
			print is_even(5000)
		}
		fn sign(n) { if n < 0 { return -1 } else if n == 0 { return 0 } else { return 1 } }
		fn maybe(set) { if set { value = 7 } return value }
		fn nothing() {}
		fn is_even(n) { if n == 0 { return 1 } return is_odd(n - 1) }
		fn is_odd(n) { if n == 0 { return 0 } return is_even(n - 1) }
	EOF
}

test_arguments_survive_inlining_and_tier_up() {
	need_minijit
	assert_prints "$((3000 * (12345 + 54321 + 1)))" <<-'EOF'
		fn shift(a, b) { a = a * 10; return a + b }
		fn digits(a, b, c, d, e) { return shift(shift(shift(shift(a, b), c), d), e) }
		fn both(a, b, c, d, e) { return digits(a, b, c, d, e) + digits(e, d, c, b, a) + a }
		fn start() {
			sum = 0; n = 3000
			while n { sum = sum + both(1, 2, 3, 4, 5); n = n - 1 }
			print sum
		}
	EOF
}

# They are too long for the interpreter alone.
test_examples() {
	need_minijit
	assert_prints "461353" '' <"$ROOT/tools/minijit/examples/hot.mj"
	assert_prints "63245986" '' <"$ROOT/tools/minijit/examples/fib.mj"
	assert_prints "1003019571 21382 -4197" --interpret=2 <"$ROOT/tools/minijit/examples/phases.mj"
}

test_source_errors() {
	need_minijit
	assert_error 'fn start() {\n  print x\n}' "2:9: unknown variable 'x'"
	assert_error 'fn start() { f() }' "1:14: unknown function 'f'"
	assert_error 'fn f(a) {}\nfn start() { f() }' \
		"2:14: wrong number of arguments: 'f' takes 1, not 0"
	assert_error 'fn f() {}\nfn f() {}' "2:4: 'f' is already defined on line 1"
	assert_error 'fn f(a, a) {}' "1:9: parameter 'a' is repeated"
	assert_error 'fn f(a, b, c, d, e, g) {}' "1:21: more than 5 parameters"
	assert_error 'fn start(a) {}' "1:4: 'start' takes no parameters"
	assert_error 'fn start() { print 1 + }' "1:24: expected an expression, found '}'"
	assert_error 'fn start() {' "1:13: expected a statement or '}', found the end of the file"
	assert_error 'fn start() { print 9223372036854775808 }' \
		"1:20: the number does not fit in 64 bits"
	assert_error 'fn \0' "1:4: unexpected byte 0x00"
	assert_error "fn start() { print $(printf '(%.0s' {1..300})" "1:219: nested more than 200 deep"
	assert_error '' "1:1: the program has no 'fn start()'"
}

test_run_time_errors() {
	need_minijit
	assert_error 'fn f(n) {\n  return 1 / n\n}\nfn start() { print 5; f(0) }' "2:12: division by zero"
	assert_equal "$(cat out)" 5 "output before the error"
	assert_error 'fn start() { print 1 % 0 }' "1:22: division by zero"
	assert_error 'fn start() { start() }' "1:4: stack overflow"
}

test_command_line() {
	local count
	need_minijit
	assert_status 0 minijit --help
	assert_match '^Usage: minijit' out
	assert_status 2 minijit
	assert_match 'no program given' err
	assert_status 2 minijit --tier=fast program.mj
	assert_match 'unknown option --tier=fast' err
	for count in '' -1 2x 99999999999999999999; do
		assert_status 2 minijit "--interpret=$count" program.mj
		assert_match "expected a number of calls in --interpret=$count;" err
	done
	assert_status 1 minijit missing.mj
	assert_match 'missing.mj: No such file' err
}

test_tier_option_uses_one_tier() {
	need_minijit
	echo 'fn f(n) { if n { f(n - 1) } } fn start() { f(5000) }' >program.mj
	assert_status 0 minijit --stats --tier=baseline program.mj
	assert_equal "$(statistic 'baseline compilations') $(statistic 'optimized compilations')" "2 0"
	assert_status 0 minijit --stats --tier=optimized program.mj
	assert_equal "$(statistic 'baseline compilations') $(statistic 'optimized compilations')" "0 2"
	assert_status 0 minijit --stats --tier=interpreter --interpret=1 program.mj
	assert_equal "$(statistic 'baseline compilations') $(statistic 'optimized compilations')" "0 0"
}

test_interpret_option_counts_calls() {
	need_minijit
	echo 'fn f() {} fn start() { f(); f(); f() }' >program.mj
	assert_status 0 minijit --stats --interpret=3 program.mj
	assert_equal "$(statistic 'baseline compilations')" 0
	assert_status 0 minijit --stats --interpret=2 program.mj
	assert_equal "$(statistic 'baseline compilations')" 1
	assert_status 0 minijit --stats --interpret=0 program.mj
	assert_equal "$(statistic 'baseline compilations')" 2
}

test_addresses_are_reused() {
	need_minijit
	assert_status 0 minijit --stats --no-slack "$ROOT/tools/minijit/examples/phases.mj"
	assert_equal "$(statistic frees)" 3 frees
	assert_at_least "$(statistic 'reused addresses')" 3 "reused addresses"
}

test_code_on_the_stack_is_freed_only_later() {
	need_minijit
	local sum='fn sum(n) { if n { return n + sum(n - 1) } } fn other() {}'

	echo "$sum fn start() { print sum(3000) }" >program.mj
	assert_status 0 minijit --stats program.mj
	assert_equal "$(cat out) $(statistic 'optimized compilations') $(statistic frees)" "4501500 1 0"

	echo "$sum fn start() { print sum(3000); other() }" >program.mj
	assert_status 0 minijit --stats program.mj
	assert_equal "$(cat out) $(statistic frees)" "4501500 1"
}
