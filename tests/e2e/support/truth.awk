# Holds the samples that `perf script` printed against the log of truth_jit.
# Usage: awk -v timed=0|1 -v floor=COUNT -f truth.awk truth.log SAMPLES
#
# A sample reads "TID [TIME:] ADDRESS SYMBOL (DSO)", and may have its source line below it. Without
# times, a thread must have run each lane under one name only. Samples outside the lanes go to the
# standard output. Fails on any wrong name or line, and when too little was checked.

# A lane is 16 bytes long: its addresses differ only in the last hexadecimal digit.
function lane_of(address) {
	return "x" substr(address, 1, length(address) - 1)
}

function fault(text) {
	if (++faults <= 10)
		print text >"/dev/stderr"
}

function find_run(key, time,    i, run) {
	for (i = 1; i <= run_count[key]; i++) {
		run = runs[key, i]
		if (!timed || (start[run] <= time && time <= end[run]))
			return run
	}
	return 0
}

FILENAME == ARGV[1] {
	key = $1 SUBSEP lane_of($4)
	runs[key, ++run_count[key]] = FNR
	start[FNR] = $2 + 0
	end[FNR] = $3 + 0
	name[FNR] = $5
	line[FNR] = "truth.src:" $6
	lanes[lane_of($4)]
	samples_of[$5] = 0
	if (!timed && name[runs[key, 1]] != $5)
		fault("the log is ambiguous without times: " $0)
	next
}

$1 !~ /^[0-9]+$/ {
	if (current && $1 != line[current])
		fault("wrong line: " $1 " in " name[current] ", expected " line[current])
	next
}

!(lane_of($(2 + timed)) in lanes) {
	current = 0
	print
	next
}

{
	checked++
	current = find_run($1 SUBSEP lane_of($(2 + timed)), $2 + 0)
	if (!current)
		fault("nothing ran there and then: " $0)
	else if ($(3 + timed) != name[current])
		fault("wrong name: " $0 ", expected " name[current])
	if (current)
		samples_of[name[current]]++
}

END {
	for (expected in samples_of)
		if (!samples_of[expected])
			fault("no sample in " expected)
	if (checked < floor)
		fault("expected at least " floor " samples in JIT code")
	if (faults)
		print faults " faults in " checked + 0 " samples" >"/dev/stderr"
	exit faults > 0
}
