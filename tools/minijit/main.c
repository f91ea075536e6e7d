/*
 * minijit: a small JIT for x86-64 that shows how to use libjitdump. Start with profiling.c.
 *
 *	                                   +- interpreter
 *	source - lexer, parser - bytecode -+- baseline -------+- codegen, x86 - code_cache
 *	                                   +- ir - optimized -+
 *
 * runtime.c decides what to compile and when. parser.h defines the language.
 */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parser.h"
#include "profiling.h"
#include "runtime.h"

static const char help[] =
	"Usage: minijit [OPTION]... PROGRAM.mj\n"
	"Compiles the program as it runs, from its 'fn start()'.\n"
	"\n"
	"  --tier=interpreter  compile nothing\n"
	"  --tier=baseline     compile everything in the Baseline tier only\n"
	"  --tier=optimized    compile everything in the Optimized tier only\n"
	"  --interpret=N       interpret the first N calls of each function (default 0)\n"
	"  --no-slack          pack the code, leaving no gaps for stock perf's unwind data\n"
	"  --stats             print compilations, frees and reused addresses to stderr\n"
	"  --help              print this text\n"
	"\n"
	"To profile a program:\n"
	"  JITDUMP=1 perf record -k mono -g minijit PROGRAM.mj\n"
	"  perf inject --jit -i perf.data -o perf.jit.data\n"
	"  perf report -i perf.jit.data\n"
	"or, without perf:\n"
	"  JITDUMP_PROFILE=1 minijit PROGRAM.mj\n";

static _Noreturn void fail_usage(const char *problem, const char *argument)
{
	fprintf(stderr, "minijit: %s%s; see minijit --help\n", problem, argument);
	exit(2);
}

static uint64_t parse_count(const char *option)
{
	const char *digits = strchr(option, '=') + 1;
	char *end;

	errno = 0;

	uint64_t count = strtoull(digits, &end, 10);

	if (!isdigit((unsigned char)*digits) || *end || errno)
		fail_usage("expected a number of calls in ", option);
	return count;
}

int main(int argc, char **argv)
{
	struct options options = { .tiers = TIER_UP };
	const char *path = NULL;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--help"))
			return fputs(help, stdout) == EOF;
		if (!strcmp(argv[i], "--tier=interpreter"))
			options.tiers = ONLY_INTERPRETER;
		else if (!strcmp(argv[i], "--tier=baseline"))
			options.tiers = ONLY_BASELINE;
		else if (!strcmp(argv[i], "--tier=optimized"))
			options.tiers = ONLY_OPTIMIZED;
		else if (!strncmp(argv[i], "--interpret=", strlen("--interpret=")))
			options.calls_to_interpret = parse_count(argv[i]);
		else if (!strcmp(argv[i], "--no-slack"))
			options.no_slack = true;
		else if (!strcmp(argv[i], "--stats"))
			options.print_stats = true;
		else if (argv[i][0] == '-')
			fail_usage("unknown option ", argv[i]);
		else if (path)
			fail_usage("more than one program: ", argv[i]);
		else
			path = argv[i];
	}
	if (!path)
		fail_usage("no program given", "");

	profiling_run_begin(path);
	run_program(parse_file(path), options);
	if (fflush(stdout) || ferror(stdout))
		fail("cannot write the output: %s", strerror(errno));
	profiling_run_end();
	return 0;
}
