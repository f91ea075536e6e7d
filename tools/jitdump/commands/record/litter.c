#include "commands/record/litter.h"

#include "commands/record/launch.h"
#include "format/records.h"
#include "replay/survey.h"
#include "support/messages.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define V8_PADDING 0xdeadbeef

static bool is_v8_dump(const char *path)
{
	struct jd_dump_header header;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool is_whole = read(fd, &header, sizeof(header)) == sizeof(header);

	close(fd);
	return is_whole && header.pad == V8_PADDING;
}

/* --perf-prof turns V8's log on. With other lines than these, the user has asked for it. */
static bool is_unwanted_log(const char *path)
{
	static const char *const starts[] = { "v8-", "new,", "delete,", "heap-" };
	FILE *log = fopen(path, "re");
	bool is_unwanted = log;
	char line[256];

	while (is_unwanted && fgets(line, sizeof(line), log)) {
		is_unwanted = false;
		for (size_t i = 0; i < JD_COUNT(starts); i++)
			is_unwanted |= strncmp(line, starts[i], strlen(starts[i])) == 0;
	}
	if (log)
		fclose(log);
	return is_unwanted;
}

/* Across file systems a move is a copy, which would lose what a live process goes on to write. */
static bool move_file(char *path, const struct dump_folder *folder, pid_t writer)
{
	char *target = xasprintf("%s/%s", folder->path, basename(path));
	bool moved = rename(path, target) == 0;

	if (!moved && errno == EXDEV && kill(writer, 0) != 0) {
		struct launch move = { 0 };

		LAUNCH_ADD(&move, "mv", path, target);
		moved = launch_run(&move);
		launch_deinit(&move);
	}
	free(target);
	return moved;
}

/* There is one for each thread that runs JavaScript, beside the dump. */
static void gather_logs(const struct dump_folder *folder, const struct marker *marker)
{
	char *place = xstrndup(marker->path, basename(marker->path) - marker->path);
	char *pattern = xasprintf("isolate-0x*-%u-v8.log", pid_in_dump_name(marker->path));
	DIR *listing = opendir(place);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (fnmatch(pattern, entry->d_name, 0) != 0)
			continue;

		char *path = xasprintf("%s%s", place, entry->d_name);
		struct stat status;

		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && is_unwanted_log(path))
			move_file(path, folder, marker->pid);
		free(path);
	}
	if (listing)
		closedir(listing);
	free(pattern);
	free(place);
}

void gather_litter(const struct dump_folder *folder, const char *recording_path)
{
	struct recording recording = { 0 };
	struct survey survey = { 0 };

	if (recording_open(&recording, recording_path) && survey_recording(&survey, &recording)) {
		FOR_EACH(marker, survey.markers) {
			if (!is_v8_dump(marker->path))
				continue;
			if (move_file(marker->path, folder, marker->pid))
				dump_folder_link(folder, basename(marker->path));
			gather_logs(folder, marker);
		}
	}
	survey_deinit(&survey);
	recording_close(&recording);
}
