#!/usr/bin/env bash
# Real programs, against each runtime's own profiler. Needs `scripts/deps all`.
# PARTS=NAMES picks among the functions on its last lines.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

export HOME=$scratch
readonly typescript=$BUILD/deps/lib/node_modules/typescript runtimes=$BUILD/deps/runtimes/bin
readonly tsc=("$typescript/lib/tsc.js" --noEmit --target esnext --lib 'esnext,dom' --skipLibCheck false
	"$typescript/lib/typescript.d.ts")

# A profile, to these functions, is lines of a self weight, a tab and a function.

# guest_profile RECORDING KEY: KEY is jq's name for a row's function.
guest_profile() {
	jitdump report -i "$1" --guest --json 2>/dev/null |
		jq -r ".rows[] | select(.file and .self_weight > 0) | [.self_weight, $2] | @tsv"
}

# A builtin has no script, and counts as its caller's, as with --guest. The collector has no caller.
v8_profile() {
	jq -r '([.nodes[] | . as $parent | .children[]? | { key: tostring, value: $parent }] | from_entries) as $parents |
		(.samples | group_by(.) | map({ key: (.[0] | tostring), value: length }) | from_entries) as $hits |
		.nodes[] | $hits[.id | tostring] as $count | select($count) |
		until(. == null or .callFrame.url != ""; $parents[.id | tostring]) | select(.) | .callFrame |
		[$count, "\(.url | sub(".*/"; "")):\(.lineNumber + 1)"] | @tsv' "$1"
}

py_spy_profile() {
	sed -nE 's/^(.*;)?([^; ]+) \((.*\/)?([^/;]*)\) ([0-9]+)$/\5\t\2 \4/p' "$1"
}

# JFR writes a method as we do, and then its line.
jfr_profile() {
	jfr print --events jdk.ExecutionSample --stack-depth 1 "$1" | sed -nE 's/^ +([^ ].*\)) +line: .*/1\t\1/p' | without_addresses
}

without_addresses() {
	# shellcheck disable=SC2016 # Java's dollars
	sed -E 's/\$\$Lambda[^(]*\.([^.(]*\()/$$Lambda.\1/; s/\(.*/(/'
}

# recording_rows NAME: of the runs that `measure_recording NAME` took.
recording_rows() {
	sample size-limit 3
	sample whole-target 98
	table "the recording of $1"
	row 'MB for each second of CPU' "size-$1" '3 MB' size-limit 1
	row 'percent of stacks that are whole' "whole-$1" 98 whole-target
}

# measure_recording NAME COMMAND...: into perf.data.
measure_recording() {
	local seconds
	measure_cost "record-$1" timeout 300 jitdump record -- "${@:2}"
	sample "whole-$1" "$(sed -nE 's/^ +stacks +([0-9.]+)%.*/\1/p' log)"
	seconds=$(jitdump report --json 2>/dev/null | jq '.weight / 1e9')
	sample "size-$1" "$(awk -v seconds="$seconds" "BEGIN { print $(stat -c %s perf.data) / 1e6 / seconds }")"
}

# agreement A B: the sum over functions of the smaller of their two shares, in percent.
agreement() {
	awk -F '\t' '{ side = FNR != NR; weight[side, $2] += $1; sum[side] += $1; seen[$2] }
		END {
			for (name in seen) {
				a = weight[0, name] / sum[0]
				b = weight[1, name] / sum[1]
				total += a < b ? a : b
			}
			print 100 * total
		}' "$1" "$2"
}

# agreement_rows NAME PEER: every run of ours against every run of the peer, and those against each other.
agreement_rows() {
	local a b
	for ((a = 0; a < RUNS; a++)); do
		for ((b = 0; b < RUNS; b++)); do
			sample "ours-$1" "$(agreement "ours-$1.$a" "peer-$1.$b")"
			((a >= b)) || sample "peer-$1" "$(agreement "peer-$1.$a" "peer-$1.$b")"
		done
	done
	table "percent agreement with $2: $1"
	row 'its own reruns' "peer-$1"
	row 'jitdump report --guest' "ours-$1" 'its reruns (target: at least 0.9)' "peer-$1"
}

typescript() {
	local run place='"\(.file | sub(".*/"; "")):\(.line)"'
	for ((run = 0; run < RUNS; run++)); do
		measure_cost plain timeout 120 node "${tsc[@]}"
		measure_cost cpu-prof timeout 120 node --cpu-prof --cpu-prof-name=v8.json "${tsc[@]}"
		measure_cost record timeout 120 jitdump record -o "tsc$run.data" -- node "${tsc[@]}"
		measure_cost record-fp timeout 120 jitdump record -F 1999 --call-graph fp -- node "${tsc[@]}"
		guest_profile perf.data "$place" >"ours-fp.$run"
		v8_profile v8.json >"peer-tsc.$run"
		guest_profile "tsc$run.data" "$place" >"ours-tsc.$run"
	done
	agreement_rows tsc 'node --cpu-prof'
	for ((run = 0; run < RUNS * RUNS; run++)); do
		sample ours-fp "$(agreement "ours-fp.$((run / RUNS))" "peer-tsc.$((run % RUNS))")"
	done
	row 'the same with -F 1999 --call-graph fp' ours-fp 'its reruns' peer-tsc
	table 'ms of CPU: tsc'
	row node cpu-plain
	row 'node --cpu-prof' cpu-cpu-prof node cpu-plain
	row 'jitdump record' cpu-record 'node --cpu-prof' cpu-cpu-prof 1.1
	row 'the same with -F 1999 --call-graph fp' cpu-record-fp 'node --cpu-prof' cpu-cpu-prof

	for ((run = 0; run < RUNS; run++)); do
		measure_cost diff jitdump diff "tsc$run.data" "tsc$(((run + 1) % RUNS)).data"
		sample alarms "$(grep -c ' slower  ' log || true)"
	done
	sample second 1000
	row 'jitdump diff of two runs' cpu-diff '1 s' second 1
	echo "  functions marked slower in $RUNS such diffs: $(awk '{ n += $1 } END { print n }' samples/alarms)"
}

python() {
	local run program=("$runtimes/python" "$ROOT/tests/e2e/workloads/stdlib.py")
	for ((run = 0; run < RUNS; run++)); do
		# py-spy fails now and then as the program starts or ends. If it pauses the program for each
		# sample, on some virtual machines the program hardly runs.
		rm -f spy.txt
		for _ in 1 2 3 4 5; do
			[[ -s spy.txt ]] || timeout 120 "$runtimes/py-spy" record --nonblocking -f raw --nolineno -o spy.txt -- "${program[@]}" >log 2>&1 || true
		done
		py_spy_profile spy.txt >"peer-stdlib.py.$run"
		measure_cost plain-stdlib.py timeout 120 "${program[@]}"
		measure_recording stdlib.py "${program[@]}"
		guest_profile perf.data '"\(.function | sub(".*[.]"; "")) \(.file | sub(".*/"; ""))"' >"ours-stdlib.py.$run"
		jitdump report --json --by process 2>/dev/null | jq '.rows[].pid' |
			xargs -I @ rm -f /tmp/jit-@.dump /tmp/perf-@.map
	done
	agreement_rows stdlib.py py-spy
	recording_rows stdlib.py
	row 'ms of CPU, with all of record' cpu-record-stdlib.py python cpu-plain-stdlib.py 1.1
}

readonly jfr_options=(-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
	'-XX:StartFlightRecording=settings=profile,jdk.ExecutionSample#period=1ms,filename=flight.jfr')

javac_on_the_http_client() {
	local run
	unzip -q /usr/lib/jvm/openjdk-17/src.zip 'java.net.http/*'
	find java.net.http -name '*.java' ! -name module-info.java >files
	local arguments=(-nowarn --patch-module java.net.http=java.net.http -d classes @files)
	for ((run = 0; run < RUNS; run++)); do
		measure_cost plain-javac timeout 300 javac "${arguments[@]}"
		measure_cost jfr timeout 300 javac "${jfr_options[@]/#/-J}" "${arguments[@]}"
		jfr_profile flight.jfr >"peer-javac.$run"
		measure_recording javac javac "${arguments[@]}"
		guest_profile perf.data .function | without_addresses >"ours-javac.$run"
		sample unnamed "$(jitdump export --guest --format folded 2>/dev/null |
			awk -F ';' '{ n = $NF; sub(/.* /, "", n); all += n * NF; left += n * gsub(/\[interpreted code/, "") }
				END { print 100 * left / all }')"
	done
	agreement_rows javac JFR
	recording_rows javac
	sample percent 1
	row 'percent of Java frames with no method' unnamed '1 percent' percent 1
	row 'ms of CPU, with JFR' cpu-jfr javac cpu-plain-javac
	row 'ms of CPU, with all of record' cpu-record-javac javac cpu-plain-javac 1.1
}

# The share of each handler in the two together, as JFR samples no other thread.
shop() {
	local run
	javac -d shop "$ROOT/tests/e2e/workloads/Shop.java"
	for ((run = 0; run < RUNS; run++)); do
		timeout 60 java "${jfr_options[@]}" -cp shop Shop 4000 >/dev/null
		sample jfr-b "$(jfr print --events jdk.ExecutionSample --stack-depth 64 flight.jfr |
			awk '/Shop.requestA\(/ { a++ } /Shop.requestB\(/ { b++ } END { print 100 * b / (a + b) }')"
		timeout 60 jitdump record -- java -cp shop Shop 4000 2>/dev/null
		sample ours-b "$(jitdump report --json 2>/dev/null | jq '[.rows[] | select(.function | startswith("Shop.request"))] |
			100 * (.[] | select(.function == "Shop.requestB(List)").total_weight) / (map(.total_weight) | add)')"
	done
	table "percent of Shop's requests in requestB"
	row JFR jfr-b
	row 'jitdump (target: within 5)' ours-b
}

if [[ ! -x $runtimes/py-spy ]] || ! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	# shellcheck disable=SC2016 # quoted for the reader
	echo 'programs: SKIP: needs `scripts/deps all` and a perf that may record'
	exit
fi
echo "programs: $RUNS runs, $(nproc) CPUs, node $(node --version)"
for part in ${PARTS:-typescript python javac_on_the_http_client shop}; do
	"$part"
done
