#include "replay/machine.h"

#include "analysis/symbols/object.h"
#include "readers/perfdata/features.h"

#include <errno.h>

static bool names_memory(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero",
						"/memfd:", "/SYSV" };

	for (size_t i = 0; i < JD_COUNT(prefixes); i++) {
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return path[0] != '/';
}

/* For a file that is gone, or on another machine. JITs delete theirs at once, or map them shared.
 */
static bool sounds_like_elf(const char *path, bool is_shared)
{
	return strstr(lbasename(path), ".so") || (!is_shared && !strstr(path, " (deleted)"));
}

static bool is_elf(struct object *object, bool is_shared)
{
	struct jd_object *file = jd_object_open(object->path);

	if (!file)
		return errno != ENOEXEC && sounds_like_elf(object->path, is_shared);
	object->text_start = UINT64_MAX;
	object->text_end = 0;
	for (size_t i = 0; i < file->text_count; i++) {
		object->text_start = jd_min(object->text_start, file->text[i].offset);
		object->text_end =
			jd_max(object->text_end, file->text[i].offset + file->text[i].size);
	}
	jd_object_close(file);
	return true;
}

static enum object_kind examine(struct object *object, bool is_shared)
{
	const char *path = object->path;

	if (!strcmp(path, "[vdso]") || !strcmp(path, "[vsyscall]") || !strcmp(path, "[uprobes]"))
		return OBJECT_VDSO;
	return (!names_memory(path) && is_elf(object, is_shared)) || object->build_id_size
		       ? OBJECT_ELF
		       : OBJECT_MEMORY;
}

/* An object is found by its path, and also by its id if that came with the mapping. */
static struct object *find_or_add(struct machine *machine, const char *path, struct jd_span key_id,
				  struct jd_span build_id, bool is_shared)
{
	struct jd_buffer key = { 0 };

	jd_put_string(&key, path);
	jd_put(&key, key_id.data, key_id.size);
	must(!key.failed);

	uint32_t id = must_id(jd_strings_add(&machine->object_keys, (char *)key.data, key.size));

	jd_buffer_deinit(&key);
	if (id < machine->objects.count)
		return machine->objects.items[id];

	struct object *object = xmalloc(sizeof(*object));

	*object = (struct object){
		.path = xstrdup(path),
		.text_end = UINT64_MAX,
		.build_id_size = build_id.size,
		.id = id,
	};
	if (build_id.size)
		memcpy(object->build_id, build_id.data, build_id.size);
	object->kind = examine(object, is_shared);
	return *PUSH(machine->objects) = object;
}

struct object *object_for(struct machine *machine, const struct mapping_event *mapping)
{
	return find_or_add(machine, mapping->path, mapping->build_id, mapping->build_id,
			   mapping->is_shared);
}

void add_recorded_objects(struct machine *machine)
{
	struct jd_cursor entries = feature_bytes(&machine->recording, FEATURE_BUILD_ID);

	for (struct build_id_entry entry; next_build_id(&entries, &entry);)
		find_or_add(machine, entry.path, (struct jd_span){ 0 }, entry.id, false);
}
