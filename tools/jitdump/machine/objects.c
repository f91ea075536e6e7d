#include "machine/objects.h"

#include "perfdata/features.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* The file may be gone, or on another machine. JITs delete theirs, or keep them in /dev/shm. */
static bool is_elf(const char *path)
{
	char magic[SELFMAG];
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || access(path, R_OK))
		return strstr(lbasename(path), ".so") ||
		       (!strstr(path, " (deleted)") && strncmp(path, "/dev/", 5) != 0 &&
			strncmp(path, "/tmp/", 5) != 0);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool matches = fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG &&
		       memcmp(magic, ELFMAG, SELFMAG) == 0;

	if (fd >= 0)
		close(fd);
	return matches;
}

static enum object_kind kind_of(const char *path, bool has_build_id)
{
	if (!strcmp(path, "[vdso]") || !strcmp(path, "[vsyscall]") || !strcmp(path, "[uprobes]"))
		return OBJECT_VDSO;
	return has_build_id || (!names_memory(path) && is_elf(path)) ? OBJECT_ELF : OBJECT_MEMORY;
}

/* An object is found by its path, and also by its id if that came with the mapping. */
static struct object *find_or_add(struct machine *machine, const char *path, struct jd_span key_id,
				  struct jd_span build_id)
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
		.kind = kind_of(path, build_id.size),
		.build_id_size = build_id.size,
		.id = id,
	};
	if (build_id.size)
		memcpy(object->build_id, build_id.data, build_id.size);
	return *PUSH(machine->objects) = object;
}

struct object *object_for(struct machine *machine, const char *path, struct jd_span build_id)
{
	return find_or_add(machine, path, build_id, build_id);
}

void add_recorded_objects(struct machine *machine)
{
	struct jd_cursor entries = feature_bytes(&machine->recording, FEATURE_BUILD_ID);

	for (struct build_id_entry entry; next_build_id(&entries, &entry);)
		find_or_add(machine, entry.path, (struct jd_span){ 0 }, entry.id);
}
