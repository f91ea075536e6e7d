#include "host.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[PATH_MAX];

void fail_requirement(const char *file, int line, const char *text)
{
	ck_abort_msg("%s:%d: %s", file, line, text);
	abort();
}

void compare_numbers(const char *file, int line, const char *text, long long actual,
		     long long expected)
{
	if (actual != expected)
		ck_abort_msg("%s:%d: %s is %lld, not %lld", file, line, text, actual, expected);
}

/* A link in the scratch folder marks the map for removal, whichever process it belongs to. */
static void claim_map(void)
{
	char link[PATH_MAX + 32];

	remove(map_of(getpid()));
	snprintf(link, sizeof(link), "%s/.map-%d", scratch, getpid());
	unlink(link);
	require_equal(symlink(map_of(getpid()), link), 0);
}

static void enter_scratch(void)
{
	const char *parent = getenv("TMPDIR");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/jitdump-unit.XXXXXX", parent ? parent : "/tmp");
	require(mkdtemp(path) && realpath(path, scratch));
	require_equal(chdir(scratch), 0);
	unsetenv("JITDUMP");
	unsetenv("JITDUMP_USE_ARCH_TIMESTAMP");
	claim_map();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	const char *name = path + walk->base;

	(void)status;
	if (type == FTW_SL && !strncmp(name, ".map-", 5))
		remove(map_of(atoi(name + 5)));
	return remove(path);
}

static void leave_scratch(void)
{
	require_equal(chdir("/"), 0);
	require_equal(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

void use_scratch_folder(TCase *tests)
{
	tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
}

void skip_unless_root(const char *reason)
{
	if (geteuid() == 0)
		return;
	leave_scratch();
	skip_test(reason);
}

const char *here(const char *words)
{
	static char spec[PATH_MAX + 256];
	char folder[PATH_MAX];

	require(getcwd(folder, sizeof(folder)));
	snprintf(spec, sizeof(spec), "%s,dir=%s", words, folder);
	return spec;
}

void set_jitdump(const char *words)
{
	require_equal(setenv("JITDUMP", here(words), 1), 0);
}

const char *map_of(pid_t pid)
{
	static char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	return path;
}

static const char *find_output(pid_t pid, const char *extension, char path[PATH_MAX])
{
	glob_t found;

	snprintf(path, PATH_MAX, "jitdump-%d.*/jit-%d.%s", pid, pid, extension);
	if (glob(path, 0, NULL, &found))
		return NULL;
	require_equal(found.gl_pathc, 1);
	snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
	globfree(&found);
	return path;
}

const char *dump_of(pid_t pid)
{
	static char path[PATH_MAX];

	return find_output(pid, "dump", path);
}

const char *listing_of(pid_t pid)
{
	static char path[PATH_MAX];

	return find_output(pid, "ir", path);
}

size_t count_paths(const char *pattern)
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return 0;

	size_t count = found.gl_pathc;

	globfree(&found);
	return count;
}

size_t size_of_file(const char *path)
{
	struct stat status;

	require(path && stat(path, &status) == 0);
	return status.st_size;
}

void append_to_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);

	require(fd >= 0);
	require_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

char *contents_of(const char *path, size_t *size)
{
	size_t length = size_of_file(path);
	/* Mapped, so that the leak checker reports on the library alone. */
	char *text =
		mmap(NULL, length + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open(path, O_RDONLY);

	require(text != MAP_FAILED && fd >= 0);
	require_equal(read(fd, text, length), length);
	close(fd);
	if (size)
		*size = length;
	return text;
}

void capture_stderr(void)
{
	int fd = open("stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	require_equal(dup2(fd, STDERR_FILENO), STDERR_FILENO);
	close(fd);
}

const char *require_messages(int count)
{
	const char *text = contents_of("stderr", NULL);
	int lines = 0;

	for (const char *line = text; *line; line++, lines++) {
		require(!strncmp(line, "jitdump: ", 9));
		line = strchr(line, '\n');
		require(line);
	}
	ck_assert_msg(lines == count, "%d messages, not %d: %.1000s", lines, count, text);
	return text;
}

pid_t start_child(void (*body)(int), int argument)
{
	fflush(NULL);

	pid_t pid = fork();

	require(pid >= 0);
	if (pid)
		return pid;
	claim_map();
	body(argument);
	exit(0);
}

void finish_child(pid_t pid)
{
	int status;

	require_equal(waitpid(pid, &status, 0), pid);
	/* Check shows only the last message, and a failed child has sent the useful one. */
	if (WIFEXITED(status) && WEXITSTATUS(status))
		_exit(WEXITSTATUS(status));
	require_equal(WIFSIGNALED(status) ? WTERMSIG(status) : 0, 0);
}

pid_t run_child(void (*body)(int), int argument)
{
	pid_t pid = start_child(body, argument);

	finish_child(pid);
	return pid;
}

void pause_between_bursts(void)
{
	usleep(1000);
}
