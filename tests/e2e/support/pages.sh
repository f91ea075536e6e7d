# shellcheck shell=bash
# Made recordings for the tests and the benchmark of HTML pages. Their names are in a perf map in the
# current folder.

# made_run SHRINKS STAYS GROWS: so many samples of 1 ms in each of these, in turn, under main.
made_run() {
	printf '%s 100 %s\n' 1000 main 2000 shrinks 3000 stays 4000 grows >perf-4000002.map
	printf 'event cpu-clock 0 clock\nmap 1000 100000 //anon\nsample 0 %x 2010 1010\nsample 0 %x 3010 1010\nsample 0 %x 4010 1010\n' "$@" |
		made_recording
}

# A million samples in 2,000 functions, with 250,000 different stacks that are 20 frames deep.
made_million() {
	awk 'BEGIN { for (i = 1; i <= 2000; i++) printf "%x 100 f%d\n", i * 256, i }' >perf-4000002.map
	awk 'BEGIN {
		print "event cpu-clock 0 clock\nmap 100 100000 //anon"
		for (i = 0; i < 250000; i++) {
			printf "sample 0 4"
			for (depth = 20; depth > 0; depth--)
				printf " %x", 256 * (1 + int(100 * depth * rand() ^ 8)) + 16
			print ""
		}
	}' | made_recording
}
