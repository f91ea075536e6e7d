# shellcheck shell=bash
# The Java agent in a real JVM. JAVA_HOME chooses another JDK.
# shellcheck source=tests/e2e/support/stacks_lib.sh
. "$ROOT/tests/e2e/support/stacks_lib.sh"
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

PATH=${JAVA_HOME:+$JAVA_HOME/bin:}$PATH
readonly agent=$BUILD/lib/libjitdump-jvmti.so source=shop/Till.java rounds=25000
readonly leaf='shop[.]Till[$]Sum[.]leaf[(]long, int[[][]][)]'
# -Xbatch waits for each compilation, so that load does not change what is compiled. Only Till's
# "outer" stays a function of its own, with "mid" and "leaf" inlined.
readonly java=(java -XX:-UsePerfData -Xbatch -XX:CompileCommand=quiet
	'-XX:CompileCommand=dontinline,shop.Till::outer' '-XX:CompileCommand=dontinline,shop.Till::run'
	'-XX:CompileCommand=inline,shop.Till*::leaf' -XX:+PreserveFramePointer)

compile_till() {
	need javac java
	[[ -e $agent ]] || skip 'the Java agent is not built'
	cp -r "$ROOT/tests/e2e/workloads/shop" .
	javac -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 "$source"
}

line_of() {
	grep -n "// $1" "$source" | cut -d: -f1
}

record_till() {
	compile_till
	record --no-buildid-cache -F 999 -g -- \
		"${java[@]}" "-agentpath:$agent=dump,dir=$PWD" shop.Till "$rounds" >/dev/null
}

assert_clean() {
	assert_status 0 jitdump check "$@"
	assert_no_match . <(grep -v ': clean$' out)
}

# list_symbols: of the one dump in the test's folder, into the file symbols.
list_symbols() {
	jitdump show jitdump-*/jit-*.dump | sed -n 's/.* load .* symbol="\(.*\)"$/\1/p' >symbols
}


# start_till ARGUMENTS: returns at the step "wait", with the JVM's pid in $jvm. The JVM goes on
# when its input closes, so it can't outlive the test.
start_till() {
	need jcmd
	mkfifo input
	"${java[@]}" -XX:+StartAttachListener "$@" <input >output &
	jvm=$!
	exec 7>input
	remove_at_exit "/tmp/perf-$jvm.map"
	await waiting output
}

finish_till() {
	exec 7>&-
	wait "$jvm"
	assert_match '^done$' output
}

# attach WORDS RESULT: without the inner quotes jcmd cuts the words at "=".
attach() {
	jcmd -J-XX:-UsePerfData "$jvm" JVMTI.agent_load "$agent" "\"$1\"" >reply
	assert_match "return code: $2\$" reply
}

# compiled_images FILE: perf takes minutes to look up lines in the JVM itself, so tests keep to these.
compiled_images() {
	perf script -i "$1" -G -F ip,sym,dso | sed -n 's/.* C[12]: shop.*[(]\(.*\)[)]$/\1/p' |
		sort -u | paste -sd ,
}

assert_hot_line_on_top() {
	jitdump report --by line >lines
	grep -E '^ *[0-9.]+% ' lines | grep -v ' Native$' | sed -n 1p >top
	assert_match "Till.java:$(line_of 'hot line') +$leaf +C[12]" top
}

test_installed_record_puts_the_hot_line_on_top() {
	need_perf
	compile_till
	make -s -C "$ROOT" "BUILD=$BUILD" install "PREFIX=$PWD/prefix"
	PATH=$PWD/prefix/bin:$PATH
	assert_status 0 jitdump record -- java -XX:-UsePerfData -Xbatch shop.Till "$rounds"
	assert_match 'prefix/.*libjitdump-jvmti.so' err
	assert_hot_line_on_top
}

# A return address is the very pc of a record, so the line of a call tells whether records are read
# as the ends of their ranges.
test_perf_script_shows_inlined_callees_inside_their_caller() {
	local callee="^;C[12]: $leaf [(]shop/Till.java:[0-9]+[)] [(]inlined[)]" mid outer run
	record_till
	mid=";C[12]: shop.Till.mid[^;]*inlined[)]@Till.java:$(line_of 'calls leaf')"
	outer=";C[12]: shop.Till.outer[^;]*@Till.java:$(line_of 'calls mid')"
	run=";C[12]: shop.Till.run[^;]*@Till.java:$(line_of 'calls outer')"
	assert_clean jitdump-*/jit-*.dump
	inject_stacks -i perf.data
	stacks perf.jit.data sym,srcline --max-stack 4 --dsos "$(compiled_images perf.jit.data)" >ours
	assert_stacks 70 '^;C[12]: ' "$callee" ours
	assert_stacks 70 "$callee" "$callee@Till.java:$(line_of 'hot line');" ours
	assert_stacks 90 "$callee" "${callee}[^;]*$mid$outer$run" ours
	stacks perf.jit.data sym >ours
	assert_stacks 90 "$callee" ';Interpreter: Interpreter.*;Stub: call_stub.*;JavaMain' ours
}

# The loop's body has no safepoint, so its ops are known only if HotSpot keeps every position.
test_positions_between_safepoints_need_no_option() {
	local body='(i2l|lmul|ladd|lrem) '
	record_till
	assert_hot_line_on_top
	jitdump report --by op | grep -E ' C[12]' >ops
	assert_at_least "$(share " $body" ops)" "$(share . ops | awk '{ print $1 / 2 }')" "$(<ops)"

	javap -J-XX:-UsePerfData -c "shop.Till\$Sum" >listing
	jitdump show jitdump-*/jit-*.dump >records
	assert_match "bytecode_offset=$(awk '$2 == "lrem" { print $1 + 0 }' listing) text=\"lrem\"" records
}

test_stock_perf_injects_the_dump() {
	record_till
	assert_status 0 perf inject --jit -i perf.data -o stock.data
	assert_no_match . err
	perf script -i stock.data -G -F ip,sym,srcline --dsos "$(compiled_images stock.data)" |
		paste - - >samples
	assert_stacks 70 . 'C[12]: shop.Till.outer[(]long, int[[][]][)]' samples
	assert_stacks 60 . "Till.java:$(line_of 'hot line')" samples
}

test_interpreter_and_stubs_have_their_tiers() {
	compile_till
	record --no-buildid-cache -F 999 -- \
		"${java[@]}" -Xint "-agentpath:$agent=dump,dir=$PWD" shop.Till 1500 >/dev/null
	inject_stacks -i perf.data
	perf script -i perf.jit.data -F ip,sym,dso | grep -E 'perf.jit.data|/tmp/perf-' >samples
	assert_stacks 90 . 'Interpreter: Interpreter ' samples
	list_symbols
	assert_match '^Stub: call_stub$' symbols
	assert_match '^Stub: .*arraycopy$' symbols
}

# Files have no record of a removal, but a dump opened later gets only the code that is still live.
# Events come in order, so the unloads have been heard once a later method is in the map.
test_unloaded_methods_are_removed() {
	local guest='C[12]: shop.Till[$]Guest/0x[0-9a-f]+.applyAsLong[(]long[)]'
	compile_till
	start_till "-agentpath:$agent=map,track" shop.Till unload wait
	await 'shop.Till.afterUnloading𝑥[(][)]' "/tmp/perf-$jvm.map"
	assert_match "$guest" "/tmp/perf-$jvm.map"
	attach "dump,dir=$PWD" 0
	finish_till
	list_symbols
	assert_match afterUnloading symbols
	# Of the 20 classes, one that is still being compiled survives the collection.
	assert_at_most "$(grep -cE "$guest" symbols)" $(($(grep -cE "$guest" "/tmp/perf-$jvm.map") / 2)) 'methods that are left'
	assert_clean jitdump-*/jit-*.dump
}

test_attach_replays_the_code_of_a_running_jvm() {
	compile_till
	start_till shop.Till 2000 wait
	attach nonsense -6
	attach "dump,dir=$PWD" 0
	attach "dump,dir=$PWD" 0
	finish_till
	assert_clean jitdump-*/jit-*.dump
	list_symbols
	assert_match '^C[12]: shop.Till.outer' symbols
	assert_equal "$(grep -c '^Interpreter: ' symbols)" 1 'records of the interpreter'
	assert_match '^Stub: call_stub$' symbols
	jitdump show jitdump-*/jit-*.dump >records
	assert_match "text=\"$leaf\"" records
}

test_loading_twice_records_once() {
	compile_till
	JITDUMP=dump,dir=$PWD assert_status 0 \
		"${java[@]}" -Xcheck:jni "-agentpath:$agent" "-agentpath:$agent=func" shop.Till 100
	assert_equal "$(cat out err)" 'done' output
	list_symbols
	assert_equal "$(grep -c '^Interpreter: ' symbols)" 1 'records of the interpreter'
	assert_match '^C[12]: shop.Till.outer' symbols
}

test_dump_is_on_unless_jitdump_says_otherwise() {
	local dump
	compile_till
	start_till "-agentpath:$agent" shop.Till wait
	dump=$(grep -om 1 '/tmp/jitted-.*dump$' "/proc/$jvm/maps")
	finish_till
	link=${dump/jitted/jitdump}
	mv "${dump%/*}" "./$(basename "${link%/*}")"
	rm "${link%/*}"
	assert_clean jitdump-*/jit-*.dump

	rm input output
	JITDUMP=off start_till "-agentpath:$agent" shop.Till wait
	assert_no_match 'jit-[0-9]+[.]dump' "/proc/$jvm/maps"
	finish_till
}

test_bad_settings_do_not_stop_the_jvm() {
	compile_till
	JITDUMP=off assert_status 0 "${java[@]}" "-agentpath:$agent=nonsense" shop.Till 100
	assert_match 'nonsense.*unknown word' err
	assert_status 0 "${java[@]}" "-agentpath:$agent=dump,dir=$PWD/absent" shop.Till 100
	assert_match 'absent.*No such file' err
	assert_match '^done$' out
}

test_agent_exports_only_its_entries() {
	[[ -e $agent ]] || skip 'the Java agent is not built'
	assert_equal "$(nm -D --defined-only "$agent" | awk '{ print $3 }' | xargs)" \
		'Agent_OnAttach Agent_OnLoad' exports
}
