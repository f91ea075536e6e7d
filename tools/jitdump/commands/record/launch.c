#include "commands/record/launch.h"

#include "support/messages.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void launch_add(struct launch *launch, char *const *arguments)
{
	for (; *arguments; arguments++)
		*PUSH(launch->arguments) = xstrdup(*arguments);
}

void launch_add_first(struct launch *launch, const char *argument)
{
	char **slot = PUSH(launch->arguments);

	for (; slot > launch->arguments.items + 1; slot--)
		slot[0] = slot[-1];
	*slot = xstrdup(argument);
}

static char **find_variable(const struct launch *launch, const char *name)
{
	size_t length = strlen(name);

	FOR_EACH(variable, launch->variables) {
		if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
			return variable;
	}
	return NULL;
}

const char *launch_get(const struct launch *launch, const char *name)
{
	char **variable = find_variable(launch, name);

	return variable ? *variable + strlen(name) + 1 : getenv(name);
}

void launch_set(struct launch *launch, const char *name, const char *value)
{
	char **variable = find_variable(launch, name);

	if (variable)
		free(*variable);
	else
		variable = PUSH(launch->variables);
	*variable = xasprintf("%s=%s", name, value);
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

static void silence(void)
{
	int nowhere = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; nowhere >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
}

void launch_exec(struct launch *launch)
{
	if (launch->is_silent)
		silence();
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
