#include "runtimes/runtimes.h"

#include <ctype.h>
#include <fnmatch.h>

#include "support/memory.h"

/* Where two runtimes could have spelt a symbol, the earlier one here is taken. */
/* clang-format off */
#define EACH_RUNTIME(X) \
	X(node) \
	X(java) \
	X(luajit) \
	X(jsc) \
	X(python) \
	X(ruby) \
	X(php) \
	X(erlang) \
	X(dotnet) \
	X(llvm) \
	X(deno) \
	X(bun) \
	X(numba) \
	X(itt) \
X(chromium) \
	X(firefox) \
	X(postgresql) \
	X(wasmtime) \
	X(wasmer) \
	X(qemu) \
	X(mono) \
	X(dart)
/* clang-format on */

#define DECLARATION(name) extern const struct runtime name##_runtime;
#define ADDRESS(name) &name##_runtime,

EACH_RUNTIME(DECLARATION)

const struct runtime *const runtimes[] = { EACH_RUNTIME(ADDRESS) NULL };

const struct runtime *runtime_that_wrote(const struct jd_dump_header *header,
					 const struct jd_load_record *load)
{
	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->wrote && runtimes[i]->wrote(header, load))
			return runtimes[i];
	}
	return NULL;
}

/* python3.13t, lli-14 and luajit-2.1.0-beta3 have versions; node-gyp is another program. */
static bool is_version_of(const char *program, const char *command)
{
	size_t length = strlen(program);
	const char *name = basename(command);

	if (strncmp(name, program, length) != 0)
		return false;
	name += length;
	return !name[0] || isdigit((uint8_t)name[name[0] == '-']);
}

static bool is_among(const char *const *programs, const char *command)
{
	for (; programs && *programs; programs++) {
		if (is_version_of(*programs, command))
			return true;
	}
	return false;
}

bool is_main_thread_name(const struct runtime *runtime, const char *name)
{
	return is_among(runtime->main_thread_names, name);
}

bool is_runtime_program(const struct runtime *runtime, const char *command)
{
	return is_among(runtime->programs, command);
}

const struct runtime *find_runtime(const char *name)
{
	for (size_t i = 0; runtimes[i]; i++) {
		const struct runtime *runtime = runtimes[i];

		if (strcmp(name, runtime->name) == 0 || is_runtime_program(runtime, name) ||
		    is_among(runtime->others, name))
			return runtime;
	}
	return NULL;
}

const struct runtime *runtime_of_file(const char *path)
{
	for (size_t i = 0; runtimes[i]; i++) {
		for (const char *const *library = runtimes[i]->libraries; library && *library;
		     library++) {
			if (!fnmatch(*library, basename(path), 0))
				return runtimes[i];
		}
	}
	return find_runtime(path);
}

char *fill_in(const char *text, const char *path)
{
	const char *gap = strstr(text, "%s");

	return gap ? xasprintf("%.*s%s%s", (int)(gap - text), text, path, gap + 2) : xstrdup(text);
}
