#include "support/staging.h"

#include "support/memory.h"
#include "support/messages.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
static ARRAY(char *) temporaries;

/* Last first, as a folder comes before its files. Published names are gone, and just fail. */
static void delete_temporaries(void)
{
	for (size_t i = temporaries.count; i--;) {
		if (unlink(temporaries.items[i]))
			rmdir(temporaries.items[i]);
	}
}

static void on_fatal_signal(int number)
{
	delete_temporaries();
	signal(number, SIG_DFL);
	raise(number);
}

static void arm(void)
{
	struct sigaction action = { .sa_handler = on_fatal_signal }, before;

	for (size_t i = 0; i < JD_COUNT(fatal_signals); i++) {
		if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
	/* A file size limit then gives an error with a cause. */
	signal(SIGXFSZ, SIG_IGN);
	atexit(delete_temporaries);
}

void hold_signals(sigset_t *saved)
{
	sigset_t held;

	sigemptyset(&held);
	for (size_t i = 0; i < JD_COUNT(fatal_signals); i++)
		sigaddset(&held, fatal_signals[i]);
	sigprocmask(SIG_BLOCK, &held, saved);
}

void release_signals(const sigset_t *saved)
{
	sigprocmask(SIG_SETMASK, saved, NULL);
}

/* The name may still be a template, to be filled in place. */
static char *remember(char *path)
{
	sigset_t saved;

	hold_signals(&saved);
	if (!temporaries.count)
		arm();
	*PUSH(temporaries) = path;
	release_signals(&saved);
	return path;
}

static mode_t allowed_mode(mode_t mode)
{
	mode_t mask = umask(0);

	umask(mask);
	return mode & ~mask;
}

bool staged_open(struct jd_output_file *file, const char *path, mode_t mode)
{
	struct stat status;

	*file = (struct jd_output_file){ .path = path };
	if (!strcmp(path, "-")) {
		file->stream = stdout;
		file->path = "standard output";
	} else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		file->stream = fopen(path, "we");
	} else {
		sigset_t saved;

		hold_signals(&saved);

		int error = jd_output_file_open(file, path);

		if (file->temporary)
			remember(file->temporary);
		release_signals(&saved);
		if (!error)
			fchmod(fileno(file->stream), allowed_mode(mode));
		errno = -error;
	}
	return file->stream || fail("can't write %s: %m", path);
}

bool staged_close(struct jd_output_file *file)
{
	errno = -jd_output_file_close(file);
	/* A reader that has seen enough is no failure of ours. */
	return !errno || errno == EPIPE || fail("can't write %s: %m", file->path);
}

bool staged_publish(struct jd_output_file *file)
{
	return !jd_output_file_publish(file) || fail("can't write %s: %m", file->path);
}

const char *stage_folder(const char *path)
{
	char *folder = remember(xasprintf("%s.tmp-XXXXXX", path));

	if (!mkdtemp(folder))
		fail("can't create %s: %m", path);
	else
		return folder;
	return NULL;
}

const char *stage_in_folder(const char *folder, const char *name)
{
	return remember(xasprintf("%s/%s", folder, name));
}

static bool move_foreign_files(const char *from, const char *to, bool (*is_ours)(const char *name))
{
	DIR *folder = opendir(from);

	if (!folder)
		return false;
	for (struct dirent *entry; (entry = readdir(folder));) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (is_ours(entry->d_name) && unlinkat(dirfd(folder), entry->d_name, 0) == 0)
			continue;

		char *target = xasprintf("%s/%s", to, entry->d_name);

		renameat2(dirfd(folder), entry->d_name, AT_FDCWD, target, RENAME_NOREPLACE);
		free(target);
	}
	closedir(folder);
	return rmdir(from) == 0;
}

bool publish_folder(const char *folder, const char *path, bool (*is_ours)(const char *name))
{
	if (rename(folder, path) == 0)
		return true;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return fail("can't create the folder %s: %m", path);

	char *old = xasprintf("%s.old", folder);
	bool published = rename(path, old) == 0 && rename(folder, path) == 0;

	if (!published) {
		fail("can't replace %s: %m", path);
		rename(old, path);
	} else if (!move_foreign_files(old, path, is_ours)) {
		warning("some files that were in %s are now in %s", path, old);
	}
	free(old);
	return published;
}

FILE *open_scratch_file(void)
{
	const char *folder = getenv("TMPDIR");
	char *path = xasprintf("%s/jitdump.XXXXXX", folder && folder[0] ? folder : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);
	FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;

	if (!file)
		die("can't create %s: %m; set TMPDIR to another folder", path);
	free(path);
	return file;
}

bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool make_parents(char *path)
{
	bool made = true;

	for (char *slash = path; made && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		made = mkdir(path, 0755) == 0 || errno == EEXIST;
		*slash = '/';
	}
	return made;
}
