# shellcheck shell=bash
# `jitdump show` on the files of our emitter, of node, and on damaged ones.

# dump_of COMMAND...: leaves a dump of it as the file dump, a name that does not tell its kind.
dump_of() {
	need_x86_64
	JITDUMP=dump,dir=$PWD "$@" >/dev/null
	local dumps=(jitdump-*/jit-*.dump)
	mv "${dumps[0]}" dump
}

dump_of_minijit() {
	sed 's/15000/1/' "$ROOT/tools/minijit/examples/hot.mj" >hot.mj
	dump_of minijit hot.mj
}

# query FILE EXPRESSION: of `records`, as a real JSON parser reads them.
query() {
	need node
	jitdump show --json --code "$1" >shown.json
	node -p "const { records } = require('./shown.json'); String($2)"
}

# offset_of REGEX: of the first such item in the file out.
offset_of() {
	awk -v pattern="$1" '$0 ~ pattern { print $1; exit }' out
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_every_table_is_decoded() {
	dump_of_minijit
	assert_status 0 jitdump show dump
	assert_match '^ +0  header size=40 .*version=1 elf_machine=62 ' out
	assert_match ' load .* symbol="Optimized: mid [(].*hot.mj:13' out
	assert_match ' function .*name="mid" tier="Optimized" .*line=13' out
	assert_match 'frame=1 name="leaf_hot" .*parent=0 call_line=14' out
	assert_match 'code_offset=[0-9]+ line=7 column=[0-9]+ frame=1' out
	assert_match 'code_offset=[0-9]+ bytecode_offset=[0-9]+ text=' out
	assert_match 'rule="def_cfa" a=7 b=8 initial=true' out
	assert_match '^ +address=0x[0-9a-f]+ line=7 column=[0-9]+ file=".*hot.mj"' out
	assert_no_match 'oddity|damaged|unknown' out
	assert_equal "$(query dump 'records.reduce((end, r) => r.offset == end ? end + r.size : NaN, 0)')" \
		"$(stat -c %s dump)" "where the records end"
}

test_awkward_names_moves_and_removals() {
	dump_of awkward_names
	assert_status 0 jitdump show --code dump
	assert_match 'g\\x0ah\\x1b\[31mi\\xffj"' out
	assert_match ' load .* code="48ffcf75fbc3"' out
	assert_match ' move .* from=0x[0-9a-f]+000 to=0x[0-9a-f]+040 code_size=6' out
	assert_match ' removal .*code_size=6' out
	assert_no_match '[[:cntrl:]]' out
	assert_equal "$(query dump 'records[1].block[0].name_bytes.slice(-6)')" 69ff6a "the name's end"
}

test_damage_is_told_where_it_is() {
	local ops rules last
	dump_of_minijit
	assert_status 0 jitdump show dump
	ops=$(offset_of '[0-9] +ops ')
	rules=$(offset_of '[0-9] +frame_rules ')
	last=$(awk '$2 == "load" { last = $1 } END { print last }' out)
	overwrite dump 4 '\x02'
	overwrite dump "$ops" '\x63'
	overwrite dump $((rules + 1)) '\xff\x7f'
	truncate -s -3 dump
	assert_status 0 jitdump show dump
	assert_match '^ +4  oddity what=.*version' out
	assert_match "^ +$ops +unknown_section size=[0-9]+ tag=99 bytes=" out
	assert_match "^ +$rules +oddity what=.*past the record's end" out
	assert_match "^ +$last  oddity what=\"cut " out
	assert_equal "$(query dump 'records[0].type + records.at(-1).offset')" "header$last"
}

test_a_map_is_known_by_its_content() {
	printf '1000 10 first\nnonsense\n0x2000 0x20 a\033[1m"\377\n' >map.dump
	assert_status 0 jitdump show map.dump
	assert_match '^ +0  entry address=0x1000 code_size=16 symbol="first"$' out
	assert_match '^ +14  oddity .*text="nonsense"$' out
	assert_match '^ +23  entry address=0x2000 code_size=32 symbol="a\\x1b\[1m\\"\\xff"$' out
	assert_equal "$(query map.dump 'records.map(r => r.type)')" entry,oddity,entry
}

test_entries_of_node() {
	need node
	echo 'function f(x) { return x + 1 } for (let i = 0; i < 1e6; i++) f(i)' >w.js
	node --perf-prof --no-logfile-per-isolate --logfile=/dev/null w.js
	assert_equal "$(query jit-*.dump 'records.some(r => r.entries?.some(e => e.line == 1 && e.file.endsWith("w.js")))')" true
	assert_no_match '"damaged"' shown.json
}

test_other_files_are_refused() {
	mkfifo fifo
	echo 'just some text' >text
	printf DTiJ >short
	for file in fifo text short missing .; do
		assert_status 1 timeout 10 jitdump show --json "$file"
		assert_match "can't show $file: " err
		assert_no_match . out
	done
	assert_status 2 jitdump show
}

test_a_closed_pipe_is_quiet() {
	seq -f '%.0f 10 name' 100000 >map
	{ jitdump show map 2>err || true; } | head -n 2 >out
	(trap '' PIPE && jitdump show map 2>>err) | head -n 2 >out
	assert_match entry out
	assert_no_match . err
}
