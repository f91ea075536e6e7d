/* Finds the file that a process had mapped, and checks that it is that file. */
#include "readers/native/native.h"

#include "readers/native/build_id_cache.h"
#include "readers/perfdata/format.h"
#include "support/messages.h"

#include <errno.h>
#include <sys/stat.h>

struct file_search {
	struct wanted_file *wanted;
	struct jd_span id; /* empty if it is unknown, or not to be believed */
	struct jd_object *found;
	char *path;
};

/* A recording cuts a longer id to 20 bytes, and an old one pads a shorter id with zeros. */
bool has_build_id(const struct jd_object *object, struct jd_span wanted)
{
	struct jd_span id = object->build_id;
	size_t common = jd_min(id.size, wanted.size);

	if (!common || (id.size != wanted.size && wanted.size != MAX_BUILD_ID))
		return false;
	for (size_t i = common; i < wanted.size; i++)
		if (wanted.data[i])
			return false;
	return memcmp(id.data, wanted.data, common) == 0;
}

static bool could_be(const struct file_search *search, const struct jd_object *object)
{
	uint16_t machine = search->wanted->elf_machine;

	if (search->id.size)
		return has_build_id(object, search->id);
	return !machine || !object->arch || object->arch->elf_machine == machine;
}

/* Takes over path, which may be NULL. */
static void try_path(struct file_search *search, char *path)
{
	struct jd_object *object = path && !search->found ? jd_object_open(path) : NULL;

	if (object && could_be(search, object)) {
		search->found = object;
		search->path = path;
		return;
	}
	jd_object_close(object);
	free(path);
}

/* A file that was given itself, or the whole path and then ever shorter tails under each folder. */
static void try_search_paths(struct file_search *search, const char *path)
{
	const word_list *roots = search->wanted->search;

	for (const char *tail = path; roots && tail; tail = strchr(tail + 1, '/')) {
		FOR_EACH(root, *roots) {
			try_path(search, xasprintf("%s/%s", *root, tail + (*tail == '/')));
			if (tail == path &&
			    (search->id.size || !strcmp(lbasename(*root), lbasename(path))))
				try_path(search, xstrdup(*root));
		}
	}
}

static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_ino == inode;
}

/* The pid may be another process's by now, so only an id or the inode will do as proof. */
static void try_root_of_process(struct file_search *search, const char *path)
{
	char *inside = xasprintf("/proc/%u/root%s", search->wanted->pid, path);

	if (search->id.size || has_inode(inside, search->wanted->inode))
		try_path(search, inside);
	else
		free(inside);
}

/*
 * Whether our file at that path is not the one that was mapped, as when the process was in a
 * container. Once a container has gone, perf takes the build id from our file too.
 */
static bool is_namesake(const struct wanted_file *wanted)
{
	struct stat status;

	return wanted->inode && stat(wanted->path, &status) == 0 &&
	       status.st_ino != wanted->inode &&
	       (!wanted->build_id.size || status.st_ctime <= wanted->recorded_at);
}

/* The path without the kernel's word that the file is gone. */
static char *plain_path(const char *path)
{
	size_t length = strlen(path), suffix = strlen(DELETED);

	return xstrndup(path, length > suffix && !strcmp(path + length - suffix, DELETED)
				      ? length - suffix
				      : length);
}

static void search_elsewhere(struct file_search *search)
{
	char *path = plain_path(search->wanted->path);

	try_search_paths(search, path);
	try_root_of_process(search, path);
	/* The file that has taken a deleted one's place is the same only if its id says so. */
	if (search->id.size)
		try_path(search, xstrdup(path));
	try_path(search, build_id_cache_find(search->id));
	if (!search->found && search->id.size && (search->found = find_program_by_id(search->id)))
		search->path = xstrdup(path);
	free(path);
}

struct jd_object *find_object(struct wanted_file *wanted, char **found_path)
{
	const char *path = wanted->path;
	struct file_search search = { wanted, .id = wanted->build_id };
	struct jd_object *here = jd_object_open(path);
	const char *problem = here               ? "it is not the file that was recorded"
			      : errno == ENOEXEC ? "it is not an ELF file"
						 : strerror(errno);
	bool fits = here && could_be(&search, here);

	if (fits && is_namesake(wanted))
		search.id.size = 0;
	if (!fits || is_namesake(wanted))
		search_elsewhere(&search);
	if (!search.found && fits) {
		wanted->is_doubtful = is_namesake(wanted);
		if (wanted->is_doubtful)
			warning("%s may not be the file that process %u ran, which had another inode; if that was in a container, give a copy of its root with --search DIR",
				path, wanted->pid);
		*found_path = xstrdup(path);
		return here;
	}
	if (!search.found)
		warning("cannot use %s: %s, and perf's build-id cache has no copy; its frames get no names or unwind rules. Give the original with --search",
			path, problem);
	else if (here && !fits && strcmp(path, JD_VDSO_NAME) != 0 &&
		 strncmp(search.path, "/proc/", strlen("/proc/")) != 0)
		warning("%s has changed since the recording; using %s", path, search.path);
	else
		verbose("%s: using %s", path, search.path);
	jd_object_close(here);
	*found_path = search.path;
	return search.found;
}
