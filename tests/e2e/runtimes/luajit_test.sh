# shellcheck shell=bash
# The LuaJIT module, in the real LuaJIT.

readonly demo=$ROOT/scripts/demo.lua workloads=$ROOT/tests/e2e/workloads

use_module() {
	need luajit
	export LUA_PATH="$BUILD/share/lua/5.1/?.lua;;" JITDUMP=dump,dir=$PWD
}

show_dump() {
	assert_status 0 jitdump check jitdump-*/jit-*.dump
	assert_match ': clean$' out
	jitdump show jitdump-*/jit-*.dump >shown
}

# profile PROGRAM [OPTIONS OF PERF]: leaves the program's output in printed, and the rows in lines.
profile() {
	record "${@:2}" -- luajit -l jitdump "$1" >printed
	jitdump inject 2>summary
	jitdump report --by line --top 0 | grep -E '^ *[0-9.]+%' >lines
}

test_hot_line_is_on_top_inside_its_caller() {
	local line
	need_x86_64
	use_module
	line=$(grep -n -- '-- hot line' "$demo" | cut -d: -f1)
	profile "$demo" -g
	head -n 1 lines >top
	assert_share 60 " demo\\.lua:$line +leaf +Root" top
	jitdump export --format folded -o folded
	assert_match 'mid #1[^;]*;[^;]*leaf' folded
	show_dump
	assert_match 'symbol="Root: mid #1 \(.*demo\.lua:9\)"' shown
	assert_match 'symbol="Side: mid #2 \(.*demo\.lua:12\)"' shown
}

test_stacks_lead_from_traces_that_spill_to_main() {
	local tier
	need_x86_64
	use_module
	profile "$workloads/spill.lua" -F 999 --call-graph dwarf
	show_dump
	assert_at_least "$(grep -o 'rule="def_cfa.*' shown | sort -u | wc -l)" 3 'sizes of frame'
	perf script -i perf.jit.data -F ip,sym | awk -v RS= '{ gsub(/\n/, ";"); print }' >stacks
	for tier in Root Side; do
		grep -E "^[^;]*$tier: " stacks >"$tier"
		assert_at_least "$(grep -c 'lua_pcall.*lua_cpcall' "$tier")" \
			"$(($(wc -l <"$tier") * 98 / 100))" "whole stacks from $tier traces"
	done
}

test_a_reused_address_has_its_new_name() {
	use_module
	profile "$workloads/flush.lua"
	grep -E ' round[0-9]+\.lua:' lines | head -n 1 >top
	assert_match " $(cat printed)\\.lua:" top
	show_dump
}

test_a_flush_removes_traces() {
	use_module
	JITDUMP=track luajit -l jitdump - <<-'END'
		loadstring("for i = 1, 1000 do end", "@flushed.lua")()
		jit.flush()
		loadstring("for i = 1, 1000 do end", "@live.lua")()
		require("ffi").cdef("int jitdump_configure(const char *spec);")
		require("ffi").load("libjitdump.so.1").jitdump_configure("dump,dir=.")
	END
	show_dump
	assert_equal "$(grep -o 'symbol=.*' shown)" 'symbol="Root: main chunk #1 (live.lua:1)"' replayed
}

test_older_traces_are_recorded_and_the_module_is_not_traced() {
	use_module
	luajit -jv=log - <<-'END'
		for i = 1, 1000 do if i % 3 == 0 then x = i end end
		assert(require("jitdump").active)
	END
	show_dump
	assert_match 'symbol="Root: trace #1"' shown
	assert_match 'symbol="Side: trace #2"' shown
	assert_match 'TRACE +1 stdin:1' log
	assert_no_match jitdump log
}

test_jit_dump_sees_the_same_traces_whichever_starts_first() {
	local order
	use_module
	for order in '-ljitdump -jdump=tb,log' '-jdump=tb,log -ljitdump'; do
		rm -rf jitdump-* log
		# shellcheck disable=SC2086 # two options
		luajit $order "$demo" 200
		show_dump
		assert_match MODVN log
		assert_match 'Root: mid' shown
		assert_equal "$(grep -c symbol= shown)" "$(grep -c 'TRACE .* stop' log)" "traces with $order"
	done
}

test_detaching_jit_v_leaves_the_module_on() {
	use_module
	luajit -l jitdump -e 'v = require("jit.v") v.on("log") v.off()' "$demo" 200
	assert_no_match TRACE log
	show_dump
	assert_match 'Root: mid' shown
}

test_unset_means_on_and_off_means_off() {
	local dump
	use_module
	JITDUMP=off luajit -e 'assert(require("jitdump").active == false)'
	dump=$(env -u JITDUMP luajit -l jitdump -e 'for i = 1, 1000 do end
		print(io.open("/proc/self/maps"):read("*a"):match("/tmp/jitted%-%S+%.dump"))')
	[[ $dump == /tmp/jitted-*/jit-*.dump ]] || fail "no dump is mapped: $dump"
	link=${dump/jitted/jitdump}
	mv "${dump%/*}" "./$(basename "${link%/*}")"
	rm "${link%/*}"
	show_dump
	assert_match 'Root: main chunk' shown
}

test_the_program_runs_on_when_the_library_is_broken() {
	need luajit
	cp "$ROOT/scripts/jitdump.lua" .
	echo junk >libjitdump.so.1
	LD_LIBRARY_PATH=$PWD assert_status 0 luajit -l jitdump "$demo" 200
	assert_equal "$(cat out)" "$(luajit "$demo" 200)" output
	assert_match '^jitdump\.lua: traces get no names: .*libjitdump\.so\.1' err
}

test_installed_module_is_where_luajit_looks_and_finds_its_library() {
	need luajit
	make -s -C "$ROOT" "BUILD=$BUILD" install-lua "DESTDIR=$PWD/stage"
	env -u LUA_PATH luajit -e 'print((package.path:gsub("%?", "jitdump"):gsub(";", "\n")))' >searched
	assert_match "^$(find stage -type f -printf '/%P')\$" searched

	make -s -C "$ROOT" "BUILD=$BUILD" install "PREFIX=$PWD/prefix" "LIBDIR=$PWD/elsewhere"
	LUA_PATH="$PWD/prefix/share/lua/5.1/?.lua;;" JITDUMP=dump,dir=$PWD luajit -l jitdump "$demo" 200
	show_dump
	assert_match 'Root: mid' shown
}

test_an_aborted_trace_is_an_event_with_its_reason() {
	use_module
	need jq
	echo 'local function make(n)
		for i = 1, n do
			local f = function() return i end
		end
	end
	make(3e6)' >closures.lua
	record -- luajit -l jitdump closures.lua
	jitdump report --by event --json | jq -r '.rows[] | "\(.kind) \(.file):\(.line) \(.reason)"' >events
	assert_match '^abort .*closures.lua:3 NYI: bytecode FNEW$' events
}

# count_lines_and_traces [LUA]: of a program that does little but compile, and gives up on one trace at its end.
count_lines_and_traces() {
	rm -rf jitdump-*
	assert_status 0 luajit -l jitdump -e "${1:-}" - <<-'END'
		local body = ("s = s * 3 % 7 + i\n if s == -1 then s = 0 end\n"):rep(40)
		for n = 1, 900 do loadstring("local s = 0 for i = 1, 99 do\n" .. body .. "end", "@" .. n .. ".lua")() end
		loadstring("for i = 1, 999 do\n local f = function() return i end\n end", "@last.lua")()
	END
	mv err said
	show_dump
	assert_match 'FNEW".* file="last\.lua" line=2$' shown
	traces=$(grep -c 'symbol="Root' shown)
	with_lines=$(grep -cE ' debug .* count=[1-9][0-9]' shown)
}

test_a_program_that_compiles_all_the_time_gets_lines_for_only_some_traces() {
	local traces with_lines
	need_x86_64
	use_module
	count_lines_and_traces
	assert_at_least "$traces" 900 traces
	assert_at_least "$with_lines" 1 'traces with lines'
	assert_at_most "$with_lines" 800 'traces with lines'
	assert_equal "$(grep -c 'some traces get no lines' said)" 1 messages

	count_lines_and_traces 'require("jitdump").time_for_lines = 1'
	assert_at_least "$with_lines" 900 'traces with lines'
	assert_equal "$(cat said)" '' messages
}
