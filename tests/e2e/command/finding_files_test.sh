# shellcheck shell=bash
# Dumps, maps and native files that are not where perf would look.
# shellcheck source=tests/e2e/support/views.sh
. "$ROOT/tests/e2e/support/views.sh"

# build_program NAME [FLAGS]: ./program, which spends its time in a local function of that name.
build_program() {
	need cc
	echo "__attribute__((noipa)) static void $1(void) { for (volatile int i = 0; i < TURNS; i++); }
		int main(void) { $1(); }" | cc -O1 -g "-DTURNS=${TURNS:-100000000}" -x c - -o program "${@:2}"
}

test_a_dump_that_was_never_mapped() {
	record_odd_jit bare jit-@.dump hot unmapped
	assert_self 80 hot
}

test_a_dump_with_another_name() {
	record_odd_jit bare jit-@-7.dump hot
	assert_self 80 hot
}

test_a_map_that_is_given_by_its_path() {
	record_odd_jit bare symbols.map hot
	assert_self 80 hot --search symbols.map
}

test_a_worker_that_was_forked_earlier_has_its_parents_map() {
	need_x86_64
	JITDUMP=map odd_jit orphan >pids &
	remove_at_exit "/tmp/perf-$!.map"
	until [[ -e pids && $(wc -l <pids) == 2 ]]; do kill -0 $!; done
	record -p "$(tail -n 1 pids)" -- sleep 0.3
	assert_self 80 function0
	wait
}

test_mangled_names_are_demangled() {
	local mangled
	local -A plain=([_ZN2ns4workEi]=ns::work [_RNvCs1234_4game4work]=game::work
		['Lcom/shop/Cart;total(I)J']=com.shop.Cart.total)
	for mangled in "${!plain[@]}"; do
		record_odd_jit bare jit-@.dump "$mangled"
		jitdump report >rows
		assert_share 80 " ${plain[$mangled]}" rows
	done
}

test_a_process_answers_to_the_name_that_it_started_with() {
	JITDUMP=dump,dir=. record_odd_jit renamed
	assert_self 80 function0 -p odd_jit
}

test_a_deleted_program_is_no_jit_code() {
	TURNS=2000000000 build_program work
	./program &
	until [[ $(readlink "/proc/$!/exe") == */program ]]; do sleep 0.01; done
	rm program
	record -p $! -- sleep 0.2
	kill $! 2>/dev/null || true
	assert_status 0 jitdump report
	assert_no_match 'unnamed JIT' out
	assert_share 80 program out
}

test_symbols_in_mini_debug_info() {
	need xz
	build_program hidden
	objcopy --only-keep-debug program symbols
	xz symbols
	strip program
	objcopy --add-section .gnu_debugdata=symbols.xz program
	record --no-buildid-cache ./program
	assert_self 80 hidden
}

test_symbols_from_debuginfod() {
	local port
	need debuginfod debuginfod-find python3
	mkdir served
	build_program hidden -Wl,--build-id
	objcopy --only-keep-debug program served/program.debug
	strip program
	record --no-buildid-cache ./program
	assert_equal "$(DEBUGINFOD_URLS='' self_percent hidden)" 0 'with no server'
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	DEBUGINFOD_URLS='' timeout 60 debuginfod -d :memory: -p "$port" -F served 2>server.log &
	export DEBUGINFOD_URLS=http://127.0.0.1:$port no_proxy=127.0.0.1
	for try in $(seq 100); do
		! DEBUGINFOD_CACHE_PATH=$PWD/try$try debuginfod-find debuginfo ./program &>/dev/null || break
		sleep 0.1
	done
	DEBUGINFOD_CACHE_PATH=$PWD/cache assert_self 80 hidden
	kill $! 2>/dev/null || true
}

test_the_hosts_file_is_not_taken_for_a_containers_in_silence() {
	need_perf
	mkdir -p app "root$PWD/app"
	unshare -m mount --bind app app || skip 'mount namespaces are not allowed'
	build_program on_the_host -Wl,--build-id=none
	mv program app
	build_program in_the_container -Wl,--build-id=none
	mv program "root$PWD/app"
	record --no-buildid-cache -- unshare -m sh -c "mount --bind 'root$PWD/app' app && app/program"
	assert_status 0 jitdump report
	assert_match 'warning: .*app/program may not be the file' err
	assert_self 80 in_the_container --search root
}
