#include "analysis/symbols/native_file.h"

#include "base/text.h"

#include <stdlib.h>

struct demangled {
	const char *symbol; /* the key */
	char *name;
};

/* A process with C++ code has a demangler, which saves linking one. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
	__attribute__((weak));

static char *demangle_with_host(const char *symbol)
{
	return __cxa_demangle && !strncmp(symbol, "_Z", 2)
		       ? __cxa_demangle(symbol, NULL, NULL, NULL)
		       : NULL;
}

static struct jd_object *open_installed_debug_file(struct jd_native_file *file)
{
	struct jd_span build_id = file->object->build_id;
	struct jd_buffer path = { 0 };

	jd_put_text(&path, "/usr/lib/debug/.build-id/");
	for (size_t i = 0; i < build_id.size; i++)
		jd_put_format(&path, i ? "%02x" : "%02x/", build_id.data[i]);
	jd_put_string(&path, ".debug");

	struct jd_object *debug = path.failed ? NULL : jd_object_open((char *)path.data);

	jd_buffer_deinit(&path);
	return debug;
}

const struct jd_native_tools jd_basic_tools = { .demangle = demangle_with_host,
						.find_debug_file = open_installed_debug_file };

void jd_native_file_deinit(struct jd_native_file *file)
{
	for (uint32_t id = 0; id < file->demangled.count; id++)
		free(((struct demangled *)jd_set_item(&file->demangled, id))->name);
	jd_set_deinit(&file->demangled);
	jd_buffer_deinit(&file->frames);
	jd_object_close(file->object);
	jd_object_close(file->debug);
	free(file->table);
}

const struct jd_object *jd_native_debug_file(struct jd_native_file *file)
{
	if (!file->sought_debug && file->object)
		file->debug = file->tools->find_debug_file(file);
	file->sought_debug = true;
	return file->debug;
}

const struct jd_unwind_table *jd_native_unwind_table(struct jd_native_file *file)
{
	if (!file->table && file->object && file->object->arch) {
		struct jd_cfi_log log = { file->tools->log_cfi_problem, file };

		file->table = jd_object_summarise(file->object, jd_native_debug_file(file),
						  log.note ? &log : NULL);
	}
	return file->table;
}

const char *jd_native_demangle(struct jd_native_file *file, const char *symbol)
{
	if (!symbol || symbol[0] != '_')
		return symbol ? symbol : "";
	if (!file->demangled.item_size)
		file->demangled = JD_SET(const char *, struct demangled);

	uint32_t known = file->demangled.count, id = jd_set_add(&file->demangled, &symbol);

	if (id == JD_NONE)
		return symbol;

	struct demangled *entry = jd_set_item(&file->demangled, id);

	if (id == known)
		entry->name = file->tools->demangle(symbol);
	return entry->name ? entry->name : symbol;
}

const char *jd_native_symbol(struct jd_native_file *file, uint64_t address)
{
	if (!file->object)
		return "";
	file->object->debug = jd_native_debug_file(file);
	file->object->demangle = file->tools->demangle;
	return jd_native_demangle(file, jd_object_symbol(file->object, address));
}

size_t jd_native_frames(struct jd_native_file *file, uint64_t address,
			const struct jd_native_frame **frames)
{
	file->frames.size = 0;
	if (file->object && file->tools->find_frames)
		file->tools->find_frames(file, address);
	if (!file->frames.size)
		jd_put(&file->frames, &(struct jd_native_frame){ .file = "" }, sizeof(**frames));
	if (file->frames.failed)
		return 0;

	struct jd_native_frame *all = (struct jd_native_frame *)file->frames.data;
	size_t count = file->frames.size / sizeof(*all);

	all[count - 1].name = jd_native_symbol(file, address);
	*frames = all;
	return count;
}
