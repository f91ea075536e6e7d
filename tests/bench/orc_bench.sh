#!/usr/bin/env bash
# What jitdump_add_object() adds to LLVM's time to compile, beside LLVM's own perf listener. The code is
# ours, with debug information, already optimised: only instruction selection and linking are timed.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2046 # llvm-config prints several words
c++ -O2 -o orc -I"$ROOT/libjitdump/include" "$ROOT/tests/bench/orc.cc" "$BUILD/lib/libjitdump.a" \
	$(llvm-config --cxxflags --ldflags --libs)
for source in libjitdump/base/{buffer,cursor,words}.c tests/e2e/workloads/{inlined,w}.c; do
	clang -O2 -g -fPIC -D_GNU_SOURCE -I"$ROOT/libjitdump" -S -emit-llvm "$ROOT/$source"
done
mapfile -t modules < <(for _ in {1..20}; do printf '%s\n' ./*.ll; done)

for ((run = 0; run < RUNS; run++)); do
	for listener in jitdump perf; do
		result=$(JITDUMP=dump,dir=. JITDUMPDIR=$PWD timeout 100 ./orc "$listener" "${modules[@]}")
		sample "$listener" "${result% *}"
		sample compiling "${result#* }"
	done
done

[[ -n $(find .debug -name 'jit-*.dump' -size +10k) ]] || die "LLVM's listener wrote no dump"

table "us for ${#modules[@]} modules on ORC"
row 'compiling them' compiling
row "LLVM's perf listener" perf compiling compiling
row jitdump_add_object jitdump compiling compiling 0.02
row jitdump_add_object jitdump "LLVM's listener" perf 1
