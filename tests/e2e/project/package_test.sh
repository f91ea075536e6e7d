# shellcheck shell=bash
# The release: its tarball, its man pages, --help and bash completion.

version=$(sed -n 's/.*JITDUMP_VERSION "\(.*\)"/\1/p' "$ROOT/libjitdump/include/jitdump.h")
readonly version release=jitdump-$version

# make_in TREE ARGUMENT...: in the tree's own build/, not the one under test.
make_in() {
	env -u BUILD make -s -C "$@"
}

# Leaves a git clone of the project in clone/. A tree with no history is committed first.
clone_project() {
	local origin=$ROOT
	need git
	if [[ ! -e $ROOT/.git ]]; then
		make -s -C "$ROOT" "BUILD=$PWD/packed" dist
		tar xf "packed/$release.tar.gz"
		mv "$release" origin
		rm -r origin/build
		origin=$PWD/origin
		git -C origin init -q -b main
		git -C origin add -f .
		git -C origin -c user.name=Test -c user.email=test@example.org commit -q -m Import
	fi
	git clone -q "$origin" clone
}

# shellcheck disable=SC2046 # pkg-config prints several words
test_tarball_and_clone_install_a_working_product() {
	need_x86_64
	need_perf
	clone_project
	make_in clone dist
	tar xf "clone/build/$release.tar.gz"
	# They hold the same files, so one build speaks for both.
	diff -r -x .git -x build clone "$release"
	cc -fsyntax-only "$release/build/jitdump.c"
	make_in "$release" -j"$(nproc)" CFLAGS=-O0 "PREFIX=$PWD/prefix" install
	cp "$release"/docs/examples/{one_line.c,arena.h} .
	rm -rf clone origin "$release"

	export PATH=$PWD/prefix/bin:$PATH PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
	assert_equal "$(command -v jitdump)" "$PWD/prefix/bin/jitdump" 'the command'
	cc -o one_line one_line.c $(pkg-config --cflags --libs jitdump) "-Wl,-rpath,$PWD/prefix/lib"
	jitdump record -e cpu-clock:u -- ./one_line
	jitdump report >ours
	assert_share 80 count_down ours
	perf_rows perf.jit.data sym >stock
	assert_share 80 count_down stock
}

test_tarball_is_reproducible() {
	local tarball=build/$release.tar.gz
	clone_project
	make_in clone dist
	(umask 077 && git clone -q clone other)
	find other -type f -exec touch -d 2001-02-03 {} +
	touch other/docs/untracked
	TZ=Asia/Tokyo make_in other dist
	cmp "clone/$tarball" "other/$tarball"

	tar xf "clone/$tarball"
	[[ -x $release/scripts/test ]] || fail 'scripts are not executable'
	make_in "$release" dist
	cmp "clone/$tarball" "$release/$tarball"
}

subcommands() {
	jitdump --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p' | grep .
}

# Those in the usage lines and the option table of a subcommand's --help.
options_of() {
	jitdump "$1" --help | sed -nE '/^(Usage:| +jitdump) /p; /^Examples:/q; s/^ +(-.*)/\1/p' |
		sed -E 's/([^ ])  .*/\1/' | grep -oP '(?<![\w-])--?[a-zA-Z][\w-]*' | sort -u
}

test_version() {
	assert_equal "$(jitdump --version)" "jitdump $version" version
}

test_each_help_has_examples() {
	local commands command
	commands=$(subcommands)
	for command in $commands; do
		jitdump "$command" --help | sed -n '/^Examples:$/,$p' >examples
		assert_match "^  jitdump $command " examples
	done
}

install_man_pages() {
	need groff
	make -s -C "$ROOT" "BUILD=$PWD/build" "MANDIR=$PWD/man" install-man
}

# render PAGE [GROFF OPTION]...
render() {
	groff -man -Tascii -P-cbou "${@:2}" "$1"
}

test_man_pages_have_the_version_and_no_warnings() {
	local page
	install_man_pages
	for page in man/man1/jitdump.1 man/man3/libjitdump{,-profiler}.3; do
		render "$page" -ww >text 2>warnings
		assert_equal "$(cat warnings)" '' "warnings for $page"
		assert_match "^jitdump $version " text
		assert_no_match '.{81}' text
	done
}

# subsection TITLE FILE
subsection() {
	awk -v title="   $1" '/^(   )?[^ ]/ { inside = $0 == title } inside' "$2"
}

test_man_page_has_each_subcommand_with_its_options() {
	local commands command options option group
	install_man_pages
	render man/man1/jitdump.1 -rLL=999n >page
	commands=$(subcommands)
	for command in $commands; do
		subsection "$command" page >text
		for group in input selection profile; do
			! grep -q "It takes the .*$group" text || subsection "${group^} options" page >>text
		done
		options=$(options_of "$command")
		for option in $options; do
			assert_match "^ +(-., )?$option(,| |\$)" text
		done
	done
}

test_each_exported_function_has_a_man_page() {
	local library functions function
	install_man_pages
	for library in jitdump jitdump-profiler; do
		functions=$(nm -D --defined-only --with-symbol-versions "$BUILD/lib/lib$library.so" |
			sed -n '/PRIVATE/d; s/.* T \(.*\)@@.*/\1/p' | grep .)
		for function in $functions; do
			render "man/man3/$function.3" >page
			assert_match "\b$function\(\)" page
			assert_match "^ +[a-z].*[ *]$function\(([a-z]|\$)" page
		done
	done
}

test_man_pages_have_the_prototypes_of_the_headers() {
	local library
	install_man_pages
	for library in jitdump jitdump-profiler; do
		render "man/man3/lib$library.3" | sed -n '/#include/,/Build with/p' | sed '$d' >synopsis.c
		assert_match '\);$' synopsis.c
		cc -fsyntax-only -Werror -I"$ROOT/libjitdump/include" synopsis.c
	done
}

# completions LINE: all that a real interactive bash offers at the end of LINE, sorted, on one line.
completions() {
	cat >bashrc <<-'END'
		${FRAMEWORK:+. "$FRAMEWORK"}
		. "$ROOT/scripts/jitdump.bash"
		bind '"\C-o": insert-completions'
		bind -x '"\C-t": printf %s "$READLINE_LINE" >line; READLINE_LINE='
	END
	rm -f line
	# In a session of its own, bash leaves the tester's terminal alone.
	printf '%s\017\024\n' "$1" | INPUTRC=/dev/null setsid -w bash --rcfile bashrc -i &>terminal
	[[ $(<line) != "$1" ]] || return 0
	sed "s|^${1%"${1##*[ =]}"}||" line | xargs -r printf '%s\n' | sort -u | paste -sd ' '
}

assert_completes() {
	assert_equal "$(completions "$1")" "$2" "completions of '$1'"
}

test_completion_has_each_subcommand_with_its_options() {
	local commands command options option
	commands=$(subcommands)
	assert_completes 'jitdump help ' "$(sort <<<"$commands" | paste -sd ' ')"
	for command in $commands; do
		assert_completes "jitdump ${command%?}" "$command"
		completions "jitdump $command -" >offered
		options=$(options_of "$command")
		for option in $options --help; do
			assert_match "(^| )$option( |\$)" offered
		done
	done
}

test_completion_of_values() {
	mkdir dumps
	touch dumped.data
	assert_completes 'jitdump --v' --version
	assert_completes 'jitdump report --t' '--tid --to --top --tree'
	assert_completes 'jitdump report --by ' 'compilation event function line module op process thread tier'
	assert_completes 'jitdump report --by=' 'compilation event function line module op process thread tier'
	assert_completes 'jitdump report --by=ti' tier
	assert_completes 'jitdump report --top ' ''
	assert_completes 'jitdump inject --lines ' 'ir src'
	assert_completes 'jitdump export --format ' 'folded gecko html pprof svg'
	assert_completes 'jitdump inject -i dumpe' dumped.data
	assert_completes 'jitdump inject --search dump' dumps
	assert_completes 'jitdump check --json dumpe' dumped.data
	assert_completes 'jitdump record --runtime ' "$(
		sed -n 's/^\t\.name = "\(.*\)",/\1/p; $a none' "$ROOT/tools/jitdump/runtimes/"*.c |
			sort | paste -sd ' '
	)"
}

assert_completes_recorded_command() {
	touch script.toy
	assert_completes 'jitdump record -F 99 -- jitdum' jitdump
	assert_completes 'jitdump record -- ./my-jit --by scr' script.toy
}

test_completion_of_the_recorded_command() {
	assert_completes_recorded_command
}

test_completion_hands_over_to_that_of_the_recorded_command() {
	export FRAMEWORK=/usr/share/bash-completion/bash_completion
	[[ -e $FRAMEWORK ]] || skip 'bash-completion is not installed'
	assert_completes_recorded_command
	assert_completes 'jitdump record -- jitdump report --by ti' tier
}
