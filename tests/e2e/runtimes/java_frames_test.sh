# shellcheck shell=bash
# Whole Java stacks, with every frame named. JAVA_HOME chooses another JDK.
# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

PATH=${JAVA_HOME:+$JAVA_HOME/bin:}$PATH

compile() {
	need_perf
	need_x86_64
	need javac java
	workload "$1"
	timeout 100 javac -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 "$1"
}

# profile_java ARGUMENTS: leaves the guest's stacks in the file stacks.
profile_java() {
	assert_status 0 timeout 100 jitdump record -- java -XX:-UsePerfData "$@"
	mv err recorded
	jitdump export --guest --format folded >stacks
}

samples_with() {
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }' stacks
}

# assert_mostly PERCENT WHOLE PART: of the samples in stacks that match WHOLE, so many match PART.
assert_mostly() {
	assert_at_least "$(samples_with "$2")" 10 "samples with $2"
	assert_at_least "$((100 * $(samples_with "$3") / $(samples_with "$2")))" "$1" "$(sort -k 1 stacks | cut -c -400 | head -n 40)"$'\n'"percent with $3"
}

test_interpreted_callers_have_names_and_lines() {
	compile Shop.java
	profile_java Shop 1500
	assert_whole_stacks 90 recorded
	assert_mostly 99 'Shop.request' '^Shop.main[^;]*Interpreter.;Shop.request'
	assert_at_most "$(total_percent '[interpreted code]' --guest)" 1 'time under an unnamed frame'
	assert_equal "$(report_rows 'select(.function == "Shop.requestB(List)").line' --by line -i perf.jit.data)" 25 'the line of a call'
	assert_match ' C1\b.*' <(jitdump report --by tier)
	assert_match ' C2\b.*' <(jitdump report --by tier)
	perf script -i perf.jit.data -F ip,sym --max-stack 500 >frames
	assert_match 'Interpreter: Shop.requestB\(List\)' frames
}

test_a_hot_loop_is_replaced_on_the_stack() {
	compile Changes.java
	profile_java Changes copy
	assert_match '^osr Changes.copyOften' <(report_rows '"\(.kind) \(.function)"' --by event)
}

test_an_intrinsic_stub_has_its_true_caller() {
	compile Changes.java
	profile_java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Changes::copy Changes copy
	jitdump export --format folded >stacks
	assert_mostly 95 'arraycopy[^;]*Stub. [0-9]+$' 'Changes.copyOften[^;]*;Changes.copy[(][^;]*;[^;]*arraycopy[^;]*Stub. [0-9]+$'
}

# Each class is unloaded before the next is made, which then gets its memory.
test_an_unloaded_method_leaves_its_name_to_no_other() {
	compile Changes.java
	profile_java -Xint -XX:+UseSerialGC Changes unload
	assert_mostly 100 'visitEven.*[.]work' 'visitEven.*[.]workEven'
	assert_mostly 100 'visitOdd.*[.]work' 'visitOdd.*[.]workOdd_'
	assert_equal "$(report_rows .line --by line --guest | sed -n 1p)" "$(marked_line Changes.java)" 'the hot line'
}

test_a_redefined_method_keeps_its_name() {
	compile Changes.java
	printf 'Premain-Class: Changes\nCan-Redefine-Classes: true\n' >manifest
	timeout 100 jar -J-XX:-UsePerfData cfm agent.jar manifest Changes*.class
	profile_java -Xint -javaagent:agent.jar Changes redefine
	assert_mostly 90 beforeRedefinition 'beforeRedefinition[^;]*;Changes.Guest.workAAAA'
	assert_mostly 90 afterRedefinition 'afterRedefinition[^;]*;Changes.Guest.workAAAA'
}

# A copy of the JVM whose table of its own fields lacks one that we need.
test_an_unexpected_layout_gives_plain_frames_and_a_word() {
	local home
	compile Changes.java
	home=$(dirname "$(dirname "$(realpath "$(command -v java)")")")
	cp -rs "$home" jdk
	cp --remove-destination "$home/bin/java" jdk/bin/java
	cp --remove-destination "$home/lib/libjli.so" jdk/lib/
	rm jdk/lib/server/libjvm.so
	perl -0777 -pe 's/_constMethod\0/_constMethoX\0/g' "$home/lib/server/libjvm.so" >jdk/lib/server/libjvm.so
	LD_LIBRARY_PATH=$home/.. PATH=$PWD/jdk/bin:$PATH profile_java -Xshare:off Changes copy
	assert_match 'layout is not as expected \(_constMethod\)' recorded
	assert_match '^\[interpreted code\].*;Changes.copyOften[^;]*\[Compiled\]' stacks
	assert_no_match 'Changes[^;]*\[Interpreter\]' stacks
}

test_record_attaches_to_a_plain_jvm_and_lets_go() {
	local jvm size
	compile Shop.java
	timeout 100 sh -c 'echo $$ >pid; exec java -XX:-UsePerfData -Xlog:gc Shop 90000' >output 2>&1 &
	await 'GC\(5\)' output
	jvm=$(<pid)
	# shellcheck disable=SC2064 # the pid is known now
	trap "kill $jvm" EXIT
	assert_status 0 timeout 100 jitdump record -p "$jvm" -- sleep 1.5
	assert_match 'turned the dump .* on; code that was compiled before .* coarser' err
	assert_match 'turned the dump .* off again' err
	assert_whole_stacks 90 err
	jitdump export --guest --format folded >stacks
	assert_mostly 90 '\[C[12]\] [0-9]+$' '^Shop.main.*\[C[12]\] [0-9]+$'
	assert_no_match 'jit-[0-9]+[.]dump' <(ls -l "/proc/$jvm/fd")

	assert_status 0 timeout 100 jitdump record -p "$jvm" -- sleep 1
	assert_at_least "$(total_percent 'Shop.main(String[])')" 20 'main, at a second attach'
	size=$(grep -vc '\[gc' output || true)
	assert_at_most "$(grep -v '\[gc' output | grep -vc '^WARNING: ' || true)" 0 "lines of $size that the JVM printed"
}

test_a_jvm_that_refuses_is_left_alone() {
	local jvm
	compile Shop.java
	timeout 100 sh -c 'echo $$ >pid; exec java -XX:-UsePerfData -XX:+DisableAttachMechanism -Xlog:gc Shop 90000' >output 2>&1 &
	await 'GC\(0\)' output
	jvm=$(<pid)
	# shellcheck disable=SC2064 # the pid is known now
	trap "kill $jvm" EXIT
	assert_status 0 timeout 100 jitdump record -p "$jvm" -- sleep 0.3
	assert_match 'DisableAttachMechanism. Restart it under' err
	assert_no_match 'thread dump' output
}
