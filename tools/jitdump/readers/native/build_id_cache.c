/*
 * perf's layout: CACHE/PATH/ID/elf is the file, and CACHE/.build-id/I/D, with the id split after
 * two digits, is a relative link to its folder.
 */
#include "readers/native/build_id_cache.h"

#include "support/memory.h"
#include "support/messages.h"
#include "support/staging.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SEND (1 << 30)

static char *cache_folder(void)
{
	const char *given = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (given && given[0])
		return xstrdup(given);

	char *configured = perf_config_get("buildid", "dir");

	if (configured && configured[0])
		return configured;
	free(configured);
	return xasprintf("%s/.debug", home ? home : ".");
}

static char *to_hex(struct jd_span id)
{
	char *hex = xcalloc(id.size + 1, 2);

	for (size_t i = 0; i < id.size; i++)
		sprintf(hex + 2 * i, "%02x", id.data[i]);
	return hex;
}

static char *link_path(const char *cache, const char *id)
{
	return xasprintf("%s/.build-id/%.2s/%s", cache, id, id + 2);
}

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static int copy_file(const char *from, const char *to)
{
	int in = open(from, O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t sent = -1;

	if (in < 0)
		return -1;
	if (fstat(in, &status) == 0) {
		int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0666);

		while (out >= 0 && (sent = sendfile(out, in, NULL, MAX_SEND)) > 0)
			continue;
		if (out >= 0 && close(out) != 0)
			sent = -1;
	}
	close(in);
	return sent;
}

static int link_or_copy(const char *from, const char *to)
{
	return link(from, to) == 0 ? 0 : copy_file(from, to);
}

/* Makes path under another name first, so that a reader sees it whole or not at all. */
static bool publish(int (*make)(const char *, const char *), const char *source, char *path)
{
	char *draft = xasprintf("%s.%d", path, getpid());

	unlink(draft);

	bool done = make_parents(path) && make(source, draft) == 0 && rename(draft, path) == 0;

	if (!done)
		warning("cannot add %s to perf's build-id cache: %s; `perf archive` will miss it",
			path, strerror(errno));
	unlink(draft);
	free(draft);
	return done;
}

static void add(const char *cache, const char *path, const char *id)
{
	char *file = xasprintf("%s%s/%s/elf", cache, path, id);
	char *target = xasprintf("../..%s/%s", path, id);
	char *name = link_path(cache, id);

	if (publish(link_or_copy, path, file))
		publish(symlink, target, name);
	free(name);
	free(target);
	free(file);
}

void build_id_cache_add(const char *path, struct jd_span build_id)
{
	char *cached = build_id_cache_find(build_id);
	char *cache = cache_folder(), *id = to_hex(build_id);

	/* /dev/null is perf's way to turn the cache off. */
	if (!cached && build_id.size && strcmp(cache, "/dev/null") != 0)
		add(cache, path, id);
	free(id);
	free(cache);
	free(cached);
}

char *build_id_cache_find(struct jd_span build_id)
{
	if (!build_id.size)
		return NULL;

	/* The link of an old perf leads to the file itself. */
	static const char *const endings[] = { "/elf", "/vdso", "" };
	char *cache = cache_folder(), *id = to_hex(build_id);
	char *name = link_path(cache, id), *found = NULL;

	for (size_t i = 0; !found && i < JD_COUNT(endings); i++) {
		found = xasprintf("%s%s", name, endings[i]);
		if (!is_file(found)) {
			free(found);
			found = NULL;
		}
	}
	free(name);
	free(id);
	free(cache);
	return found;
}
