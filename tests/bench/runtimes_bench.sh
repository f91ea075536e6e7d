#!/usr/bin/env bash
# How much of a real program's profile each runtime lets us explain. Needs `scripts/deps all`.
# PARTS=NAMES picks among the functions on its last lines.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

export HOME=$scratch
readonly newer=$BUILD/deps/runtimes lib=$BUILD/deps/lib/node_modules/typescript/lib
readonly tsc=("$lib/_tsc.js" --noEmit --target esnext --lib 'esnext,dom' --skipLibCheck false "$lib/typescript.d.ts")

# guest_share FILTER: of the samples that are not the compiler's, the collector's or another program's.
guest_share() {
	jitdump report --guest --by line --json 2>/dev/null | jq '
		[.rows[] | select(.function | IN("[compiler]", "[gc]", "[other programs]") | not)] |
		100 * (map(select('"$1"').self_weight) | add // 0) / (map(.self_weight) | add)'
}

# explain LABEL COMMAND...
explain() {
	timeout 300 jitdump record -- "${@:2}" >output 2>log || die "$(tail log)"
	printf '  %-34s %8.1f %8.1f %8.1f %8.1f\n' "$1" \
		"$(sed -nE 's/^ +unnamed +([0-9.]+)%.*/\1/p' log | awk '{ unnamed = $1 } END { print 100 - unnamed }')" \
		"$(sed -nE 's/^ +stacks +([0-9.]+)%.*/\1/p' log)" \
		"$(guest_share '.function | startswith("[") | not')" "$(guest_share '.line')"
	jitdump report --json --by process 2>/dev/null | jq '.rows[].pid' | xargs -I @ rm -f /tmp/jit-@.dump /tmp/perf-@.map
}

javascript() {
	explain 'node: tsc' node "${tsc[@]}"
	explain 'newest node: tsc' "$newer/bin/node" "${tsc[@]}"
	explain 'deno: tsc' "$newer/bin/deno" run -A --unstable-detect-cjs "${tsc[@]}"
	explain 'bun: tsc' "$newer/bin/bun" "${tsc[@]}"
	echo 'load(arguments[0]); ts.transpile(readFile(arguments[1]).slice(0, 2e6));' >transpile.js
	explain "jsc: TypeScript's transpiler" jsc transpile.js -- "$lib/typescript.js" "$lib/_tsc.js"
}

java() {
	unzip -q /usr/lib/jvm/openjdk-17/src.zip 'java.net.http/*'
	find java.net.http -name '*.java' ! -name module-info.java >files
	explain 'java: javac' javac -nowarn --patch-module java.net.http=java.net.http -d classes @files
}

python() {
	explain 'python: difflib, ast and pprint' "$newer/bin/python" "$ROOT/tests/e2e/workloads/stdlib.py"
}

ruby() {
	LC_ALL=C.UTF-8 PATH=$newer/bin:$PATH explain 'ruby: RDoc' rdoc -q -o rdoc "$newer"/lib/ruby/[0-9]*/bundler
}

php() {
	# shellcheck disable=SC2016 # PHP's dollars
	echo '<?php require "/usr/share/php/PhpParser/autoload.php";
		$parser = (new PhpParser\ParserFactory)->create(PhpParser\ParserFactory::PREFER_PHP7);
		for ($i = 0; $i < 10; $i++)
			foreach (glob("/usr/share/php/PhpParser/{.,*}/*.php", GLOB_BRACE) as $file)
				(new PhpParser\PrettyPrinter\Standard)->prettyPrintFile($parser->parse(file_get_contents($file)));' >parse.php
	explain 'php: PHP-Parser' php parse.php
}

dotnet() {
	local home=$newer/lib/dotnet
	seq 5000 | awk '{ printf "class C%d { int F(int n) { var s = 0; for (var i = 0; i < n; i++) s += i * %d; return s; } }\n", $1, $1 }' >many.cs
	DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 explain 'dotnet: the C# compiler' "$home/dotnet" "$home"/sdk/*/Roslyn/bincore/csc.dll \
		-nologo -t:library "-r:$(echo "$home"/shared/Microsoft.NETCore.App/*/System.Private.CoreLib.dll)" many.cs
}

erlang() {
	local stdlib=(/usr/lib/erlang/lib/stdlib-*)
	explain 'erlang: erlc' erlc -I "${stdlib[0]}/include" "${stdlib[0]}"/src/{erl_lint,lists}.erl
}

luajit() {
	explain 'luajit: luacheck' luajit /usr/bin/luacheck -qqq --no-config --only 0 -- /usr/share/lua/5.1/luacheck /usr/share/luajit*
}

if [[ ! -d $newer ]] || ! perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null; then
	# shellcheck disable=SC2016 # quoted for the reader
	echo 'runtimes: SKIP: needs `scripts/deps all` and a perf that may record'
	exit
fi
printf '\n%-36s %8s %8s %8s %8s\n' 'percent of samples, in one run' named whole function line
for part in ${PARTS:-javascript java python ruby php dotnet erlang luajit}; do
	"$part"
done
