#include "commands/record/dump_folder.h"

#include "commands/record/launch.h"
#include "readers/perfdata/features.h"
#include "replay/sources.h"
#include "support/messages.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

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

/* The kernel releases the lock however we end. */
static bool make_home(struct dump_folder *folder, const char *recording)
{
	char *path = xasprintf("%s.dumps", recording);

	if (mkdir(path, 0777) == 0 || errno == EEXIST)
		folder->home = realpath(path, NULL);
	folder->lock = folder->home ? open(folder->home, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	bool is_ours = folder->lock >= 0 ||
		       fail("cannot create %s: %m; choose another place with -o", path);

	if (is_ours && flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		is_ours = fail(
			"another `jitdump record` is writing %s; wait for it, or choose another name with -o",
			recording);
	free(path);
	return is_ours;
}

bool dump_folder_init(struct dump_folder *folder, const char *recording)
{
	*folder = (struct dump_folder){ 0 };
	if (!make_home(folder, recording)) {
		free(folder->home);
		return false;
	}

	const char *places[] = { folder->home, getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < JD_COUNT(places); i++) {
		if ((folder->path = make_run_folder(places[i]))) {
			folder->final_path =
				xasprintf("%s/%s", folder->home, basename(folder->path));
			return true;
		}
	}
	fail("dumps need a writable folder with no comma in its path, on a mount without noexec; "
	     "%s is not one: set TMPDIR to one that is",
	     folder->home);
	rmdir(folder->home);
	free(folder->home);
	return false;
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

char *shell_word(const char *text)
{
	struct jd_buffer word = { 0 };

	for (; *text; text++) {
		if (isascii(*text) && !isalnum(*text) && !strchr("/._-+,:=@%", *text))
			jd_put_u8(&word, '\\');
		jd_put_u8(&word, *text);
	}
	return (char *)string_of(&word);
}

/* The name of its run's folder, or "". */
static char *run_of(const char *path)
{
	struct recording recording = { 0 };
	struct stat status;
	bool is_open =
		stat(path, &status) == 0 && status.st_size && recording_open(&recording, path);
	char *name = xstrdup(is_open ? lbasename(run_folder_of(&recording)) : "");

	recording_close(&recording);
	return name;
}

void tell_of_earlier_runs(const struct dump_folder *folder, const char *recording)
{
	char *old = xasprintf("%s.old", recording), *old_run = run_of(old);
	const char *run = basename(folder->path);
	DIR *home = opendir(folder->home);
	size_t count = 0;

	for (const struct dirent *entry; home && (entry = readdir(home));)
		count += !strncmp(entry->d_name, RUN_PREFIX, strlen(RUN_PREFIX)) &&
			 strcmp(entry->d_name, run) != 0 && strcmp(entry->d_name, old_run) != 0;
	if (count) {
		char *word = shell_word(recording);

		notice("the dumps of %zu earlier run%s stay, in case you have kept their recordings. To delete them: find %s%s.dumps -mindepth 1 -maxdepth 1 ! -name %s%s%s -exec rm -r {} +",
		       count, count == 1 ? "" : "s", word[0] == '-' ? "./" : "", word, run,
		       old_run[0] ? " ! -name " : "", old_run);
		free(word);
	}
	if (home)
		closedir(home);
	free(old_run);
	free(old);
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
	} else if (strcmp(folder->path, folder->final_path) != 0) {
		bring_home(folder);
	}
	close(folder->lock);
	free(folder->final_path);
	free(folder->path);
	free(folder->home);
}
