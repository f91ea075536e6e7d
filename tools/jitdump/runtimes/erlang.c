/* Erlang's BEAM. Only its map has a prefix before names. */
#include "runtimes/runtimes.h"

/* "module:function/arity" or "global::name" */
static bool is_erlang(struct symbol_parts *parts)
{
	return find_text(parts->name, ":") && !find_text(parts->name, ": ") &&
	       !find_text(parts->name, " (");
}

const struct runtime erlang_runtime = {
	.name = "erlang",
	.programs = LIST("erl"),
	.others = LIST("beam.smp", "erlc", "escript", "elixir", "elixirc", "iex", "mix"),
	.switches = SWITCHES({ ROUTE_OPTIONS, "ERL_AFLAGS", "+JPperf true", "+JPperf",
			       .probe = LIST("+V"), .is_harmless = true }),
	.advice = "start it with +JPperf true",
	.roles = { .native = RULES({ "*garbage_collect*", JD_ROLE_GC },
				   { "erts_prepare_loading", JD_ROLE_COMPILER }),
		   .jit = RULES({ ": global::*", JD_ROLE_RUNTIME },
				{ ": erts_beamasm:*", JD_ROLE_RUNTIME }) },
	.root_function = "*normal_exit*",
	.spellings = SPELLINGS({ "$", "", "", is_erlang }),
};
