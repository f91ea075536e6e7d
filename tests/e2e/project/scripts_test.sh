# shellcheck shell=bash
# scripts/demo, and scripts/deps on a pretend system that cannot install anything.

# mock NAME [BODY]: a program on the pretend system. By default it logs its call and succeeds.
mock() {
	printf '#!/bin/sh\n%s\n' "${2:-echo \"$1 \$*\" >>\"$PWD/calls\"}" >"system/$1"
	chmod +x "system/$1"
}

# pretend_system UID: has what the group "build" needs, and nothing more.
pretend_system() {
	local program
	mkdir system
	for program in bash dirname env mkdir realpath; do
		ln -s "$(command -v "$program")" system/
	done
	for program in cc make objdump; do
		mock "$program" true
	done
	mock pkg-config 'exit 1'
	mock grep 'exit 1'
	mock id "echo $1"
	: >calls
}

deps() {
	env -i "PATH=$PWD/system" "BUILD=$PWD/build" "$ROOT/scripts/deps" "$@"
}

test_deps_does_nothing_when_nothing_is_missing() {
	pretend_system 0
	mock apt-get
	assert_status 0 deps build
	assert_equal "$(cat calls out err)" '' 'calls and output'
}

test_deps_names_and_installs_only_what_is_missing() {
	pretend_system 0
	mock apt-get
	assert_status 0 deps demo
	assert_match '^deps: missing: linux-perf$' err
	assert_match '^apt-get install( -[a-z-]+)* linux-perf$' calls
}

test_deps_uses_sudo_when_not_root() {
	pretend_system 1000
	mock apt-get
	assert_status 1 deps demo
	assert_match 'as root, run: apt-get install linux-perf$' err
	mock sudo
	assert_status 0 deps demo
	assert_match '^sudo .*apt-get install .* linux-perf$' calls
	assert_no_match '^apt-get' calls
}

test_deps_fails_when_the_install_does() {
	pretend_system 0
	mock apt-get 'exit 100'
	assert_status 100 deps demo
}

test_deps_names_the_packages_on_another_system() {
	pretend_system 0
	assert_status 1 deps
	assert_match '^deps: missing: linux-perf .* check .*clang-tidy' err
	assert_match 'no apt-get' err
}

test_deps_takes_samply_from_conda_forge_only_when_missing() {
	pretend_system 0
	mock apt-get true
	assert_status 0 deps test
	assert_match 'missing: samply; its tests are skipped' err
	mock micromamba
	assert_status 0 deps test
	assert_match "^micromamba create .*-p $PWD/build/deps -c conda-forge samply\$" calls
	mock samply
	assert_status 0 deps test
	assert_equal "$(wc -l <calls)" 1 'calls of micromamba'
}

test_deps_refuses_an_unknown_group() {
	pretend_system 0
	assert_status 2 deps everything
	assert_match "unknown group 'everything'" err
}

test_demo_prints_function_tier_and_line_or_why_it_cannot() {
	local line
	need_x86_64
	need_perf
	line=$(grep -n '# hot line' "$ROOT/tools/minijit/examples/hot.mj" | cut -d: -f1)
	# Through a pipe, which perf record takes for its output unless told otherwise.
	"$ROOT/scripts/demo" | cat >out
	assert_match '^\$ jitdump record -- minijit ' out
	assert_match '% +\[\.] Optimized: .*hot\.mj:' out
	assert_match "% +hot\\.mj:$line " out
	[[ -s $BUILD/demo/perf.jit.data && -s $BUILD/demo/profile.html ]] || fail "the results are not under $BUILD/demo"
	assert_equal "$(find . -mindepth 1 ! -name out ! -path './.debug')" '' \
		'files in the working folder and in HOME'

	# In the same test, since two runs at once would share the demo's folder.
	assert_status 1 without_perf "$ROOT/scripts/demo"
	assert_match 'perf is not allowed to profile here .*perf_event_paranoid is -?[0-9]' err
	assert_match 'seccomp filter .*perf_event_open.*--cap-add PERFMON' err
	assert_no_match 'perf report' out
}
