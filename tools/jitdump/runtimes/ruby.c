/* Ruby, with YJIT. */
#include "runtimes/runtimes.h"

#define PROBE LIST("--disable-gems", "-e", "")
#define ZJIT LIST("--zjit", "RUBY_ZJIT_ENABLE", "ZJIT.enable")

/* "name@file:line" */
static bool split_yjit(struct symbol_parts *parts)
{
	const char *at = find_text(parts->name, "@");
	struct text file = { at ? at + 1 : parts->name.end, parts->name.end };

	/* The methods -@ and +@ have one in their names. */
	take_prefix(&file, "@");
	if (take_position(&file, parts)) {
		parts->name.end = file.start - 1;
		/* RubyGems gives a real file as "<internal:/PATH>", to hide it from backtraces. */
		if (take_prefix(&file, "<internal:/")) {
			file.start--;
			take_suffix(&file, ">");
		}
		parts->file = file;
	}
	return true;
}

const struct runtime ruby_runtime = {
	.name = "ruby",
	.programs = LIST("ruby"),
	/* Ruby refuses to start with both of its JITs. */
	.switches = SWITCHES({ ROUTE_OPTIONS, "RUBYOPT", "--yjit-perf", "--yjit-perf",
			       .probe = PROBE, .unless = ZJIT, .effect = "this turns YJIT on" },
			     { ROUTE_OPTIONS, "RUBYOPT", "--zjit-perf", "--zjit-perf",
			       .probe = PROBE, .only_with = ZJIT }),
	.others = LIST("bundle", "rake", "rails"),
	.libraries = LIST("libruby*"),
	.stack_dump_size = 32768,
	/* Its map lists every method, and no stub. */
	.roles.jit = RULES({ ": [[]unnamed*", JD_ROLE_RUNTIME }),
	.roles.native =
		RULES({ "vm_exec_core", JD_ROLE_UNNAMED_GUEST }, { "[yz]jit::*", JD_ROLE_COMPILER },
		      { "rb_?jit_compile_iseq", JD_ROLE_COMPILER }, { "gc_start*", JD_ROLE_GC },
		      { "gc_continue*", JD_ROLE_GC }, { "gc_sweep*", JD_ROLE_GC },
		      { "gc_mark*", JD_ROLE_GC }),
	.advice = "start it with --yjit-perf",
	.spellings = SPELLINGS({ "[JIT] ", "", "YJIT", split_yjit }),
};
