# shellcheck shell=bash
# No damaged small file crashes or hangs a subcommand, or takes it past 1 GB.

corpus=$ROOT/tests/fuzz/corpus

# ASan reserves terabytes of addresses, so it has to watch the limit itself.
capped() {
	if [[ -n ${ASAN_OPTIONS:-} ]]; then
		ASAN_OPTIONS+=:hard_rss_limit_mb=1024:max_allocation_size_mb=1024 timeout 10 jitdump "$@"
	else
		(ulimit -v $((1024 * 1024)) && exec timeout 10 jitdump "$@")
	fi
}

# survive ARGUMENTS...: a result, or a failure that says why. `check` says so on standard output.
survive() {
	local status=0
	capped "$@" >out 2>err || status=$?
	[[ $status == 0 || ($status == 1 && (-s err || $1 == check)) ]] ||
		fail "$(cat err)"$'\n'"jitdump $*: exit status $status"
	[[ $(<err) != *'out of memory'* ]] || fail "jitdump $*: $(<err)"
}

read_recording() {
	survive report -i "$1" --tree
	survive export -i "$1" -o profile.json
	survive annotate -i "$1" mid
	survive inject -i "$1" -o injected.data
}

# The seeds of one run, under the names that its recording looks for.
lay_out_seeds() {
	cp "$corpus/perfdata/minijit.data" perf.data
	dump=$(grep -aoE -m 1 'jit-[0-9]+[.]dump' perf.data)
	cp "$corpus/dump/minijit.dump" "$dump"
	cp "$corpus/perfdata/minijit-injected.data" perf.jit.data
	mkdir perf.jit.data.jit
	assert_status 0 capped report
	assert_match leaf_hot out
}

# for_inputs KIND COUNT FILE COMMAND...: runs the command with each input of the corpus in FILE,
# and with COUNT damaged copies of them. The damage is the same in every run.
for_inputs() {
	local input
	mkdir "$1"
	perl -e '
		my ($folder, $count, @seeds) = @ARGV;
		srand(1);
		local $/;
		for my $number (1 .. $count) {
			open(my $in, "<", $seeds[$number % @seeds]) or die $!;
			my $bytes = <$in>;
			for (0 .. rand(6)) {
				my $patch = (chr(rand(256)), "\0" x 8, "\xff" x 8, "\xff\xff\xff\x7f")[rand(4)];
				substr($bytes, rand(length($bytes)), length($patch), $patch);
			}
			$bytes = substr($bytes, 0, rand(length($bytes))) if $number % 5 == 0;
			open(my $out, ">", "$folder/$number") or die $!;
			print $out $bytes;
		}' "$1" "$2" "$corpus/$1"/minijit*
	for input in "$corpus/$1"/* "$1"/*; do
		echo "$input"
		cp "$input" "$3"
		"${@:4}"
	done
}

read_source() {
	survive check "$1"
	survive show --code "$1"
}

read_dump() {
	read_source "$dump"
	read_recording perf.data
}

test_damaged_dumps_and_maps() {
	lay_out_seeds
	for_inputs dump 8 "$dump" read_dump
	for_inputs map 10 perf-1.map read_source perf-1.map
}

test_damaged_recordings_and_catalogs() {
	lay_out_seeds
	for_inputs perfdata 8 damaged.data read_recording damaged.data
	for_inputs catalog 6 perf.jit.data.jit/catalog read_recording perf.jit.data
}

# One zstd frame of run-length blocks, each 128 KiB of the byte 0x30: events of an unknown type.
test_decompression_bomb_is_refused() {
	local command
	lay_out_seeds
	cp "$corpus/perfdata/pipe.data" bomb.data
	perl -e '
		my $frame = "\x28\xb5\x2f\xfd\x00\x38" . "\x02\x00\x10\x30" x 16000;
		print pack("LSS", 81, 0, 8 + length($frame)), $frame' >>bomb.data
	for command in inject report 'export -o profile.json' 'annotate mid'; do
		# shellcheck disable=SC2086 # with its arguments
		assert_status 1 capped $command -i bomb.data
		assert_match 'bomb.data: offset 0x[0-9a-f]+: compressed events grow .* the limit' err
	done
}

# perf leaves the end of its last events in its compressor. Here a raw block holds 8 of 48 bytes.
test_compressed_events_may_end_anywhere() {
	lay_out_seeds
	perl -0777 -pe '
		my ($start, $size) = unpack("QQ", substr($_, 40, 16));
		my $frame = "\x28\xb5\x2f\xfd\x00\x38\x40\x00\x00" . pack("LSS", 9, 0, 48);
		$_ = substr($_, 0, $start + $size) . pack("LSS", 81, 0, 8 + length($frame)) . $frame;
		substr($_, 48, 8) = pack("Q", length($_) - $start);
		substr($_, 72, 32) = "\0" x 32' "$corpus/perfdata/minijit.data" >ends.data
	assert_equal "$(jitdump report --json -i ends.data | jq .samples)" "$(jitdump report --json | jq .samples)" samples
}

assert_untouched() {
	assert_equal "$(ls results) $(<results/profile)" 'profile before' 'what is left'
}

export_to_a_full_disk() {
	local format
	mount -t tmpfs -o size=4k tmpfs results
	echo before >results/profile
	for format in gecko pprof folded svg; do
		assert_status 1 jitdump export --format "$format" -o results/profile
		assert_match "can't write results/profile: No space left" err
		assert_untouched
	done
}

test_full_disk_leaves_no_half_export() {
	mkdir results
	unshare -rm mount -t tmpfs tmpfs results || skip 'mount namespaces are not allowed'
	lay_out_seeds
	# shellcheck disable=SC2016 # expanded by the inner shell
	unshare -rm bash -c '. "$ROOT/tests/e2e/support/lib.sh"; . "$0"; export_to_a_full_disk' "${BASH_SOURCE[0]}"
}

# strace sends the signal when the temporary file is new, and when its first bytes are written.
test_interrupt_leaves_no_half_export() {
	local call nth
	need_strace
	lay_out_seeds
	mkdir results
	echo before >results/profile
	strace -o trace -e write jitdump export -o whole.svg 2>/dev/null
	nth=$(grep -nv -m 1 '^write(2,' trace)
	for call in fchmod:when=1 "write:when=${nth%%:*}"; do
		assert_status 130 env --default-signal=INT strace -o trace -e "inject=$call:signal=INT" \
			jitdump export --format svg -o results/profile
		assert_untouched
	done
}
