#include "readers/native/names.h"

#include "support/memory.h"

#include <libiberty/demangle.h>

#define STUB_SUFFIX "@plt"

struct name_key {
	const char *folder, *input;
};

struct known_name {
	struct name_key key;
	char *text;
};

char *demangle_symbol(const char *symbol)
{
	const char *suffix = strrchr(symbol, '@');

	if (!suffix || strcmp(suffix, STUB_SUFFIX) != 0)
		return cplus_demangle(symbol, DMGL_AUTO);

	char *target = xstrndup(symbol, suffix - symbol);
	char *plain = cplus_demangle(target, DMGL_AUTO);
	char *name = plain ? xasprintf("%s" STUB_SUFFIX, plain) : NULL;

	free(plain);
	free(target);
	return name;
}

void native_names_init(struct native_names *names)
{
	names->known = JD_SET(struct name_key, struct known_name);
}

void native_names_deinit(struct native_names *names)
{
	for (uint32_t id = 0; id < names->known.count; id++)
		free(((struct known_name *)jd_set_item(&names->known, id))->text);
	jd_set_deinit(&names->known);
}

const char *function_name(struct native_names *names, const char *symbol)
{
	if (!symbol)
		return "";
	if (symbol[0] != '_')
		return symbol;

	struct known_name *name = set_get(&names->known, &(struct name_key){ NULL, symbol });

	if (!name->text)
		name->text = demangle_symbol(symbol);
	if (!name->text)
		name->text = xstrdup(symbol);
	return name->text;
}

const char *source_path(struct native_names *names, const char *folder, const char *file)
{
	if (!file)
		return "";
	if (file[0] == '/' || !folder || !folder[0])
		return file;

	size_t length = strlen(folder);

	/* libdw has already put the unit's folder, which may be relative, before some names. */
	if (strncmp(file, folder, length) == 0 && file[length] == '/')
		return file;

	struct known_name *name = set_get(&names->known, &(struct name_key){ folder, file });

	if (!name->text)
		name->text = xasprintf("%s/%s", folder, file);
	return name->text;
}
