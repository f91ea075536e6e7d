/*
 * The command and perf, as two children of ours. As perf's own child, the command would get a
 * SIGTERM from it on Ctrl-C, in the middle of shutting down, and its exit status would be lost.
 * So it waits before its exec until perf has attached, and perf's workload is a shell that says
 * when that is and ends when we hang up.
 */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "base/base.h"
#include "commands/record/launch.h"

#include <signal.h>
#include <sys/types.h>

struct child {
	pid_t pid;  /* 0 when it is not running */
	int socket; /* to the child, while it runs */
	int status; /* as a shell gives it */
	int signal; /* that ended it, or 0 */
};

struct session {
	struct child command, perf;
	sigset_t awaited, old_mask;
};

/* From here to session_finish(), the signals that would end us are held. */
void session_init(struct session *session);

/* Forks, so that command.pid is known. The program starts in session_run(). */
void session_prepare_command(struct session *session, struct launch *command);

/*
 * Adds the workload to perf's arguments, with the label as its last word: so the recording, which
 * keeps perf's command line, holds that for good. True once perf is recording.
 */
bool session_start_perf(struct session *session, struct launch *perf, char *label);

/*
 * Until the command ends, passing signals on to it. With no command, until a signal or perf's end.
 * A command that is only a timer is ended when perf ends, and counts as a success.
 */
void session_run(struct session *session, bool command_is_timer);

/* Lets perf complete the recording. Both statuses are final after this. */
void session_stop(struct session *session);

void session_finish(struct session *session);

/* perf is the program's path: it may have capabilities that we lack. */
bool may_sample_kernel(const char *perf);

/* Whether RLIMIT_MEMLOCK leaves perf's buffers alone. Root in a container often lacks this. */
bool may_lock_any_memory(void);

/* After perf has failed. If no profiling at all is allowed, says why and what to set. */
void explain_refusal(void);

#endif
