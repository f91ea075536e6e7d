# shellcheck shell=bash
# Neither library harms the program that links it, and nothing vanishes in silence.

# host WAY [ARGUMENT]: leaves p.folded, out and err.
host() {
	JITDUMP_PROFILE=${words:-1},out=p.folded assert_status 0 timeout -s KILL 60 awkward_host "$@"
}

# assert_sampled LABEL [FILE]
assert_sampled() {
	assert_at_least "$(awk -v label="$1 [" 'index($0, label) { n += $NF } END { print n }' "${2:-p.folded}")" 5 "samples of $1"
}

test_the_process_ends_with_its_last_thread() {
	host main_leaves_first
	assert_equal "$(cat out)" 'goodbye, and SIGTERM is heard' 'what its exit handler printed'
	assert_sampled worker
}

test_the_lowest_descriptor_is_the_hosts() {
	host lowest_descriptor
}

test_sampling_outlasts_the_closing_of_all_descriptors() {
	host closes_all
	assert_sampled after
}

test_sampling_outlasts_a_reset_of_all_signals() {
	host resets_signals
	assert_sampled after
	host resets_signals with-own-sigurg
	assert_sampled before
	assert_sampled after
}

test_no_fatal_signal_is_pending_after_an_exec() {
	host execs_with_signals_blocked
}

test_a_mask_that_was_written_for_sigprof_means_the_same() {
	host masks_by_sigprof
	assert_sampled allowed
	assert_no_match forbidden p.folded
}

test_a_sample_needs_no_room_on_the_hosts_stacks() {
	host small_signal_stack
	assert_sampled cramped
	host small_thread_stack
	assert_sampled cramped
}

test_a_child_needs_no_lock_of_the_loader() {
	words=3 host forks_while_loading
	assert_match ';main [^;]*;forks_while_loading [^;]*;[^;]*gamma' p-*.folded
}

test_a_signal_handler_may_fork() {
	local settings pid count
	for settings in dump fast; do
		mkdir "$settings"
		JITDUMP=dump,$settings,flat,dir=$settings assert_status 0 timeout -s KILL 60 awkward_host forks_in_handler
		assert_no_match . err
		read -r pid count <out
		assert_status 0 jitdump show "$settings/jit-$pid.dump"
		assert_equal "$(grep -c ' load ' out)" "$count" "blobs in the parent's dump"
		assert_no_match childs out
		assert_equal "$(grep -l childs "$settings"/*.dump | wc -l)" 100 "children's dumps"
	done
}

test_a_signal_handler_may_exit() {
	local inside
	for inside in marker emitter profiler; do
		for _ in {1..15}; do
			host exits_in_handler "$inside"
			assert_match '^jitdump: (wrote|the program exited in the middle)' err
		done
	done
}

test_each_process_of_a_run_keeps_its_profile() {
	local label
	host has_children
	assert_equal "$(find . -name '*.folded' | wc -l)" 3 profiles
	for label in parent forked executed; do
		assert_sampled "$label" <(cat ./*.folded)
	done
	rm p-*.folded
	host closes_all
	assert_equal "$(echo ./*.folded)" ./p.folded "the next run's profile"
	assert_sampled after
}

test_each_label_has_a_profile_or_a_message() {
	words=hz=1 host has_labels 5000
	assert_equal "$(find . -name '*.folded' | wc -l)" 101 profiles
	assert_match '^jitdump: 3995 of the labels had no samples' err
	assert_match '^jitdump: 905 scopes count as the ones around them' err
}

test_sandbox_avoids_the_calls_that_filters_kill_for() {
	need_x86_64
	sed 's/outer(7000)/outer(3000)/' "$ROOT/tools/minijit/examples/hot.mj" >hot.mj
	ulimit -c 0
	JITDUMP_PROFILE=3 assert_status 159 without_perf --kill minijit hot.mj
	JITDUMP_PROFILE=3,sandbox,out=p.folded assert_status 0 without_perf --kill minijit hot.mj
	assert_match ';main [^;]*;.*;leaf_hot ' p.folded
	assert_no_match 'failed' err
}

test_an_unloaded_plugin_leaves_nothing_behind() {
	cc -shared -fPIC -I"$ROOT/libjitdump/include" -o plugin.so -x c - -x none "$BUILD/lib/libjitdump.a" <<-'END'
		#include <jitdump.h>
		int add(void) { return jitdump_add((void *)add, 8, "plugins"); }
	END
	cc -o host -x c - <<-'END'
		#include <dlfcn.h>
		#include <malloc.h>
		#include <stdio.h>
		#include <stdlib.h>
		static void reload(int count)
		{
			while (count--) {
				void *plugin = dlopen("./plugin.so", RTLD_NOW);
				if (!plugin || ((int (*)(void))dlsym(plugin, "add"))() || dlclose(plugin))
					exit(1);
			}
			system("echo $(ls /proc/$PPID/fd | wc -l) $(wc -l </proc/$PPID/maps)");
			dprintf(1, "%zu\n", mallinfo2().uordblks / 4096);
		}
		int main(void) { reload(20); reload(200); }
	END
	JITDUMP=dump,fast,dir=. assert_status 0 ./host
	assert_equal "$(sed -n 3,4p out)" "$(sed -n 1,2p out)" 'descriptors, mappings and pages of heap'
	assert_equal "$(grep -l plugins jitdump-*/*.dump | wc -l)" 220 dumps
	assert_equal "$(find . -name '*.dump' -size +1)" '' 'dumps that still end in zeros'
}

# in_own_mounts SCRIPT
in_own_mounts() {
	need unshare
	unshare -rm true 2>/dev/null || skip 'mount namespaces are not allowed'
	unshare -rm bash -ec "$1"
}

test_the_process_ends_with_its_last_thread_without_proc() {
	JITDUMP_PROFILE=1 in_own_mounts 'mount -t tmpfs none /proc; timeout -s KILL 20 awkward_host main_leaves_first >out 2>err'
	assert_match goodbye out
}

# shellcheck disable=SC2016 # for the inner shell
test_fast_does_not_trust_what_lies_under_overlayfs() {
	need_strace
	mkdir lower under over
	in_own_mounts 'mount -t tmpfs none under; mkdir under/{upper,work}
		mount -t overlay none -o lowerdir=lower,upperdir=under/upper,workdir=under/work over
		for folder in under over; do
			JITDUMP=dump,fast,dir=$folder strace -o $folder.calls minijit "$ROOT/tools/minijit/examples/fib.mj" >out
		done'
	assert_match '^fallocate' under.calls
	assert_no_match '^fallocate' over.calls
	assert_match '^pwritev' over.calls
}

test_random_hosts_behave_as_without_the_libraries() {
	local seed words=(dump 'dump,fast' track)
	for ((seed = ${FIRST_SEED:-1}; seed <= ${LAST_SEED:-24}; seed++)); do
		timeout -s KILL 30 random_host "$seed" 40 >off
		assert_match '^done$' off
		JITDUMP=${words[seed % 3]},dump,dir=. JITDUMP_PROFILE=3,hz=5000,out=p.folded \
			assert_status 0 timeout -s KILL 30 random_host "$seed" 40
		diff off out || fail "with seed $seed"
	done
	assert_sampled spin <(cat ./*.folded)
}

# calls_in_manual HEADING
calls_in_manual() {
	# shellcheck disable=SC2016 # Markdown
	sed -n "/^### $1/,/^#/p" "$ROOT/docs/hosts.md" | grep '^|' | cut -d '|' -f 3 | grep -oP '`\K[a-z0-9_]+(?=`)' | sort -u
}

# calls_of_host: of all threads, from the program's own access("begin").
calls_of_host() {
	strace -f -qq -o trace ./host 2>err
	sed -n '/access("begin"/,$p' trace | sed 1d | grep -oP '^[0-9]+ +\K[a-z0-9_]+(?=\()' | grep -vx exit_group >>calls
}

test_the_manual_lists_every_system_call() {
	local settings
	need_x86_64
	need_strace
	cc -I"$ROOT/libjitdump/include" -o host -x c - -x none "$BUILD"/lib/libjitdump{-profiler,}.a -lelf -lz <<-'END'
		#include <jitdump_profiler.h>
		#include <stdlib.h>
		#include <unistd.h>
		int main(void)
		{
			static char code[16];
			access("begin", F_OK);
			struct jitdump_builder *b = jitdump_begin();
			jitdump_profile_begin("s");
			jitdump_op(b, 0, 0, "op");
			jitdump_commit(b, &(struct jitdump_code){ sizeof(struct jitdump_code), code, 16 });
			if (getenv("UNREADABLE"))
				jitdump_add((void *)8, 16, "unreadable");
			for (volatile int i = 0; i < 100000000; i++) {}
			jitdump_profile_end();
			return 0;
		}
	END
	JITDUMP=dump,fast,dir=. calls_of_host
	for settings in dump,ir,dir=. dump,max=100,dir=. dump,dir=missing map; do
		UNREADABLE=1 JITDUMP=$settings calls_of_host
	done
	remove_at_exit "/tmp/perf-$(sed -n '1s/ .*//p' trace).map"
	assert_match '^pwritev$' calls
	assert_equal "$(sort -u calls | comm -23 - <(calls_in_manual libjitdump$))" '' "the emitter's calls that are not listed"
	for settings in 3 3,out=p.json sandbox; do
		JITDUMP_PROFILE=$settings calls_of_host
	done
	assert_match '^timer_create$' calls
	assert_equal "$(sort -u calls | comm -23 - <(calls_in_manual libjitdump$) | comm -23 - <(calls_in_manual libjitdump-profiler))" \
		'' "the profiler's calls that are not listed"
}
