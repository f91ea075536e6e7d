#include "commands/record/dump_folder.h"

#include "commands/record/launch.h"
#include "support/messages.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RUN_PREFIX "jitdump-run."
#define MAX_OPEN_FOLDERS 8

/* A dump must be mapped as executable, and a comma would end JITDUMP's `dir=`. */
static bool suits_dumps(const char *path)
{
	struct statvfs mount;

	return path && path[0] == '/' && !strchr(path, ',') && statvfs(path, &mount) == 0 &&
	       !(mount.f_flag & ST_NOEXEC);
}

static char *make_run_folder(const char *parent)
{
	if (!suits_dumps(parent))
		return NULL;

	char *path = xasprintf("%s/" RUN_PREFIX "XXXXXX", parent);

	if (mkdtemp(path))
		return path;
	free(path);
	return NULL;
}

static char *make_home(const char *recording)
{
	char *path = xasprintf("%s.dumps", recording), *home = NULL;

	if (mkdir(path, 0777) == 0 || errno == EEXIST)
		home = realpath(path, NULL);
	if (!home)
		fail("cannot create %s: %s; choose another place with -o", path, strerror(errno));
	free(path);
	return home;
}

bool dump_folder_init(struct dump_folder *folder, const char *recording)
{
	*folder = (struct dump_folder){ .home = make_home(recording) };
	if (!folder->home)
		return false;

	const char *places[] = { folder->home, getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < JD_COUNT(places); i++) {
		folder->path = make_run_folder(places[i]);
		folder->is_away = i > 0;
		if (folder->path)
			return true;
	}
	fail("dumps need a writable folder with no comma in its path, on a mount without noexec; "
	     "%s is not one: set TMPDIR to one that is",
	     folder->home);
	rmdir(folder->home);
	free(folder->home);
	return false;
}

/* NULL if there is no such recording. */
static char *mark_path(const char *run, const char *recording)
{
	struct stat status;

	if (stat(recording, &status) != 0)
		return NULL;
	return xasprintf("%s/.recording-%ju", run, (uintmax_t)status.st_ino);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static bool remove_tree(const char *path)
{
	return nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0;
}

static void remove_unless_needed(const char *run, const char *recording)
{
	char *mark = mark_path(run, recording);

	if ((!mark || access(mark, F_OK) != 0) && !remove_tree(run))
		warning("cannot remove %s, an earlier run's dumps: %s", run, strerror(errno));
	free(mark);
}

static void remove_dead_links(DIR *home)
{
	rewinddir(home);
	for (const struct dirent *entry; (entry = readdir(home));) {
		if (faccessat(dirfd(home), entry->d_name, F_OK, 0) != 0 && errno == ENOENT)
			unlinkat(dirfd(home), entry->d_name, 0);
	}
}

static void remove_earlier_runs(const struct dump_folder *folder, const char *recording)
{
	DIR *home = opendir(folder->home);

	if (!home)
		return;

	char *old = xasprintf("%s.old", recording);

	for (const struct dirent *entry; (entry = readdir(home));) {
		char *run = xasprintf("%s/%s", folder->home, entry->d_name);

		if (strncmp(entry->d_name, RUN_PREFIX, strlen(RUN_PREFIX)) == 0 &&
		    strcmp(run, folder->path) != 0)
			remove_unless_needed(run, old);
		free(run);
	}
	remove_dead_links(home);
	free(old);
	closedir(home);
}

void dump_folder_claim(struct dump_folder *folder, const char *recording)
{
	char *mark = mark_path(folder->path, recording);

	if (mark)
		mknod(mark, S_IFREG | 0600, 0);
	free(mark);
	remove_earlier_runs(folder, recording);
}

void dump_folder_link(const struct dump_folder *folder, const char *name)
{
	char *link = xasprintf("%s/%s", folder->home, name);
	char *target = xasprintf("%s/%s", basename(folder->path), name);

	unlink(link);
	if (symlink(target, link) != 0)
		warning("cannot create %s: %s; read the recording with --search %s", link,
			strerror(errno), folder->path);
	free(target);
	free(link);
}

/* The other hidden files are ours; LLVM puts its dumps under .debug. */
static bool has_dumps(const struct dump_folder *folder)
{
	DIR *run = opendir(folder->path);
	bool found = false;

	if (!run)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(run));)
		found = entry->d_name[0] != '.' || strcmp(entry->d_name, ".debug") == 0;
	closedir(run);
	return found;
}

static void bring_home(const struct dump_folder *folder)
{
	struct launch move = { 0 };
	char *inside = xasprintf("%s/", folder->home);

	LAUNCH_ADD(&move, "mv", folder->path, inside);
	if (!launch_run(&move))
		warning("the dumps stay in %s", folder->path);
	launch_deinit(&move);
	free(inside);
}

void dump_folder_deinit(struct dump_folder *folder)
{
	if (!has_dumps(folder)) {
		remove_tree(folder->path);
		rmdir(folder->home);
	} else if (folder->is_away) {
		bring_home(folder);
	}
	free(folder->path);
	free(folder->home);
}
