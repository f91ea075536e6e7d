#include "readers/native/native.h"

#include "support/messages.h"

#include <inttypes.h>
#include <libiberty/demangle.h>

#define STUB_SUFFIX "@plt"

/* As perf does it, with no parameter lists. */
static char *demangle(const char *symbol)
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

static struct jd_object *open_debug_file(struct jd_native_file *file)
{
	struct recorded_file *recorded = (struct recorded_file *)file;
	struct jd_object *debug = find_debug_file(file->object, file->path, &recorded->debug_path);

	if (debug) {
		verbose("%s: its debug file is %s", file->path, recorded->debug_path);
		recorded->debug_bias = jd_object_debug_bias(file->object, debug);
	}
	return debug;
}

static void log_cfi_problem(void *file, uint64_t address, const char *problem)
{
	verbose("%s: unwind rules at 0x%" PRIx64 ": %s", ((struct jd_native_file *)file)->path,
		address, problem);
}

struct jd_native_file *native_open(const char *path, struct jd_span build_id, uint16_t elf_machine)
{
	static const struct jd_native_tools tools = { demangle, open_debug_file, find_dwarf_frames,
						      log_cfi_problem };
	struct jd_object *object = find_object(path, build_id, elf_machine);

	if (!object)
		return NULL;

	struct recorded_file *recorded = xcalloc(1, sizeof(*recorded));

	recorded->file = (struct jd_native_file){ xstrdup(path), object, .tools = &tools };
	return &recorded->file;
}

void native_close(struct jd_native_file *file)
{
	struct recorded_file *recorded = (struct recorded_file *)file;

	if (!file)
		return;
	scope_index_deinit(&recorded->index);
	dwarf_end(recorded->dwarf);
	dwarf_end(recorded->alt_dwarf);
	jd_object_close(recorded->alt);
	jd_strings_deinit(&recorded->source_paths);
	jd_native_file_deinit(file);
	free(recorded->debug_path);
	free((void *)file->path);
	free(recorded);
}
