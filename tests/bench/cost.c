/*
 * Usage: cost FILE COMMAND...
 *
 * Runs the command and returns its status. Writes to FILE the user and system time of all its
 * processes in milliseconds, and the peak resident memory of the largest in MB. time(1) rounds to
 * 10 ms, and misses the helpers that perf leaves behind.
 */
#include <err.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double milliseconds(struct timeval time)
{
	return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static int run_with_orphans(char **command)
{
	int status, result = 1;
	pid_t child, ended;

	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		err(1, "prctl");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	while ((ended = wait(&status)) > 0)
		if (ended == child)
			result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return result;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	FILE *file;
	int result;

	if (argc < 3)
		errx(2, "usage: cost FILE COMMAND...");
	result = run_with_orphans(argv + 2);
	getrusage(RUSAGE_CHILDREN, &usage);
	file = fopen(argv[1], "w");
	if (!file)
		err(1, "%s", argv[1]);
	fprintf(file, "%.3f %.3f\n", milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime),
		(double)usage.ru_maxrss * 1024 / 1e6);
	if (fclose(file))
		err(1, "%s", argv[1]);
	return result;
}
