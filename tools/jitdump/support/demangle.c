#include "support/demangle.h"

#include "support/memory.h"

#include <demangle.h>

#define STUB_SUFFIX "@plt"

char *demangle_native(const char *symbol)
{
	const char *suffix = strrchr(symbol, '@');

	if (symbol[0] != '_')
		return NULL;
	if (!suffix || strcmp(suffix, STUB_SUFFIX) != 0)
		return cplus_demangle(symbol, DMGL_AUTO);

	char *target = xstrndup(symbol, suffix - symbol);
	char *plain = cplus_demangle(target, DMGL_AUTO);
	char *name = plain ? xasprintf("%s" STUB_SUFFIX, plain) : NULL;

	free(plain);
	free(target);
	return name;
}
