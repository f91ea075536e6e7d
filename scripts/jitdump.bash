# shellcheck shell=bash
# Bash completion for jitdump(1). It works with or without the bash-completion package.

# _jitdump_offer COMPGEN-OPTION...: those that start with the caller's $word.
_jitdump_offer() {
	[[ $1 == -W ]] || compopt -o filenames
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_jitdump_options() {
	local search='--search -f --force -v --verbose'
	local input="-i --input $search" profile='--guest --focus'
	local selection='--from --to -p --pid -t --tid -e --event --no-inline'
	case $1 in
	record) echo "--runtime --wall -a -c -e -F -g -k -o -p -t -z $(perf record --list-opts 2>/dev/null)" ;;
	inject) echo "$input -o --output --lines --no-inline --keep-stacks -j --jit" ;;
	report) echo "$input $selection $profile --by --tree --callers --sort --top --min-share --as-sampled --json" ;;
	diff) echo "$search $selection $profile --fail-above --top --as-sampled --json -o --output --format --no-source" ;;
	annotate) echo "$input $selection -a --all --full --as-sampled --json" ;;
	export) echo "$input $selection $profile -o --output --format --no-source --as-sampled" ;;
	check) echo '-v --verbose --json --list' ;;
	show) echo '--json --code' ;;
	esac
}

# _jitdump_value OPTION: fails if the option takes no value.
_jitdump_value() {
	case $1 in
	-i | --input | -o | --output) _jitdump_offer -f ;;
	--search) _jitdump_offer -d ;;
	--lines) _jitdump_offer -W 'src ir' ;;
	--by) _jitdump_offer -W 'function tier line op module thread process event compilation' ;;
	--sort) _jitdump_offer -W 'self total' ;;
	--format) _jitdump_offer -W 'html gecko pprof folded svg' ;;
	--call-graph) _jitdump_offer -W 'fp dwarf lbr' ;;
	--runtime)
		_jitdump_offer -W 'node deno bun java luajit erlang python php jsc dotnet ruby llvm numba itt none
			chromium firefox postgresql wasmtime wasmer qemu mono dart'
		;;
	-p | --pid | -t | --tid | -e | --event | --top | --min-share | -F | --freq | -c | --count) ;;
	--from | --to | --focus | --callers | --fail-above) ;;
	*) return 1 ;;
	esac
}

# _jitdump_recorded_command INDEX: the words from INDEX on are a command line of their own.
_jitdump_recorded_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		_jitdump_offer -c
	else
		_jitdump_offer -f
	fi
}

_jitdump() {
	local commands='record inject report diff annotate export check show'
	local command=${COMP_WORDS[1]} word=$2 previous=$3 i
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		[[ $word != -* ]] || commands='--help --version'
		_jitdump_offer -W "$commands help"
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ $command == record && ${COMP_WORDS[i]} == -- ]]; then
			_jitdump_recorded_command $((i + 1))
			return
		fi
	done
	# Readline splits --option=value into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	_jitdump_value "$previous" && return
	case $command,$word in
	help,*) _jitdump_offer -W "$commands" ;;
	check,-* | show,-* | diff,-*) _jitdump_offer -W "$(_jitdump_options "$command") --help" ;;
	check,* | show,* | diff,*) _jitdump_offer -f ;;
	annotate, | annotate,[!-]*) ;;
	*) _jitdump_offer -W "$(_jitdump_options "$command") --help" ;;
	esac
}

complete -F _jitdump jitdump
