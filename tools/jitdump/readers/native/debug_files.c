/*
 * Finds a file's separate debug information. libdwfl knows the places and checks what it finds
 * there: by build id and by .gnu_debuglink, on the servers of $DEBUGINFOD_URLS, and in
 * .gnu_debugdata.
 */
#include "readers/native/native.h"

#include "base/cursor.h"
#include "readers/native/build_id_cache.h"
#include "support/messages.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"
/* libdwfl takes a shorter build id for none, and then finds that no file has it. */
#define MIN_ID_SIZE 3

/*
 * libdwfl searches on behalf of a module, which need not have more than an id. Ending such a module
 * would close descriptor 0, which it takes for that of the file that was found, so all stay.
 */
static Dwfl_Module *new_module(const struct recorded_file *recorded, struct jd_span id)
{
	static char *folder_list;
	static const Dwfl_Callbacks callbacks = { .debuginfo_path = &folder_list };
	static Dwfl *dwfl;
	static Dwarf_Addr count;
	struct jd_buffer folders = { 0 };

	jd_put_text(&folders, ":.debug:" DEBUG_ROOT);
	if (recorded && recorded->search) {
		jd_put_format(&folders, ":/proc/%u/root" DEBUG_ROOT, recorded->pid);
		FOR_EACH(given, *recorded->search) {
			char *root = lrealpath(*given);

			jd_put_format(&folders, ":%s:%s" DEBUG_ROOT, root, root);
			free(root);
		}
	}
	free(folder_list);
	folder_list = (char *)string_of(&folders);
	if (!dwfl)
		must((dwfl = dwfl_begin(&callbacks)));

	Dwfl_Module *module = dwfl_report_module(dwfl, "file", count, count + 1);

	must(module);
	count++;
	if (id.size >= MIN_ID_SIZE)
		dwfl_module_report_build_id(module, id.data, id.size, 0);
	errno = 0; /* libdwfl gives up after its search by id if this is set */
	return module;
}

/* Takes over fd, which may be -1. A file from a server comes with no path. */
static struct jd_object *open_found(int fd)
{
	char *path = xasprintf("/proc/self/fd/%d", fd);
	struct jd_object *object = fd >= 0 ? jd_object_open(path) : NULL;

	if (fd >= 0)
		close(fd);
	free(path);
	return object;
}

struct jd_object *find_program_by_id(struct jd_span build_id)
{
	char *path = NULL;
	Elf *elf = NULL;
	int fd = dwfl_build_id_find_elf(new_module(NULL, build_id), &(void *){ NULL }, "file", 0,
					&path, &elf);

	elf_end(elf);
	free(path);
	return open_found(fd);
}

/* link is the name that the file at path gives for it, or NULL. */
static struct jd_object *search(const struct recorded_file *recorded, struct jd_span id,
				const char *path, const char *link, uint32_t checksum,
				char **found_path)
{
	return open_found(dwfl_standard_find_debuginfo(new_module(recorded, id), &(void *){ NULL },
						       "file", 0, path, link, checksum,
						       found_path));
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

static bool has_more_than(const struct jd_object *candidate, const struct jd_object *object)
{
	return has_dwarf(candidate) ||
	       (has_section(candidate, ".symtab") && !has_section(object, ".symtab"));
}

/* name, in the folder of path. */
static char *beside(const char *path, const char *name)
{
	return name[0] == '/' ? xstrdup(name)
			      : xasprintf("%.*s%s", (int)(lbasename(path) - path), path, name);
}

/* NULL unless it has the id. */
static struct jd_object *open_with_id(const char *path, struct jd_span id)
{
	struct jd_object *object = path ? jd_object_open(path) : NULL;

	if (object && has_build_id(object, id))
		return object;
	jd_object_close(object);
	return NULL;
}

/* perf keeps a debug file beside its copy of the file, which may itself be from before a strip. */
static struct jd_object *search_perfs_cache(struct recorded_file *recorded)
{
	const struct jd_object *object = recorded->file.object;
	char *cached = build_id_cache_find(object->build_id);
	struct jd_object *found = NULL;

	for (int i = 0; cached && !found && i < 2; i++) {
		free(recorded->debug_path);
		recorded->debug_path = i ? xstrdup(cached) : beside(cached, "debug");
		found = open_with_id(recorded->debug_path, object->build_id);
		if (found && !has_more_than(found, object)) {
			jd_object_close(found);
			found = NULL;
		}
	}
	free(cached);
	return found;
}

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *path, const char *link, GElf_Word checksum, char **found_path)
{
	(void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum,
		(void)found_path;
	return -1;
}

/* Fedora and RHEL keep a compressed file of local symbols inside each program. */
static struct jd_object *open_mini_debug_info(const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_nothing };
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl ? dwfl_report_elf(dwfl, "file", path, -1, 0, true) : NULL;
	Elf *outer = module ? dwfl_module_getelf(module, &(GElf_Addr){ 0 }) : NULL;
	struct jd_object *inner = NULL;

	for (int i = outer ? dwfl_module_getsymtab(module) : 0; !inner && --i > 0;) {
		struct jd_span image = { 0 };
		Elf *holder = outer;

		dwfl_module_getsym_info(module, i, &(GElf_Sym){ 0 }, &(GElf_Addr){ 0 }, NULL,
					&holder, NULL);
		if (holder != outer &&
		    (image.data = (const uint8_t *)elf_rawfile(holder, &image.size)))
			inner = jd_object_open_copy(image);
	}
	dwfl_end(dwfl);
	return inner;
}

static void warn_of_other_build(const char *path, const char *link)
{
	char *linked = beside(path, link);

	if (access(linked, R_OK) == 0 && strcmp(linked, path) != 0)
		warning("%s is the debug file of another build, and is not used", linked);
	free(linked);
}

struct jd_object *find_debug_file(struct recorded_file *recorded)
{
	const struct jd_object *object = recorded->file.object;
	struct jd_cursor link = jd_cursor_over(jd_object_section(object, ".gnu_debuglink", NULL));
	const char *name = jd_get_string(&link), *path = recorded->found_path;

	if (has_dwarf(object))
		return NULL;
	jd_skip(&link, jd_align_up(link.offset, sizeof(uint32_t)) - link.offset);

	uint32_t checksum = jd_get_u32(&link);
	struct jd_object *debug = NULL;

	/* Given no name, libdwfl would settle for the file itself, and ask no server. */
	char *usual_name = xasprintf("%s.debug", lbasename(path));

	/* With neither an id nor a link, nothing could show that a file belongs to this one. */
	if (object->build_id.size >= MIN_ID_SIZE || !link.failed)
		debug = search(recorded, object->build_id, path, link.failed ? usual_name : name,
			       checksum, &recorded->debug_path);
	free(usual_name);
	if (!debug && !link.failed)
		warn_of_other_build(path, name);
	if (debug && !has_more_than(debug, object)) {
		jd_object_close(debug);
		debug = NULL;
	}
	if (!debug)
		debug = search_perfs_cache(recorded);
	if (!debug && !has_section(object, ".symtab") && has_section(object, ".gnu_debugdata"))
		debug = open_mini_debug_info(path);
	if (!recorded->debug_path)
		recorded->debug_path = xstrdup(path);
	return debug;
}

struct jd_object *find_alt_file(const struct recorded_file *recorded, const struct jd_object *debug,
				const char *path)
{
	struct jd_cursor link = jd_cursor_over(jd_object_section(debug, ".gnu_debugaltlink", NULL));
	const char *name = jd_get_string(&link);
	struct jd_span id = jd_get_rest(&link);

	if (!id.size)
		return NULL;

	/* A relative name counts from the file itself, not from a link to it. */
	char *real_path = lrealpath(path), *named = beside(real_path, name),
	     *cached = build_id_cache_find(id), *found = NULL;
	struct jd_object *alt = open_with_id(named, id);

	if (!alt)
		alt = open_with_id(cached, id);
	if (!alt)
		alt = search(recorded, id, real_path, lbasename(name), 0, &found);
	if (!alt)
		warning("%s keeps part of its DWARF in %s, which is missing or of another build; install it to name all inline frames",
			path, name);
	free(found);
	free(cached);
	free(named);
	free(real_path);
	return alt;
}
