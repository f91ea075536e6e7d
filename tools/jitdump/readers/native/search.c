/* Finds the files that belong to a mapping, on this machine only, and checks that they do. */
#include "readers/native/native.h"

#include "analysis/symbols/native_file.h"
#include "base/cursor.h"
#include "readers/native/build_id_cache.h"
#include "readers/perfdata/format.h"
#include "support/memory.h"
#include "support/messages.h"

#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

#define RECORDED_ID_SIZE 20

/* A recording cuts a longer id to 20 bytes, and an old one pads a shorter id with zeros. */
static bool has_id(const struct jd_object *object, struct jd_span wanted)
{
	struct jd_span id = object->build_id;
	size_t common = jd_min(id.size, wanted.size);

	if (!common || (id.size != wanted.size && wanted.size != RECORDED_ID_SIZE))
		return false;
	for (size_t i = common; i < wanted.size; i++)
		if (wanted.data[i])
			return false;
	return memcmp(id.data, wanted.data, common) == 0;
}

static bool has_checksum(const struct jd_object *object, uint32_t checksum)
{
	size_t size;
	const char *bytes = elf_rawfile(object->elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static bool has_section(const struct jd_object *object, const char *name)
{
	GElf_Shdr header;

	return jd_object_find_section(object, name, &header) && header.sh_type != SHT_NOBITS;
}

static bool has_dwarf(const struct jd_object *object)
{
	return has_section(object, ".debug_info") || has_section(object, ".zdebug_info");
}

/* Frees path, which may be NULL. */
static struct jd_object *open_with_id(char *path, struct jd_span id)
{
	struct jd_object *object = path ? jd_object_open(path) : NULL;

	free(path);
	if (object && has_id(object, id))
		return object;
	jd_object_close(object);
	return NULL;
}

/* The file that has taken a deleted one's place is the same only if its id says so. */
static struct jd_object *open_replacement(const char *path, struct jd_span id)
{
	size_t length = strlen(path), suffix = strlen(DELETED);

	if (length <= suffix || strcmp(path + length - suffix, DELETED) != 0)
		return NULL;
	return open_with_id(xstrndup(path, length - suffix), id);
}

static bool is_recorded_one(const struct jd_object *object, struct jd_span id, uint16_t machine)
{
	if (id.size)
		return has_id(object, id);
	return !machine || !object->arch || object->arch->elf_machine == machine;
}

struct jd_object *find_object(const char *path, struct jd_span build_id, uint16_t elf_machine)
{
	bool is_vdso = strcmp(path, JD_VDSO_NAME) == 0;
	struct jd_object *object = jd_object_open(path);
	const char *problem = object             ? "it is not the file that was recorded"
			      : errno == ENOEXEC ? "it is not an ELF file"
						 : strerror(errno);
	bool has_changed = object;

	if (object && is_recorded_one(object, build_id, elf_machine))
		return object;
	jd_object_close(object);
	object = open_replacement(path, build_id);
	if (!object)
		object = open_with_id(build_id_cache_find(build_id), build_id);
	if (!object)
		warning("cannot use %s: %s, and perf's build-id cache has no copy; its frames get no "
			"names or unwind rules. Add the original with `perf buildid-cache --add FILE`",
			path, problem);
	else if (has_changed && !is_vdso)
		warning("%s has changed since the recording; using the copy in perf's build-id cache",
			path);
	return object;
}

/* name, in the folder of path, under root. */
static char *beside(const char *root, const char *path, const char *name)
{
	return xasprintf("%s%.*s%s", root, (int)(lbasename(path) - path), path, name);
}

struct debug_search {
	const struct jd_object *object;
	uint32_t checksum; /* from .gnu_debuglink */
	struct jd_object *found;
	char *path;
};

static bool is_improvement(const struct debug_search *search, const struct jd_object *candidate)
{
	const struct jd_object *best = search->found ? search->found : search->object;

	return has_dwarf(candidate) ||
	       (has_section(candidate, ".symtab") && !has_section(best, ".symtab"));
}

/* Takes over path, which may be NULL. The search is over once it has found DWARF. */
static void consider(struct debug_search *search, char *path)
{
	bool is_over = search->found && has_dwarf(search->found);
	struct jd_object *candidate = path && !is_over ? jd_object_open(path) : NULL;
	struct jd_span id = search->object->build_id;

	if (candidate && is_improvement(search, candidate)) {
		if (id.size ? has_id(candidate, id) : has_checksum(candidate, search->checksum)) {
			jd_object_close(search->found);
			free(search->path);
			search->found = candidate;
			search->path = path;
			return;
		}
		warning("%s is the debug file of another build, and is not used", path);
	}
	jd_object_close(candidate);
	free(path);
}

static void search_by_id(struct debug_search *search, struct jd_span id)
{
	char *cached = build_id_cache_find(id);

	consider(search, jd_installed_debug_path(id));
	if (cached)
		consider(search, beside("", cached, "debug"));
	consider(search, cached);
}

static void search_by_link(struct debug_search *search, const char *path)
{
	struct jd_cursor link =
		jd_cursor_over(jd_object_section(search->object, ".gnu_debuglink", NULL));
	const char *name = jd_get_string(&link);

	jd_skip(&link, jd_align_up(link.offset, sizeof(uint32_t)) - link.offset);
	search->checksum = jd_get_u32(&link);
	if (link.failed)
		return;

	char *hidden = xasprintf(".debug/%s", name);

	consider(search, beside("", path, name));
	consider(search, beside("", path, hidden));
	consider(search, beside(DEBUG_ROOT, path, name));
	free(hidden);
}

struct jd_object *find_debug_file(const struct jd_object *object, const char *path,
				  char **debug_path)
{
	struct debug_search search = { .object = object };

	if (!has_dwarf(object)) {
		if (object->build_id.size)
			search_by_id(&search, object->build_id);
		search_by_link(&search, path);
	}
	*debug_path = search.path;
	return search.found;
}

struct jd_object *find_alt_file(const struct jd_object *debug, const char *path)
{
	struct jd_cursor link = jd_cursor_over(jd_object_section(debug, ".gnu_debugaltlink", NULL));
	const char *name = jd_get_string(&link);
	struct jd_span id = jd_get_rest(&link);

	if (!id.size)
		return NULL;

	/* A relative name counts from the file itself, not from a link to it. */
	char *real_path = lrealpath(path);
	struct jd_object *alt =
		open_with_id(name[0] == '/' ? xstrdup(name) : beside("", real_path, name), id);

	free(real_path);
	if (!alt)
		alt = open_with_id(jd_installed_debug_path(id), id);
	if (!alt)
		alt = open_with_id(build_id_cache_find(id), id);
	if (!alt)
		warning("%s keeps part of its DWARF in %s, which is missing or of another build; "
			"install it to name all inline frames",
			path, name);
	return alt;
}
