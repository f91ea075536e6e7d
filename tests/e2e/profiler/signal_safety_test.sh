# shellcheck shell=bash
# Whatever a signal handler can reach calls nothing that locks or allocates.

# POSIX lists these, but for syscall() and what the compiler and the linker bring in.
safe_symbols=(
	clock_gettime getpid memcmp memchr memcpy memmove memset pthread_self strlen strnlen syscall
	pthread_sigmask sigdelset sigfillset sigismember
	__errno_location __memcpy_chk __memset_chk __stack_chk_fail __stack_chk_guard
	_GLOBAL_OFFSET_TABLE_ '__aarch64_(cas|swp|ld).*'
)

signal_path_objects() {
	local source
	find "$ROOT/libjitdump" -name '*.c' | while read -r source; do
		[[ $(head -n 2 "$source") != *'Runs in signal handlers'* ]] ||
			echo "$BUILD/obj/$(realpath --relative-to="$ROOT" "${source%.c}.o")"
	done
}

# outside_calls OBJECT...: what they need from outside the project. Every function has its own
# section, so the linker keeps just what they reach in our other objects.
outside_calls() {
	local roots
	mapfile -t roots < <(nm -g --defined-only "$@" | awk 'NF == 3 { print "--undefined=" $3 }')
	ld -r --gc-sections "${roots[@]}" -o reached.o "$@" --start-group \
		"$BUILD"/lib/lib{jitdump-profiler,jitdump}.a --end-group
	objcopy --strip-unneeded reached.o
	nm -u reached.o | awk '{ print $2 }'
}

unsafe_among() {
	grep -vxEf <(printf '%s\n' "${safe_symbols[@]}") "$1" || true
}

test_signal_path_calls_only_safe_functions() {
	local objects entry
	need ld nm objcopy
	mapfile -t objects < <(signal_path_objects)
	outside_calls "${objects[@]}" >calls
	nm --defined-only reached.o >reached
	for entry in jitdump_{lookup,walk,registers_from_ucontext,label_push,label_pop,marker} \
		jd_take_sample jd_unwinder_init jd_range_map_find; do
		assert_match " T $entry\$" reached
	done
	assert_equal "$(unsafe_among calls)" "" "unsafe calls"
}

test_an_indirect_allocation_would_be_noticed() {
	need ld nm objcopy
	outside_calls "$BUILD/obj/libjitdump/profiler/live/blobs.o" >calls
	unsafe_among calls >unsafe
	assert_match '^malloc$' unsafe
}
