/* Numba, whose code `record` finds through GDB's JIT interface. */
#include "runtimes/runtimes.h"
#include "support/demangle.h"
#include "support/memory.h"

#include <ctype.h>

#define WRAPPER "cpython."

/* It mangles a Python name as C++, with a counter and its compiler's settings as two ABI tags. */
static char *demangle(const char *symbol)
{
	char *name = strstr(symbol, "B2v") || strstr(symbol, "B3v") || strstr(symbol, "B4v") ||
				     strstr(symbol, "B5v")
			     ? demangle_native(symbol)
			     : NULL;
	char *tags = name ? strstr(name, "[abi:v") : NULL, *out = name;

	if (!tags || !isdigit((uint8_t)tags[strlen("[abi:v")]) || !strstr(tags, "][abi:")) {
		free(name);
		return NULL;
	}
	/* What may not be in a C++ name, as in "<locals>", is an underscore and two hex digits. */
	for (const char *in = name; in < tags; out++) {
		bool is_bracket = !strncmp(in, "_3c", 3) || !strncmp(in, "_3e", 3);

		*out = (char)(is_bracket ? (in[2] == 'c' ? '<' : '>') : *in == ':' ? '.' : *in);
		in += is_bracket ? 3 : *out == '.' && in[1] == ':' ? 2 : 1;
	}
	*out = '\0';
	if (strncmp(name, WRAPPER, strlen(WRAPPER)) != 0)
		return name;
	out = xasprintf("%s [called from Python]", name + strlen(WRAPPER));
	free(name);
	return out;
}

const struct runtime numba_runtime = {
	.name = "numba",
	.demangle = demangle,
	.advice = "start it under `jitdump record`, and set NUMBA_DEBUGINFO=1 for lines",
};
