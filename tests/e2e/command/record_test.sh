# shellcheck shell=bash
# shellcheck disable=SC2016 # the profiled shells expand their own variables
# jitdump record, with the real perf.

# program ROUNDS: hot.mj, which takes about a second for 10,000 rounds.
program() {
	need_x86_64
	need_perf
	sed "s/outer(7000)/outer($1)/" "$ROOT/tools/minijit/examples/hot.mj" >hot.mj
}

assert_named() {
	perf_rows "$1" symbol -f >rows
	assert_share 50 '(Baseline|Optimized): .*hot\.mj' rows
}

wait_for() {
	local tries
	for ((tries = 0; tries < 1200; tries++)); do
		! "$@" || return 0
		sleep 0.05
	done
	fail "gave up waiting for: $*"
}

has_dump() {
	[[ $(find . -name 'jit-*.dump') ]]
}

has_run_a_while() {
	(($(cut -d ' ' -f 14 "/proc/$1/stat") >= ${2:-20}))
}

# start COMMAND...: as a job of its own, which unlike other background commands heeds SIGINT.
start() {
	set -m
	"$@" >out 2>err &
	job=$!
	set +m
	trap 'kill "$job" ${target:-} 2>/dev/null || true' EXIT
}

assert_job_status() {
	local status=0
	wait "$job" || status=$?
	assert_equal "$status" "$1" "$(cat err)"$'\n''exit status'
}

test_names_the_code_and_keeps_the_dumps_beside_the_recording() {
	program 2000
	jitdump record -- minijit hot.mj 2>err | cat >out
	assert_equal "$(cat out)" "$(minijit hot.mj)" 'standard output'
	assert_match '^jitdump: next: jitdump report, or perf report -i perf\.jit\.data$' err
	assert_named perf.jit.data
	perf evlist -v -i perf.data >events
	assert_match 'CALLCHAIN.*clockid: 1' events
	ls perf.data.dumps/*/*/jit-*.dump
}

test_follows_children_and_leaves_them_their_input() {
	program 2000
	echo hot.mj | jitdump record sh -c 'read -r name; minijit "$name"; true'
	assert_named perf.jit.data
	perf_rows perf.jit.data comm >rows
	assert_share 80 minijit rows
}

test_the_users_options_win() {
	program 2000
	assert_status 0 jitdump record -qo 'my app.data' -e task-clock:u -k CLOCK_MONOTONIC_RAW -z \
		--call-graph dwarf,512 -- minijit hot.mj
	assert_match 'perf report -i my\\ app\.jit\.data$' err
	perf evlist -v -i 'my app.data' >events
	assert_match '^task-clock:u.*STACK_USER.*clockid: 4' events
	assert_named 'my app.jit.data'
	[[ ! -e perf.data ]]
}

test_records_into_a_directory() {
	program 2000
	jitdump record --threads --output folder minijit hot.mj
	[[ -d folder && -d folder.dumps ]]
	assert_named folder.jit.data
}

test_returns_the_commands_status() {
	need_perf
	assert_status 3 jitdump record -- sh -c 'exit 3'
	[[ -s perf.jit.data && ! -e perf.data.dumps ]]
	assert_status 137 jitdump record -- sh -c 'kill -KILL $$'
	cp perf.data before
	assert_status 127 jitdump record -- no-such-program
	assert_match 'no-such-program: command not found' err
	assert_status 126 jitdump record -- ./before
	cmp perf.data before
}

test_adds_to_the_users_words() {
	local show=(jitdump record -- printenv JITDUMP)
	need_perf
	JITDUMP=ir,max=1M assert_status 0 "${show[@]}"
	assert_match "^ir,max=1M,dump,dir=$(pwd -P)/perf\\.data\\.dumps/[^/]+\$" out
	JITDUMP='map, DIR=mine' assert_status 0 "${show[@]}"
	assert_equal "$(cat out)" 'map, DIR=mine,dump' JITDUMP
}

test_a_recording_that_was_renamed_keeps_its_names() {
	program 1000
	jitdump record -- minijit hot.mj
	mv perf.data before.data
	cp perf.jit.data twin.data
	for _ in 1 2 3; do
		assert_status 0 jitdump record -- minijit hot.mj
	done
	assert_match 'find .*perf.data.dumps' err
	assert_named twin.data
	for file in before.data twin.data; do
		jitdump report -i "$file" >rows
		assert_share 50 'hot\.mj' rows
	done
}

test_a_second_record_into_one_file_is_refused() {
	program 1000
	jitdump record -- sh -c 'minijit hot.mj; touch started; until [ -e go ]; do sleep 0.05; done' &
	wait_for test -e started
	assert_status 1 jitdump record -- touch ran
	touch go
	wait $!
	assert_match 'another .*record' err
	[[ ! -e ran ]] || fail 'the second program ran'
	assert_named perf.jit.data
}

test_says_that_the_program_died_of_a_signal() {
	need_perf
	assert_status 139 jitdump record -- sh -c 'kill -SEGV $$'
	assert_match 'Segmentation fault|SIGSEGV' err
}

test_copes_with_a_comma_in_the_path() {
	program 2000
	mkdir a,b tmp
	TMPDIR=$PWD/tmp jitdump record -o a,b/perf.data -- minijit hot.mj
	assert_named a,b/perf.jit.data
	rmdir tmp
	jitdump inject -i a,b/perf.data -o again.data
	assert_named again.data
}

test_ctrl_c_gives_a_result() {
	program 10000000
	start jitdump record -- sh -c 'echo $$ >pid; exec minijit hot.mj'
	wait_for has_dump
	wait_for has_run_a_while "$(cat pid)"
	kill -INT -- "-$job"
	assert_job_status 130
	assert_named perf.jit.data
}

test_a_signal_lets_the_command_shut_down_and_records_that() {
	program 2000
	start jitdump record -- sh -c \
		'trap "minijit hot.mj; exit 7" TERM; : >ready; while :; do sleep 0.1; done'
	wait_for test -e ready
	kill -TERM "$job"
	assert_job_status 7
	assert_named perf.jit.data
}

test_attaches_to_a_process() {
	program 10000000
	JITDUMP=dump,dir=$PWD minijit hot.mj &
	target=$!
	start jitdump record -p "$target" -o timed.data -- sleep 0.5
	assert_job_status 0
	assert_named timed.jit.data

	start jitdump record -p "$target"
	wait_for grep -q 'press Ctrl-C' err
	wait_for has_run_a_while "$target" $(($(cut -d ' ' -f 14 "/proc/$target/stat") + 20))
	kill -INT -- "-$job"
	assert_job_status 0
	assert_named perf.jit.data

	start jitdump record "--pid=$target" -o ended.data -- sh -c ': >ready; exec sleep 1000'
	wait_for test -e ready
	kill "$target"
	assert_job_status 0
	[[ -s ended.jit.data ]]
}

test_works_for_an_ordinary_user() {
	local as_user=()
	program 2000
	cp "$BUILD"/bin/{jitdump,minijit} .
	if [[ $(id -u) == 0 ]]; then
		need setpriv
		chown 65534 .
		as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	fi
	"${as_user[@]}" perf stat -e cpu-clock:u true 2>/dev/null || skip "only root may profile here"
	"${as_user[@]}" ./jitdump record -- ./minijit hot.mj
	assert_named perf.jit.data
	perf script -f -i perf.jit.data -F ip,sym >stacks
	assert_match ': outer ' stacks
}

# The outer perf takes the memory that the kernel grants each user for its buffers.
test_an_ordinary_user_can_make_two_recordings_at_once() {
	local as_user=()
	need node prlimit
	cp "$BUILD/bin/jitdump" .
	if [[ $(id -u) == 0 ]]; then
		need setpriv
		chown 65534 .
		as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	fi
	"${as_user[@]}" perf stat -e cpu-clock:u true 2>/dev/null || skip "only root may profile here"
	local limit=$((1048576 * $(getconf _NPROCESSORS_CONF)))
	prlimit "--memlock=$limit" true || skip 'too little memory may be locked'
	assert_status 0 prlimit "--memlock=$limit" "${as_user[@]}" timeout 60 \
		perf record -q -N --no-bpf-event -e cpu-clock:u -o outer.data -- ./jitdump record -- node -p 42
	assert_equal "$(<out)" 42 'standard output'
}

test_explains_why_perf_does_not_start() {
	need_perf
	assert_status 1 without_perf jitdump record -- touch ran
	assert_match 'perf is not allowed to profile here .*perf_event_paranoid is -?[0-9]' err
	assert_status 1 jitdump record -e no-such-event -- touch ran
	assert_match 'the command was not run' err
	assert_no_match 'not allowed' err
	assert_status 1 env "PATH=$BUILD/bin" jitdump record -- "$(command -v touch)" ran
	assert_match 'perf is not on PATH: install' err
	assert_status 1 jitdump record -o missing/perf.data -- touch ran
	assert_match 'missing/perf\.data.*No such file' err
	[[ ! -e ran && ! -e perf.data.dumps ]]
}

test_usage() {
	assert_status 0 jitdump record --help
	assert_match '^  jitdump record -p [0-9]+' out
	assert_status 2 jitdump record -F 99
	assert_match 'nothing to profile' err
	assert_status 2 jitdump record -o -- true
	assert_match '-o needs a value' err
	assert_status 2 jitdump record -o - -- true
	assert_match 'jitdump inject -i -' err
	assert_status 2 jitdump record --switch-output=1s -- true
	assert_match 'switch-output=1s renames the recording' err
}

test_perf_archive_takes_the_result_to_another_machine() {
	local line
	need bzip2
	mkdir here there
	cd here || return
	export HOME=$PWD
	program 2000
	line=$(grep -n '# hot line' hot.mj | cut -d: -f1)
	jitdump record -- minijit hot.mj
	perf archive perf.jit.data
	mv perf.jit.data perf.jit.data.tar.bz2 ../there

	cd ../there || return
	export HOME=$PWD
	rm -r ../here
	perf_rows perf.jit.data symbol >rows
	assert_no_match 'hot\.mj' rows
	mkdir -p ~/.debug
	tar xf perf.jit.data.tar.bz2 -C ~/.debug
	assert_named perf.jit.data
	perf_rows perf.jit.data srcline >rows
	assert_share 30 "hot\\.mj:$line" rows
	perf annotate -i perf.jit.data --stdio >listing
	assert_match '^ +[0-9]+\.[0-9]+ +: +[0-9a-f]+: +(i?div|imul)' listing
}
