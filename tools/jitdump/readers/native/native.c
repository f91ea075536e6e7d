#include "readers/native/native.h"

#include "support/demangle.h"
#include "support/messages.h"

#include <inttypes.h>

static struct jd_object *open_debug_file(struct jd_native_file *file)
{
	struct recorded_file *recorded = (struct recorded_file *)file;
	struct jd_object *debug = find_debug_file(recorded);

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

struct jd_native_file *native_open(struct wanted_file *wanted)
{
	static const struct jd_native_tools tools = { demangle_native, open_debug_file,
						      find_dwarf_frames, log_cfi_problem };
	char *found_path;
	struct jd_object *object = find_object(wanted, &found_path);

	if (!object)
		return NULL;

	struct recorded_file *recorded = xcalloc(1, sizeof(*recorded));

	recorded->file = (struct jd_native_file){ xstrdup(wanted->path), object, .tools = &tools };
	recorded->found_path = found_path;
	recorded->search = wanted->search;
	recorded->pid = wanted->pid;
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
	jd_native_file_deinit(file);
	free(recorded->debug_path);
	free(recorded->found_path);
	free((void *)file->path);
	free(recorded);
}
