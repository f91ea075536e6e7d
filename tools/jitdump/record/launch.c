#include "record/launch.h"

#include "cli/messages.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void launch_add(struct launch *launch, char *const *arguments)
{
	for (; *arguments; arguments++)
		*PUSH(launch->arguments) = xstrdup(*arguments);
}

void launch_set(struct launch *launch, const char *name, const char *value)
{
	*PUSH(launch->variables) = xasprintf("%s=%s", name, value);
}

void launch_deinit(struct launch *launch)
{
	FOR_EACH(argument, launch->arguments)
		free(*argument);
	FOR_EACH(variable, launch->variables)
		free(*variable);
	free(launch->arguments.items);
	free(launch->variables.items);
}

static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return ENOENT;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

char *find_program(const char *name)
{
	const char *folder = getenv("PATH");
	int error = ENOENT;

	if (strchr(name, '/') || !name[0])
		folder = "";
	else if (!folder)
		folder = "/bin:/usr/bin";
	for (const char *end;; folder = end + 1) {
		end = strchrnul(folder, ':');

		char *path = xasprintf("%.*s%s%s", (int)(end - folder), folder,
				       end > folder ? "/" : "", name);
		int problem = check_program(path);

		if (!problem)
			return path;
		free(path);
		if (problem != ENOENT)
			error = problem;
		if (!*end)
			break;
	}
	errno = error;
	return NULL;
}

int cannot_run(const char *name, int error)
{
	fail("cannot run %s: %s", name, error == ENOENT ? "command not found" : strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

void launch_exec(struct launch *launch)
{
	FOR_EACH(variable, launch->variables)
		must(putenv(*variable) == 0);
	*PUSH(launch->arguments) = NULL;
	execvp(launch->arguments.items[0], launch->arguments.items);
	_exit(cannot_run(launch->arguments.items[0], errno));
}

bool launch_run(struct launch *launch)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		launch_exec(launch);
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
