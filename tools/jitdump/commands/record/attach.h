/* `record -p`: turns the dump of a running process on, where its runtime allows that, and off
 * again. */
#ifndef COMMANDS_RECORD_ATTACH_H
#define COMMANDS_RECORD_ATTACH_H

#include "commands/record/detect.h"

#include <sys/types.h>

struct target {
	pid_t pid;
	pid_t inner_pid; /* in its own namespace */
	uid_t uid;
	const struct runtime *runtime; /* may be NULL */
	bool writes_dump;              /* or a map, by itself */
	bool is_switched_on;           /* by us */
};

struct targets {
	ARRAY(struct target) list;
};

/* pids has commas between them. It reads only /proc, and adds the runtimes that it finds there. */
void find_targets(const char *pids, struct targets *targets, struct found_runtimes *found);

/* Both say what they do, and why they can't. The recording goes on either way. */
void attach(struct targets *targets, const char *dump_folder);
void detach(struct targets *targets);

/* The rest is for the files of this folder. Each returns NULL, or why it failed, for the caller to
 * free. */
char *switch_hotspot(const struct target *target, const char *agent, const char *words);
char *switch_dotnet(const struct target *target, bool is_on);

/* Sends the request to a socket of the target's own, and reads the answer up to its end. */
char *ask_target(const struct target *target, const char *path, struct jd_span request,
		 struct jd_buffer *answer);

/* A file of /proc/PID, with its NULs turned to line breaks. Empty if it can't be read. The caller
 * frees it. */
char *read_proc(pid_t pid, const char *name);

#endif
