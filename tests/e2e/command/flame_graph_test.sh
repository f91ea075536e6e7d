# shellcheck shell=bash
# Flame graphs and folded stacks, as an XML parser and flamegraph.pl read them.

readonly flamegraph_pl=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
readonly boxes='//*[@id="frames"]/*' replaced=$'\xef\xbf\xbd'

# record_stacks COMMAND...
record_stacks() {
	need_x86_64
	JITDUMP=dump,dir=$PWD record --no-buildid-cache -F 999 -g -- "$@" >/dev/null
}

# xpath FILE EXPRESSION: fails unless the file is well-formed.
xpath() {
	xmllint --xpath "$2" "$1"
}

# box_of FILE NAME PATH: a value of the first box with that name.
box_of() {
	xpath "$1" "string(${boxes}[starts-with(*[1], '$2"$'\n'"')]/$3)"
}

folded_total() {
	awk '{ sum += $NF } END { print sum + 0 }' "$1"
}

test_graph_and_folded_stacks_hold_every_sample() {
	local samples
	need xmllint
	record_stacks minijit "$ROOT/tools/minijit/examples/hot.mj"
	samples=$(perf script -i perf.data -G -F tid | wc -l)
	jitdump export -o p.svg
	jitdump export -o p.folded

	assert_equal "$(folded_total p.folded)" "$samples" 'folded samples'
	grep -E ';mid \(.*hot.mj:13\) \[Optimized\];leaf_hot \(.*:4\) \[Optimized\] ' p.folded >hot
	assert_at_least "$(folded_total hot)" $((samples / 2)) 'samples of the hot stack'

	box_of p.svg all '*[1]' >root
	assert_match "^total 100.00% \($samples samples\)" root
	xpath p.svg "string(${boxes}[@class='inlined'][starts-with(*[1], 'leaf_hot')]/*[1])" >inlined
	assert_match '^Optimized, inlined, examples/hot.mj:4$' inlined
	xpath p.svg '//*[@class="tier"]/*[2]/text()' | awk '{ print $NF, $1 }' >legend
	assert_share 50 Optimized legend
	assert_share 1 Baseline legend
	assert_share 99.9 . legend
	assert_at_most "$(share . legend)" 100.1 'sum of the legend'
	assert_no_match "$ROOT" p.svg
}

test_boxes_hang_from_their_callers_in_their_tiers_colours() {
	need xmllint
	printf '%s\n' $'2\tA\tmain\tB\tz' $'1\tA\tmain\tA\ty' $'1\tA\tmain' | made_profile svg >p.svg
	assert_equal "$(box_of p.svg main '*[2]/@width')" 975.00
	assert_equal "$(box_of p.svg y '*[2]/@x') $(box_of p.svg y '*[2]/@width')" '12.00 243.00'
	assert_equal "$(box_of p.svg z '*[2]/@x') $(box_of p.svg z '*[2]/@width')" '256.00 487.00'
	assert_equal "$(box_of p.svg z '*[2]/@y')" $(($(box_of p.svg main '*[2]/@y') + 20))
	assert_equal "$(box_of p.svg z '*[2]/@fill')" \
		"$(xpath p.svg 'string(//*[@class="tier"][*[2] = "B 50.00%"]/*[1]/@fill)')"
	[[ $(box_of p.svg z '*[2]/@fill') != "$(box_of p.svg y '*[2]/@fill')" ]] ||
		fail 'two tiers have one colour'
}

test_folded_counts_are_weights_only_where_periods_vary() {
	printf '7\tT\t%s\n' b a b | made_profile folded >even
	assert_equal "$(<even)" $'a [T] 1\nb [T] 2'
	printf '%s\tT\t%s\n' 1 b 90 a 2 b | made_profile folded >uneven
	assert_equal "$(<uneven)" $'a [T] 90\nb [T] 3'
}

test_recorded_awkward_names_stay_text() {
	need xmllint
	record_stacks awkward_names
	jitdump export -o p.svg
	jitdump export -o p.folded
	xpath p.svg 'string(//*[@id="frames"])' >text
	grep -qF "a\"b'c\\d<e>&f;g h${replaced}[31mi${replaced}j" text || fail "$(<text)"
	assert_match '^T"<&>, q"<&;.src:7$' text
	assert_match "&f:g h$replaced.31mi${replaced}j \(q\"<&:.src:7\) \[T\"<&>\] [0-9]+\$" p.folded
	assert_no_match $'\e' p.folded
}

test_markup_in_names_adds_no_element() {
	local name=']]></title></script><script>alert(1)</script><!--&amp;'
	need xmllint
	printf '1\t%s\t%s\n' "$name" "$name"$'\xef\xbf\xbf\xed\xa0\x80' | made_profile svg >p.svg
	assert_equal "$(xpath p.svg 'count(//*[local-name() = "script"])')" 1 scripts
	assert_equal "$(xpath p.svg "string(${boxes}[2]/*[3])")" \
		"$name$replaced$replaced$replaced$replaced"
}

test_long_names_are_cut_between_characters() {
	need xmllint
	printf '1\tT\t%s\n' "$(printf '\u6f22%.0s' {1..3000})" | made_profile svg >p.svg
	assert_equal "$(xpath p.svg "string(${boxes}[2]/*[3])")" \
		"$(printf '\u6f22%.0s' {1..66})$(printf '\u2026')"
}

test_wide_profile_keeps_its_heavy_boxes_in_a_bounded_file() {
	need xmllint
	awk 'BEGIN {
		for (i = 0; i < 100000; i++)
			printf "1\tT%d\tgroup%d\tT\tleaf%d\n", i % 50, i % 50, i
		print "100000\tT\thot"
	}' | made_profile svg >p.svg
	assert_at_most "$(stat -c %s p.svg)" 100000 bytes
	assert_equal "$(box_of p.svg hot '*[2]/@x')" 500.00
	assert_match '100001 samples; 100000 frames too narrow or deep' p.svg
	assert_match 'other tiers' p.svg
}

test_deep_stack_needs_no_deep_recursion() {
	need xmllint
	awk 'BEGIN { printf "1"; for (i = 0; i < 100000; i++) printf "\tT\tf"; print "" }' >deep
	(ulimit -s 256 && made_profile svg <deep >p.svg && made_profile folded <deep >p.folded)
	assert_equal "$(awk -F ';' '{ print NF }' p.folded)" 100000 frames
	assert_equal "$(xpath p.svg "count($boxes)")" 2001 boxes
	assert_match '98000 frames too narrow or deep' p.svg
}

test_empty_profile_is_still_a_graph() {
	need xmllint
	made_profile svg </dev/null >p.svg
	assert_equal "$(xpath p.svg "count($boxes)")" 1 boxes
	assert_equal "$(made_profile folded </dev/null)" ''
}

test_flamegraph_pl_reads_folded_stacks() {
	need perl xmllint
	[[ -e $flamegraph_pl ]] || skip 'flamegraph.pl is not installed'
	printf '1\tT\tmain\tU\t%s\n' 'a;b' 'a;b' 'a;b' 'stub 12' | made_profile folded >p.folded
	assert_status 0 perl "$flamegraph_pl" p.folded
	assert_equal "$(<err)" '' warnings
	xpath out '//*[local-name() = "title"]/text()' >titles
	assert_match '^all \(4 samples' titles
	assert_match '^a:b \[U\] \(3 samples, 75' titles
	assert_match '^stub 12 \[U\] \(1 samples, 25' titles
}
