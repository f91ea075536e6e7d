# shellcheck shell=bash
# The fuzz targets on their seeds and findings, under ASan and UBSan.

corpus=$ROOT/tests/fuzz/corpus

test_every_input_replays_cleanly() {
	local target name
	for target in "$ROOT"/tests/fuzz/*_fuzz.c; do
		name=$(basename "$target" _fuzz.c)
		assert_status 0 "$BUILD/asan/replay/$name" "$corpus/$name"/*
	done
}

# Seeds that no longer parse would leave the fuzzers at the front door.
test_seeds_reach_inlined_frames() {
	local seed
	for seed in dump/minijit.dump catalog/minijit perfdata/{minijit,minijit-injected,pipe}.data; do
		assert_status 0 "$BUILD/asan/replay/${seed%/*}" "$corpus/$seed"
		assert_match ';outer .*;mid [^;]*;leaf_hot [^;]*Optimized[]] [0-9]+$' out
	done
}

test_seeds_of_scripts_and_objects_are_understood() {
	assert_status 0 "$BUILD/asan/replay/object" "$corpus/object/inlined"
	assert_match '^mid has 1 inlined calls$' out
	assert_status 0 "$BUILD/asan/replay/v8_log" "$corpus/v8_log/deopt.log"
	assert_match '^inlined area$' out
	assert_status 0 "$BUILD/asan/replay/source_map" "$corpus/source_map/index"
	assert_match '^named (area|total)$' out
}

test_corpus_is_small_and_names_no_home() {
	cat "$corpus"/*/* >all
	assert_at_most "$(wc -c <all)" 300000 'bytes in the corpus'
	assert_no_match '/(home|root|work)/' all
}
