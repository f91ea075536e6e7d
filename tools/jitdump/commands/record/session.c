#include "commands/record/session.h"

#include "support/messages.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_STATUS_BASE 128

void session_init(struct session *session)
{
	static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	*session = (struct session){ 0 };
	sigemptyset(&session->awaited);
	for (size_t i = 0; i < JD_COUNT(signals); i++)
		sigaddset(&session->awaited, signals[i]);
	/* Our parent may have left it ignored, which discards exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &session->awaited, &session->old_mask);
}

/* True in the child. Each side gets its own end of the socket. */
static bool fork_child(struct child *child)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		die("cannot make a socket pair: %s", strerror(errno));
	child->pid = fork();
	if (child->pid < 0)
		die("cannot start a process: %s", strerror(errno));

	bool is_child = child->pid == 0;

	child->socket = ends[is_child];
	close(ends[!is_child]);
	return is_child;
}

static bool receive_byte(int socket)
{
	char byte;

	return TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1;
}

static void reap(struct child *child, int flags)
{
	int status;

	if (!child->pid || TEMP_FAILURE_RETRY(waitpid(child->pid, &status, flags)) <= 0)
		return;
	child->status =
		WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
	child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	child->pid = 0;
	close(child->socket);
}

static void hang_up(struct child *child)
{
	if (child->pid)
		shutdown(child->socket, SHUT_WR);
	reap(child, 0);
}

/* Drops what came for us while we held it: it has been answered, or was not meant for a child. */
static void release_signals(const struct session *session)
{
	while (sigtimedwait(&session->awaited, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &session->old_mask, NULL);
}

void session_prepare_command(struct session *session, struct launch *command)
{
	if (!fork_child(&session->command))
		return;
	if (!receive_byte(session->command.socket))
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, &session->old_mask, NULL);
	launch_exec(command);
}

bool session_start_perf(struct session *session, struct launch *perf, char *label)
{
	LAUNCH_ADD(perf, "--", "/bin/sh", "-c", "echo >&0; read end; exit 0", label);
	if (!fork_child(&session->perf))
		return receive_byte(session->perf.socket);
	/* Out of the terminal's reach, perf records the command's shutdown too. */
	setsid();
	release_signals(session);
	dup2(session->perf.socket, STDIN_FILENO);
	launch_exec(perf);
}

/* The terminal's Ctrl-C has reached the command too, which may take a second one for "abort". */
static bool came_from_keyboard(const siginfo_t *signal)
{
	return signal->si_code == SI_KERNEL && signal->si_signo != SIGHUP;
}

static void wait_without_command(struct session *session)
{
	while (session->perf.pid) {
		int signal = sigwaitinfo(&session->awaited, NULL);

		if (signal > 0 && signal != SIGCHLD)
			return;
		reap(&session->perf, WNOHANG);
	}
}

void session_run(struct session *session, bool command_is_timer)
{
	struct child *command = &session->command;

	if (!command->pid) {
		wait_without_command(session);
		return;
	}
	send(command->socket, "", 1, MSG_NOSIGNAL);
	while (command->pid) {
		siginfo_t signal;

		if (sigwaitinfo(&session->awaited, &signal) < 0)
			continue;
		if (signal.si_signo != SIGCHLD && !came_from_keyboard(&signal))
			kill(command->pid, signal.si_signo);
		reap(command, WNOHANG);
		reap(&session->perf, WNOHANG);
		if (command->pid && command_is_timer && !session->perf.pid) {
			kill(command->pid, SIGTERM);
			reap(command, 0);
			command->status = 0;
		}
	}
}

void session_stop(struct session *session)
{
	hang_up(&session->command);
	hang_up(&session->perf);
	/* When what it profiles has ended, perf ends its workload, and then itself, by SIGTERM. */
	if (session->perf.status == SIGNAL_STATUS_BASE + SIGTERM)
		session->perf.status = 0;
}

void session_finish(struct session *session)
{
	release_signals(session);
}
