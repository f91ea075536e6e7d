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
		parts->file = file;
		parts->name.end = file.start - 1;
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
	.advice = "start it with --yjit-perf",
	.spellings = SPELLINGS({ "[JIT] ", "", "YJIT", split_yjit }),
};
