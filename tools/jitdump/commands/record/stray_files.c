/* Tidies up after a runtime that writes its files to the working folder, whatever we set. */
#include "commands/record/dump_folder.h"

#include "commands/record/launch.h"
#include "commands/record/switches.h"
#include "format/records.h"
#include "replay/prescan.h"
#include "support/messages.h"
#include "support/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINES_JUDGED 100

static bool is_dump_of(const struct runtime *runtime, const char *path)
{
	if (runtime->stray_files->dump_pattern)
		return !fnmatch(runtime->stray_files->dump_pattern, basename(path), 0);

	struct jd_dump_header header;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool is_whole = read(fd, &header, sizeof(header)) == sizeof(header);

	const struct runtime *writer = is_whole ? runtime_that_wrote(&header, NULL) : NULL;

	close(fd);
	return writer && writer->stray_files == runtime->stray_files;
}

static bool is_unwanted_log(const char *path, const char *const *starts)
{
	FILE *log = fopen(path, "re");
	bool is_unwanted = log;
	char *line = NULL;
	size_t room = 0;

	for (int count = 0; is_unwanted && count < LINES_JUDGED && getline(&line, &room, log) > 0;
	     count++) {
		is_unwanted = false;
		for (size_t i = 0; starts[i]; i++)
			is_unwanted |= strncmp(line, starts[i], strlen(starts[i])) == 0;
	}
	if (log)
		fclose(log);
	free(line);
	return is_unwanted;
}

/*
 * A file keeps its whole path under the run's folder, since processes in two pid namespaces may
 * have one pid. Across file systems a move is a copy, which would lose what a live process goes on
 * to write.
 */
static void move_file(char *path, const struct dump_folder *folder, pid_t writer)
{
	char *target = xasprintf("%s%s", folder->path, path);

	make_parents(target);

	bool moved = access(target, F_OK) != 0 && rename(path, target) == 0;

	if (!moved && errno == EXDEV && kill(writer, 0) != 0) {
		struct launch move = { 0 };

		LAUNCH_ADD(&move, "mv", path, target);
		launch_run(&move);
		launch_deinit(&move);
	}
	free(target);
}

static void gather_logs(const struct stray_files *files, const struct dump_folder *folder,
			const struct dump_mapping *mapped)
{
	char *place = xstrndup(mapped->path, basename(mapped->path) - mapped->path);
	char *pid = xasprintf("%u", pid_in_dump_name(mapped->path));
	char *pattern = fill_in(files->log_pattern, pid);
	DIR *listing = opendir(place);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (fnmatch(pattern, entry->d_name, 0) != 0)
			continue;

		char *path = xasprintf("%s%s", place, entry->d_name);
		struct stat status;

		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		    is_unwanted_log(path, files->log_starts))
			move_file(path, folder, mapped->pid);
		free(path);
	}
	if (listing)
		closedir(listing);
	free(pattern);
	free(pid);
	free(place);
}

void gather_stray_files(const struct runtime *runtime, const struct dump_folder *folder,
			const char *recording_path, bool keeps_logs)
{
	struct recording recording = { 0 };
	struct prescan prescan = { 0 };

	if (recording_open(&recording, recording_path) && prescan_recording(&prescan, &recording)) {
		FOR_EACH(mapped, prescan.dump_mappings) {
			if (!is_dump_of(runtime, mapped->path))
				continue;
			move_file(mapped->path, folder, mapped->pid);
			if (runtime->stray_files->log_pattern && !keeps_logs)
				gather_logs(runtime->stray_files, folder, mapped);
		}
	}
	prescan_deinit(&prescan);
	recording_close(&recording);
}
