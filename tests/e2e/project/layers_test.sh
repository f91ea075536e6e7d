# shellcheck shell=bash
# Includes go one way. docs/architecture.md draws the same layers.

# Each folder, and the others whose headers it may include. A folder stands for those inside it too.
readonly layers='
libjitdump/base
libjitdump/format               base include
libjitdump/emitter              base format include
libjitdump/analysis/code        base format
libjitdump/analysis/unwind      base format analysis/code
libjitdump/analysis/symbols     base format analysis/code analysis/unwind
libjitdump/analysis/profile     base format analysis/symbols
libjitdump/analysis/render      base format analysis/profile
libjitdump/profiler/live        base format include analysis/code analysis/unwind analysis/symbols emitter/observer.h
libjitdump/profiler/sampler     base format include analysis profiler/live emitter/messages.h emitter/process.h
tools/jitdump/support           base analysis/render
tools/jitdump/runtimes          base format support analysis/symbols/frame.h
tools/jitdump/readers/perfdata  base format analysis support
tools/jitdump/readers/scripts   base analysis support runtimes
tools/jitdump/readers/dumps     base format analysis support runtimes readers/scripts readers/native/jit_object.h
tools/jitdump/readers/code      base analysis/unwind support readers/dumps/source.h
tools/jitdump/readers/native    base format analysis support readers/perfdata
tools/jitdump/replay            base format analysis support runtimes readers
tools/jitdump/commands/record   @command emitter/settings.h emitter/records.h commands/inject commands/report
tools/jitdump/commands/inject   @command
tools/jitdump/commands/report   @command
tools/jitdump/commands/diff     @command commands/annotate commands/page
tools/jitdump/commands/annotate @command
tools/jitdump/commands/export   @command commands/page
tools/jitdump/commands/page     @command commands/annotate commands/report
tools/jitdump/commands/check    @command
tools/jitdump/commands/show     @command
'
readonly below_commands='base format include analysis support runtimes readers replay commands/commands.h'

# wrong_includes TREE: prints each include that the table forbids, and each folder that it lacks.
wrong_includes() {
	(cd "$1" && grep -r '^#include "' --include='*.[ch]' libjitdump tools/jitdump/*/) |
		LAYERS=${layers//@command/$below_commands} awk -F '[:"]' '
			BEGIN {
				count = split(ENVIRON["LAYERS"], rows, "\n")
				for (i = 1; i <= count; i++)
					if (split(rows[i], words, " "))
						allowed[words[1]] = rows[i]
			}
			$1 ~ /^libjitdump\/include\// { next }
			{
				folder = $1
				sub(/\/[^\/]*$/, "", folder)
				count = split(allowed[folder], words, " ")
				sub(/^(libjitdump|tools\/jitdump)\//, "", words[1])
				for (i = 1; i <= count; i++)
					if ($3 == words[i] || index($3, words[i] "/") == 1)
						next
				print $1 " includes " $3
			}'
}

test_includes_go_one_way() {
	assert_equal "$(wrong_includes "$ROOT")" '' 'forbidden includes'
}

test_a_wrong_include_would_be_noticed() {
	mkdir -p libjitdump/{emitter,new} tools/jitdump/commands/export
	echo '#include "analysis/code/code.h"' >libjitdump/emitter/a.c
	echo '#include "base/base.h"' | tee libjitdump/emitter/b.c >libjitdump/new/c.c
	echo '#include "commands/report/report.h"' >tools/jitdump/commands/export/d.h
	assert_equal "$(wrong_includes . | cut -d ' ' -f 1 | sort | paste -sd ' ')" \
		'libjitdump/emitter/a.c libjitdump/new/c.c tools/jitdump/commands/export/d.h'
}
