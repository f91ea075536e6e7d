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
	.switches = SWITCHES(
		{ ROUTE_OPTIONS, "ERL_AFLAGS", "+JPperf true", "+JPperf", .probe = LIST("+V") }),
	.advice = "start it with +JPperf true",
	.spellings = SPELLINGS({ "$", "", "", is_erlang }),
};
