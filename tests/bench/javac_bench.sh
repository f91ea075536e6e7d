#!/usr/bin/env bash
# The Java agent under a real load: javac compiling a few hundred generated files. Stock perf
# injects once. SHRINK=N divides the number of files by N.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

files=$((300 / ${SHRINK:-1}))
agent=$BUILD/lib/libjitdump-jvmti.so
with_agent=-J-agentpath:$agent=dump,dir=$scratch/dumps
javac=(javac -J-XX:-UsePerfData -d classes @sources)

# perf and jitdump both fill the build-id cache under $HOME.
export HOME=$scratch/home

# write_class NUMBER: generics, lambdas and a use of another file keep all of javac's passes busy.
write_class() {
	local method
	echo "package load; import java.util.*; import java.util.stream.*; public class C$1 {"
	for ((method = 0; method < 3; method++)); do
		cat <<-END
			static <T extends Comparable<T>> Map<T, Integer> count$method(List<T> items) {
				Map<T, Integer> counts = new TreeMap<>();
				for (T item : items)
					counts.merge(item, $1, (a, b) -> a + b * $method);
				return items.size() > $1 ? C$(($1 / 2)).count$method(items.subList(0, 1)) : counts;
			}
			String join$method(List<String> words) {
				try {
					return words.stream().map(w -> w + $1).collect(Collectors.joining());
				} catch (IllegalStateException e) {
					return e + " in " + count$method(words);
				}
			}
		END
	done
	echo '}'
}

# measure SERIES COMMAND...
measure() {
	local cpu
	cost used "${@:2}" >log 2>&1 || die "$(tail log)"$'\n'"${*:2} failed"
	read -r cpu _ <used
	sample "$1" "$cpu"
}

clear_outputs() {
	rm -rf dumps classes "$HOME"
	mkdir dumps classes "$HOME"
}

measure_overhead() {
	local run
	for ((run = 0; run < RUNS; run++)); do
		clear_outputs
		measure plain "${javac[@]}"
		clear_outputs
		measure agent "${javac[@]}" "$with_agent"
	done
	table 'ms of CPU: javac'
	row 'without the agent' plain
	row 'with the agent' agent without plain 1.03
}

# Stock perf is the judge: it puts anonymous code with no name in a perf map that does not exist.
print_named_share() {
	perf script -i ours.data -G -F ip,sym,dso | awk '
		/ours\.data\.jit\/|\/tmp\/perf-[0-9]+\.map|\/\/anon/ { all++; named += !/\[unknown\]/ }
		END {
			if (!all)
				exit 1
			printf "\nJIT samples named: %.2f%% of %d, at least 99%%: %s\n",
				100 * named / all, all, (named >= 0.99 * all ? "met" : "MISSED")
		}' || die 'no sample is in JIT code'
}

measure_profile() {
	local run
	clear_outputs
	perf record -q --no-bpf-event --no-buildid-cache -k mono -e cpu-clock:u --user-callchains \
		-F 999 -g -o perf.data -- "${javac[@]}" "$with_agent" -J-XX:+PreserveFramePointer
	jitdump check dumps/*/*.dump >log || die "$(tail log)"
	for ((run = 0; run < RUNS && run < 3; run++)); do
		rm -rf ours.data* "$HOME/.debug"
		measure ours jitdump inject -i perf.data -o ours.data
	done
	print_named_share
	measure stock perf inject --jit -i perf.data -o stock.data
	table 'ms of CPU: inject'
	row 'perf inject --jit' stock
	row 'jitdump inject' ours 'perf inject' stock
}

if ! command -v javac >/dev/null || [[ ! -e $agent ]] ||
	! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	echo 'javac: SKIP: needs a JDK, the agent and a perf that may record'
	exit
fi
echo "javac: $files files, $RUNS runs, $(nproc) CPUs, $(javac -version), $(perf --version)"
mkdir load
for ((file = 0; file < files; file++)); do
	write_class "$file" >"load/C$file.java"
	echo "load/C$file.java"
done >sources
measure_overhead
measure_profile
