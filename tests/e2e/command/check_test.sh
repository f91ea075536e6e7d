# shellcheck shell=bash
# `jitdump check` on the files of real runtimes and of our own emitter.

# shellcheck source=tests/e2e/support/runtimes.sh
. "$ROOT/tests/e2e/support/runtimes.sh"

assert_errors() {
	local name
	for name; do
		assert_match ": offset [0-9]+: error: $name( |\$)" out
	done
}

test_node() {
	record_node -F 99
	assert_status 1 jitdump check "jit-$runtime_pid.dump"
	assert_errors line-shift lines-unclosed
	[[ $(node --version) != v20.* ]] || assert_errors source-junk
	assert_no_match 'error: (junk|table-|file-|unwind-(order|damaged))' out
}

test_lli() {
	record_lli -F 99
	assert_status 1 jitdump check .debug/jit/*/jit-*.dump
	assert_errors line-shift
	assert_no_match 'error: (junk|table-|file-|source-)' out
}

test_forked_php() {
	record_php_fork -F 99
	assert_status 1 jitdump check "/tmp/jit-$runtime_pid.dump"
	assert_errors early-end foreign-pid
}

# assert_examples_clean WORDS
assert_examples_clean() {
	local example pid pids=() files=()
	need_x86_64
	for example in "$ROOT"/tools/minijit/examples/*.mj; do
		JITDUMP=$1,dir=$PWD minijit "$example" >/dev/null &
		pids+=($!)
		remove_at_exit "/tmp/perf-$!.map"
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
		files+=("/tmp/perf-$pid.map" jitdump-*/"jit-$pid.dump")
	done
	assert_status 0 jitdump check "${files[@]}"
	assert_no_match 'offset| 0 functions' out
	assert_equal "$(grep -c ': clean$' out)" "${#files[@]}" "clean files"
}

test_our_files_are_clean() {
	assert_examples_clean 1
}

test_our_files_are_clean_with_ir() {
	assert_examples_clean ir
}

test_our_files_are_clean_with_fast() {
	assert_examples_clean fast
}

test_only_errors_fail_and_notes_need_verbose() {
	printf '10 8 one\n10 8 two\n10 8 three\n' >perf-1.map
	printf '10 8 one\xff\n' >perf-2.map
	printf '10 8 f\n' >perf-3.map
	assert_status 0 jitdump check perf-1.map perf-2.map
	assert_match '^perf-1.map: map of 3 functions: clean$' out
	assert_match '^perf-2.map: offset 0: warning: map-invalid-utf8$' out
	assert_status 0 jitdump check -v perf-1.map
	assert_match '^perf-1.map: offset 9: note: map-overlap \(2 times\)$' out
	assert_status 1 jitdump check perf-3.map perf-1.map
	assert_match 'Effect: perf drops the line' out
	assert_match 'Fix: +Pad the name' out
}

test_unreadable_files_fail_and_the_rest_are_checked() {
	local file
	echo '10 8 one' >perf-1.map
	echo 'some prose' >prose
	printf DTiJ >jit-1.dump
	: >jit-2.dump
	for file in missing prose jit-1.dump jit-2.dump .; do
		assert_status 1 jitdump check "$file" perf-1.map
		assert_match "error: $file: can't be checked: ." err
		assert_equal "$(<out)" 'perf-1.map: map of 1 function: clean'
	done
	assert_status 2 jitdump check
	assert_status 2 jitdump check --nonsense perf-1.map
}

test_hostile_names_stay_text() {
	local file=$'a"\e[2J\n\xff.map'
	need node
	printf '10 8 "q\\<&;\033[31m\xff\n' >"$file"
	assert_status 1 jitdump check "$file"
	assert_match 'In: +"q\\<&;' out
	assert_no_match '[[:cntrl:]]' out
	iconv -f UTF-8 -t UTF-8 out >/dev/null
	assert_status 1 jitdump check --json "$file" missing
	iconv -f UTF-8 -t UTF-8 out >/dev/null
	node -e 'const [map, missing] = JSON.parse(fs.readFileSync("out"));
		for (const f of map.findings) console.log(map.kind, f.name, f.count, f.symbol);
		console.log(missing.failure)' >parsed
	assert_match '^map map-invalid-utf8 1 "q\\<&;�\[31m�$' parsed
	assert_match '^No such file' parsed
}

test_docs_list_every_finding() {
	# shellcheck disable=SC2016 # Markdown's backquotes
	jitdump check --list | sed 's/^[^\t]*/| `&`/; s/\t/ | /g; s/$/ |/' >listed
	grep '^| `' "$ROOT/docs/check.md" | diff listed -
}
