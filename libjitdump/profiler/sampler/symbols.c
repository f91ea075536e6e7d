#include "profiler/sampler/symbols.h"

#include "analysis/symbols/object.h"
#include "profiler/live/libraries.h"

#include <stdio.h>

#define DEBUG_FOLDER "/usr/lib/debug/.build-id/"

struct file {
	const struct jd_region *library;
	bool is_opened;
	struct jd_object *object, *debug;
};

/* A process with C++ code has a demangler, which saves linking one. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
	__attribute__((weak));

void jd_symbols_init(struct jd_symbols *symbols)
{
	symbols->files = JD_SET(void *, struct file);
}

void jd_symbols_deinit(struct jd_symbols *symbols)
{
	for (uint32_t id = 0; id < symbols->files.count; id++) {
		struct file *file = jd_set_item(&symbols->files, id);

		if (file->object)
			jd_object_close(file->object);
		if (file->debug)
			jd_object_close(file->debug);
	}
	jd_set_deinit(&symbols->files);
}

static struct jd_object *open_debug_file(struct jd_span build_id)
{
	char path[sizeof(DEBUG_FOLDER) + 128], *end = stpcpy(path, DEBUG_FOLDER);

	if (build_id.size < 2 || build_id.size > 32)
		return NULL;
	for (size_t i = 0; i < build_id.size; i++)
		end += sprintf(end, i ? "%02x" : "%02x/", build_id.data[i]);
	strcpy(end, ".debug");
	return jd_object_open(path);
}

/* A file that has been replaced since it was loaded would give wrong names. */
static void open_file(struct file *file)
{
	const char *path = file->library->name;
	struct jd_span notes = jd_library_notes(file->library);
	struct jd_object *object =
		strcmp(path, JD_VDSO_NAME) ? jd_object_open(path) : jd_object_open_vdso();

	file->is_opened = true;
	if (!object)
		return;
	if (object->build_id.size &&
	    !memmem(notes.data, notes.size, object->build_id.data, object->build_id.size)) {
		jd_object_close(object);
		return;
	}
	file->object = object;
	object->debug = file->debug = open_debug_file(object->build_id);
}

char *jd_library_symbol(struct jd_symbols *symbols, const struct jd_region *library,
			uint64_t address)
{
	uint32_t id = jd_set_add(&symbols->files, &library);
	char *name = NULL;

	if (id == JD_NONE)
		return NULL;

	struct file *file = jd_set_item(&symbols->files, id);

	if (!file->is_opened)
		open_file(file);

	const char *symbol = file->object ? jd_object_symbol(file->object, address) : NULL;

	if (!symbol)
		return asprintf(&name, "[unknown in %s]", basename(library->name)) < 0 ? NULL
										       : name;
	if (__cxa_demangle && !strncmp(symbol, "_Z", 2))
		name = __cxa_demangle(symbol, NULL, NULL, NULL);
	return name ? name : strdup(symbol);
}
