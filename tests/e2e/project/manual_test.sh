# shellcheck shell=bash
# The README and the docs, used as their reader would use them.

# follow PAGE: runs each command that it shows after a prompt, with only an installed jitdump. It
# starts in a folder that has the project's docs. Command N's output goes to $HOME/output.N.
follow() {
	need node
	need_perf
	make -s -C "$ROOT" "BUILD=$BUILD" install "PREFIX=$PWD/prefix"
	cp -r "$ROOT/docs" .
	awk '/^\$ / { printf "{ %s; } >~/output.%d\n", substr($0, 3), ++count }' "$ROOT/$1" >commands
	PATH=$PWD/prefix/bin:${PATH//$BUILD\/bin:/} COLUMNS=100 timeout 120 bash -ex commands 2>messages ||
		fail "$(tail -n 20 messages)"
	assert_match "$PWD/prefix/share/jitdump" messages
}

# output_of REGEX: the file that holds the output of the first command that matches.
output_of() {
	grep -m 1 -E -- "$1" commands | sed 's|.*>~/||'
}

test_the_readmes_commands_profile_a_real_program() {
	need tsc
	follow README.md
	assert_match '^Where time went: guest code .*Optimized' "$(output_of 'jitdump report')"
	assert_match '\[compiler]' "$(output_of 'jitdump report')"
	assert_match '<script' profile.html
}

test_the_walkthrough_finds_and_fixes_the_slow_line() {
	follow docs/walkthrough.md
	assert_share 60 'withoutRepeats +orders.js:16' "$(output_of 'report -i before.data --top')"
	assert_share 50 'orders.js:19 +withoutRepeats' "$(output_of 'by line')"
	assert_match 'kept.includes\(item\)' <(sed -n 19p docs/examples/orders.js)
	assert_share 60 'countCustomers' "$(output_of callers)"
	assert_match '^3000 customers paid' "$(output_of 'record -o before')"
	diff "$(output_of 'record -o before')" "$(output_of 'record -o after')"
	assert_match 'faster +withoutRepeats' "$(output_of 'jitdump diff')"
	assert_share 60 'withoutRepeats +orders.js:16' "$(output_of 'report -i kept')"
	[[ -s orders/profile.html && -s orders/diff.html ]] || fail 'a page is missing'
}

# The names that a Markdown viewer gives to a page's headings.
anchors_of() {
	sed -nE 's/^#+ //p' "$1" | tr '[:upper:]' '[:lower:]' | sed 's/[^a-z0-9 _-]//g; s/ /-/g'
}

test_every_link_leads_somewhere() {
	local page link target count=0
	for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
		while read -r link; do
			target=${link%%#*}
			target=${target:+${page%/*}/$target}
			[[ -e ${target:=$page} ]] || fail "$page links to $link, which does not exist"
			[[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <(anchors_of "$target") ||
				fail "$page links to $link, which has no such heading"
			count=$((count + 1))
		done < <(grep -oP '\]\(\K[^): ]+(?=\))' "$page" || true)
	done
	assert_at_least "$count" 50 links
}

test_the_readme_lists_every_page() {
	local page
	for page in "$ROOT"/docs/*.md; do
		assert_match "^\| \[.*]\(docs/${page##*/}\)" "$ROOT/README.md"
	done
}
