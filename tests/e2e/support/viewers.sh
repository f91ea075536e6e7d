# shellcheck shell=bash
# Exports as their real viewers read them. Both readers leave FILE.stacks, with a line per stack:
# "SAMPLES<tab>ROOT<tab>...<tab>LEAF". A tab, as a name may hold any printable character.

# firefox_rows NAME JAVASCRIPT ARGUMENTS...: asks the loader, and has the script print rows from
# the answer.
firefox_rows() {
	profiler-cli "${@:3}" --json | node -e '
		const answer = JSON.parse(require("fs").readFileSync(0));
		const row = (...fields) => console.log(fields.join("\t"));'"$2" >"$1"
}

# load_in_firefox FILE: through the Firefox Profiler's own loader. For all threads together, leaves
#   FILE.threads     PID, TID, NAME
#   FILE.stacks
#   FILE.categories  SAMPLES, CATEGORY, SUBCATEGORY
#   FILE.markers     NAME, TEXT, in the order of time
#   FILE.info        the loader's own summary
load_in_firefox() {
	need node profiler-cli
	(
		# It holds the daemon's socket, whose path must be short.
		PROFILER_CLI_SESSION_DIR=$(mktemp -d)
		export PROFILER_CLI_SESSION_DIR PROFILER_CLI_NO_SYMBOLICATE=1
		trap 'profiler-cli stop >/dev/null || :; rm -rf "$PROFILER_CLI_SESSION_DIR"' EXIT
		start_loader "$1"
		ask_firefox "$1"
	)
}

# It waits only half a second for its daemon, which on a busy machine goes on to start later.
start_loader() {
	! profiler-cli load --session test "$1" >/dev/null 2>loader.err || return 0
	grep -q 'did not become ready' loader.err || fail "$(<loader.err)"
	for _ in $(seq 100); do
		! { profiler-cli session use test && profiler-cli profile info; } &>>loader.err || return 0
		sleep 0.2
	done
	fail "$(tail loader.err)"
}

ask_firefox() {
	local all
	profiler-cli profile info >"$1.info"
	firefox_rows "$1.threads" 'answer.threads.forEach(t => row(t.pid, t.tid, t.name))' thread list
	all=$(seq -s , -f 't-%g' 0 $(($(wc -l <"$1.threads") - 1)))
	firefox_rows "$1.stacks" '
		(function walk(node, path) {
			if (node.selfSamples)
				row(node.selfSamples, ...path);
			node.children.forEach(child => walk(child, [...path, child.name]));
		})(answer.regularCallTree, [])' thread samples-top-down --thread "$all" --max-lines 100000
	firefox_rows "$1.categories" '
		for (const category of answer.categoryBreakdown.categories)
			for (const part of category.subcategories)
				row(part.samples, category.name, part.name)' thread samples --thread "$all"
	firefox_rows "$1.markers" 'answer.flatMarkers.forEach(m => row(m.name, m.label))' \
		thread markers --list --limit 100000 --thread "$all"
}

# load_in_pprof FILE [OPTIONS]: an inlined frame ends in " (inline)".
load_in_pprof() {
	need pprof
	assert_status 0 pprof -traces -sample_index=samples "${@:2}" "$1"
	assert_no_match . err
	awk '
		/^-+[+]-+$/ { if (stack) print count stack; stack = ""; in_traces = 1; next }
		!in_traces || /^ *tier:  / { next }
		!stack { count = $1 }
		{ stack = "\t" substr($0, 14) stack }' out >"$1.stacks"
}

# samples_in FILE [REGEX]: adds up the first column.
samples_in() {
	share "${2:-.}" "$1"
}

# assert_samples PERCENT REGEX FILE: the rows that match hold at least this share of the samples.
assert_samples() {
	assert_at_least "$((100 * $(samples_in "$3" "$2") / $(samples_in "$3")))" "$1" \
		"$(sort -rn "$3" | sed -n 1,10p)"$'\n'"share of $2"
}
