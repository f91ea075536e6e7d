#include "replay/machine.h"

#include "analysis/symbols/object.h"
#include "readers/native/native.h"
#include "readers/perfdata/features.h"
#include "runtimes/runtimes.h"
#include "support/messages.h"

#include <errno.h>
#include <sys/utsname.h>

static bool names_memory(const char *path)
{
	static const char *const prefixes[] = { "//anon",      "/anon_hugepage", "/dev/zero",
						"/memfd:",     "/SYSV",          "[",
						"anon_inode:", "/dev/ashmem" };

	for (size_t i = 0; i < JD_COUNT(prefixes); i++) {
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return !path[0];
}

static bool is_elf(struct object *object, bool is_shared)
{
	struct jd_object *file = jd_object_open(object->path);

	/*
	 * For a file that is gone or on another machine: JITs map theirs shared. A deleted private
	 * one is nearly always a program that was upgraded, but a dump or a map may still name code
	 * in it.
	 */
	if (!file) {
		bool is_library = strstr(lbasename(object->path), ".so");

		if (!is_library && strstr(object->path, DELETED))
			object->text_end = 0;
		return errno != ENOEXEC && (is_library || !is_shared);
	}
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

static struct jd_span recorded_id(const struct machine *machine, const char *path)
{
	uint32_t id = jd_strings_find(&machine->recorded_paths, path, strlen(path));

	return id == JD_NONE ? (struct jd_span){ 0 } : machine->recorded_ids.items[id];
}

struct object *object_for(struct machine *machine, const struct mapping_event *mapping)
{
	struct jd_buffer key = { 0 };

	jd_put_string(&key, mapping->path);
	jd_put_u64(&key, mapping->inode);
	jd_put(&key, mapping->build_id.data, mapping->build_id.size);
	must(!key.failed);

	uint32_t id = must_id(jd_strings_add(&machine->object_keys, (char *)key.data, key.size));

	jd_buffer_deinit(&key);
	if (id < machine->objects.count)
		return machine->objects.items[id];

	struct jd_span build_id =
		mapping->build_id.size ? mapping->build_id : recorded_id(machine, mapping->path);
	struct object *object = xmalloc(sizeof(*object));

	*object = (struct object){
		.path = xstrdup(mapping->path),
		.text_end = UINT64_MAX,
		.build_id_size = build_id.size,
		.has_own_id = mapping->build_id.size != 0,
		.inode = mapping->inode,
		.pid = mapping->pid,
		.id = id,
	};
	if (build_id.size)
		memcpy(object->build_id, build_id.data, build_id.size);
	object->kind = examine(object, mapping->is_shared);
	object->runtime = object->kind == OBJECT_ELF ? runtime_of_file(object->path) : NULL;
	return *PUSH(machine->objects) = object;
}

void add_recorded_objects(struct machine *machine)
{
	struct jd_cursor entries = feature_bytes(&machine->recording, FEATURE_BUILD_ID);

	for (struct build_id_entry entry; next_build_id(&entries, &entry);) {
		/* A copy, since inject adds to the header's list. */
		struct jd_span id = { xmemdup(entry.id.data, entry.id.size, entry.id.size + 1),
				      entry.id.size };

		if (must_id(jd_strings_add(&machine->recorded_paths, entry.path,
					   strlen(entry.path))) == machine->recorded_ids.count)
			*PUSH(machine->recorded_ids) = id;
		else
			free((void *)id.data);
	}
}

static bool was_recorded_here(const struct recording *recording)
{
	struct utsname here;

	return uname(&here) == 0 &&
	       !strcmp(here.nodename, feature_string(recording, FEATURE_HOST_NAME));
}

void open_object(struct machine *machine, struct object *object)
{
	struct wanted_file wanted = {
		.path = object->path,
		.build_id = { object->build_id, object->build_id_size },
		.elf_machine = machine->elf_machine,
		.search = &machine->sources.options->search,
		.pid = object->pid,
	};

	/* On another machine a build id is all that there is to go by, and inodes differ anyway. */
	if (!object->has_own_id &&
	    (!object->build_id_size || was_recorded_here(&machine->recording))) {
		wanted.inode = object->inode;
		wanted.recorded_at = machine->sources.end_on_wall_clock / JD_NS_PER_SECOND;
	}
	object->file = native_open(&wanted);
	object->is_doubtful = wanted.is_doubtful;
	object->absent.path = object->path;
	object->is_opened = true;
}
