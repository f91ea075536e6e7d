#include "readers/native/native.h"

#include "readers/native/positions.h"
#include "readers/native/search.h"
#include "support/messages.h"

#include <inttypes.h>

struct native_file {
	char *path, *debug_path;
	struct jd_object *object;
	struct native_names names;
	native_frame_array frames;

	/* Each is made when it is first needed. */
	struct jd_unwind_table *table;
	struct jd_object *debug;
	struct positions *positions;
	uint64_t debug_bias;
	bool sought_debug, sought_positions;
};

struct native_file *native_open(const char *path, struct jd_span build_id, uint16_t elf_machine)
{
	struct jd_object *object = find_object(path, build_id, elf_machine);

	if (!object)
		return NULL;

	struct native_file *file = xcalloc(1, sizeof(*file));

	file->path = xstrdup(path);
	file->object = object;
	object->demangle = demangle_symbol;
	native_names_init(&file->names);
	return file;
}

void native_close(struct native_file *file)
{
	if (!file)
		return;
	positions_close(file->positions);
	native_names_deinit(&file->names);
	jd_object_close(file->object);
	jd_object_close(file->debug);
	free(file->frames.items);
	free(file->table);
	free(file->debug_path);
	free(file->path);
	free(file);
}

bool native_address(const struct native_file *file, uint64_t offset, uint64_t *address)
{
	return jd_object_address(file->object, offset, address);
}

static const struct jd_object *debug_file(struct native_file *file)
{
	if (file->sought_debug)
		return file->debug;
	file->sought_debug = true;
	file->debug = find_debug_file(file->object, file->path, &file->debug_path);
	if (file->debug) {
		verbose("%s: its debug file is %s", file->path, file->debug_path);
		file->debug_bias = jd_object_debug_bias(file->object, file->debug);
	}
	return file->debug;
}

static void log_cfi_problem(void *path, uint64_t address, const char *problem)
{
	verbose("%s: unwind rules at 0x%" PRIx64 ": %s", (const char *)path, address, problem);
}

const struct jd_unwind_table *native_unwind_table(struct native_file *file)
{
	if (!file->table && file->object->arch) {
		struct jd_cfi_log log = { log_cfi_problem, file->path };

		file->table = jd_object_summarise(file->object, debug_file(file), &log);
		must(file->table);
	}
	return file->table;
}

const char *native_symbol(struct native_file *file, uint64_t address)
{
	file->object->debug = debug_file(file);

	const char *symbol = jd_object_symbol(file->object, address);

	must(file->object->symbols);
	return function_name(&file->names, symbol);
}

static struct positions *positions_of(struct native_file *file)
{
	if (file->sought_positions)
		return file->positions;
	file->sought_positions = true;
	if (debug_file(file))
		file->positions = positions_open(file->debug, file->debug_path, &file->names);
	else
		file->positions = positions_open(file->object, file->path, &file->names);
	return file->positions;
}

size_t native_frames(struct native_file *file, uint64_t address, const struct native_frame **frames)
{
	file->frames.count = 0;
	if (positions_of(file))
		positions_find(file->positions, address - file->debug_bias, &file->frames);
	if (!file->frames.count)
		*PUSH(file->frames) = (struct native_frame){ .file = "" };
	file->frames.items[file->frames.count - 1].name = native_symbol(file, address);
	*frames = file->frames.items;
	return file->frames.count;
}
