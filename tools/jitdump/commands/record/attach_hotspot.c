/*
 * HotSpot's attach protocol, as jcmd uses it. A JVM opens its socket when it gets SIGQUIT and finds
 * a file that asks for that. Without the file, it would print its threads on its standard output.
 */
#include "commands/record/attach.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define WAIT_STEP_US 20000
#define WAIT_STEPS 250

static bool mentions(pid_t pid, const char *file, const char *text)
{
	char *contents = read_proc(pid, file);
	bool found = strstr(contents, text);

	free(contents);
	return found;
}

/* One that is only starting has no handler yet, and SIGQUIT would end it.  */
static bool handles_quit(pid_t pid)
{
	char *status = read_proc(pid, "status");
	const char *caught = strstr(status, "SigCgt:");
	bool handles =
		caught && strtoull(caught + strlen("SigCgt:"), NULL, 16) >> (SIGQUIT - 1) & 1;

	free(status);
	return handles;
}

static char *open_listener(const struct target *target, const char *socket_path)
{
	if (access(socket_path, F_OK) == 0)
		return NULL;
	if (mentions(target->pid, "cmdline", "+DisableAttachMechanism") ||
	    mentions(target->pid, "environ", "+DisableAttachMechanism"))
		return xstrdup("it was started with -XX:+DisableAttachMechanism");
	if (!handles_quit(target->pid))
		return xstrdup("it does not handle SIGQUIT, by which a JVM is asked to listen");

	char *request =
		     xasprintf("/proc/%d/root/tmp/.attach_pid%d", target->pid, target->inner_pid),
	     *problem = NULL;
	int fd = open(request, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || fchown(fd, target->uid, -1) || kill(target->pid, SIGQUIT))
		problem = xasprintf("%s: %s", request, strerror(errno));
	for (int i = 0; !problem && i < WAIT_STEPS && access(socket_path, F_OK); i++)
		usleep(WAIT_STEP_US);
	if (fd >= 0) {
		close(fd);
		unlink(request);
	}
	free(request);
	return problem;
}

/* The answer is the command's status, and then the agent's or an error. */
char *switch_hotspot(const struct target *target, const char *agent, const char *words)
{
	const char *const fields[] = { "1", "load", agent, "true", words };
	char *socket_path =
		xasprintf("/proc/%d/root/tmp/.java_pid%d", target->pid, target->inner_pid);
	char *problem = open_listener(target, socket_path);
	struct jd_buffer request = { 0 }, answer = { 0 };

	for (size_t i = 0; i < JD_COUNT(fields); i++)
		jd_put_string(&request, fields[i]);
	must(!request.failed);
	problem = problem ? problem
			  : ask_target(target, socket_path, jd_buffer_span(&request), &answer);

	const char *text = string_of(&answer);

	if (!problem && strcmp(text, "0\nreturn code: 0\n") != 0 && strcmp(text, "0\n0\n") != 0)
		problem = xasprintf("it answered \"%s\" when asked to load %s",
				    text + strspn(text, "-0123456789\n"), agent);
	jd_buffer_deinit(&request);
	jd_buffer_deinit(&answer);
	free(socket_path);
	return problem;
}
