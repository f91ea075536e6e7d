#include "commands/record/attach.h"

#include "commands/record/switches.h"
#include "replay/prescan.h"
#include "support/messages.h"

#include <dirent.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A large JVM takes some seconds to list its classes and its code. */
#define ANSWER_SECONDS 60

char *read_proc(pid_t pid, const char *name)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");
	struct jd_buffer text = { 0 };

	for (int byte; file && (byte = getc(file)) != EOF;)
		jd_put_u8(&text, byte ? byte : '\n');
	if (file)
		fclose(file);
	free(path);
	return (char *)string_of(&text);
}

static bool has_dump_or_map_open(pid_t pid)
{
	char *path = xasprintf("/proc/%d/fd", pid), target[PATH_MAX];
	DIR *descriptors = opendir(path);
	bool found = false;

	for (const struct dirent *entry; descriptors && !found && (entry = readdir(descriptors));) {
		ssize_t length =
			readlinkat(dirfd(descriptors), entry->d_name, target, sizeof(target) - 1);

		target[length > 0 ? length : 0] = '\0';
		found = pid_in_dump_name(target) ||
			!strncmp(target, "/tmp/perf-", strlen("/tmp/perf-"));
	}
	if (descriptors)
		closedir(descriptors);
	free(path);
	return found;
}

static const struct runtime *runtime_of_process(pid_t pid)
{
	char *maps = read_proc(pid, "maps");
	const struct runtime *runtime = NULL;

	for (char *rest = maps, *line; !runtime && (line = strsep(&rest, "\n"));)
		runtime = strchr(line, '/') && strstr(line, " r-xp ")
				  ? runtime_of_file(strchr(line, '/'))
				  : NULL;
	free(maps);
	return runtime;
}

/* The nth number of a line of /proc/PID/status; its last, if it has fewer. */
static unsigned long status_number(const char *status, const char *key, int nth)
{
	char *at = strstr(status, key);
	unsigned long number = 0;

	for (at = at ? at + strlen(key) : NULL; at && *at == '\t' && nth--;)
		number = strtoul(at, &at, 10);
	return number;
}

void find_targets(const char *pids, struct targets *targets, struct found_runtimes *found)
{
	for (char *end; pids && *pids; pids = *end == ',' ? end + 1 : NULL) {
		pid_t pid = (pid_t)strtol(pids, &end, 10);
		char *status = read_proc(pid, "status");
		struct target target = { pid, (pid_t)status_number(status, "\nNSpid:", INT_MAX),
					 status_number(status, "\nUid:", 2),
					 runtime_of_process(pid),
					 .writes_dump = has_dump_or_map_open(pid) };

		if (target.runtime) {
			*PUSH(targets->list) = target;
			add_runtime(found, target.runtime, "");
		}
		free(status);
	}
}

static const char *exchange(const struct target *target, int fd, const struct sockaddr_un *address,
			    struct jd_span request, struct jd_buffer *answer)
{
	struct timeval patience = { ANSWER_SECONDS, 0 };
	struct ucred peer;
	char chunk[256];
	ssize_t size;

	if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
	    connect(fd, (const struct sockaddr *)address, sizeof(*address)) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		return strerror(errno);
	if (peer.pid != target->pid)
		return "another process listens there";
	if (send(fd, request.data, request.size, MSG_NOSIGNAL) != (ssize_t)request.size)
		return strerror(errno);
	while (answer->size < PATH_MAX && (size = read(fd, chunk, sizeof(chunk))) > 0)
		jd_put(answer, chunk, size);
	return answer->size ? NULL : "it gave no answer";
}

char *ask_target(const struct target *target, const char *path, struct jd_span request,
		 struct jd_buffer *answer)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool fits = snprintf(address.sun_path, sizeof(address.sun_path), "%s", path) <
		    (int)sizeof(address.sun_path);
	const char *problem = fd < 0 ? strerror(errno)
			      : fits ? exchange(target, fd, &address, request, answer)
				     : "its path is too long";

	if (fd >= 0)
		close(fd);
	return problem ? xasprintf("%s: %s", path, problem) : NULL;
}

/* Another user, or a container, can't write to our folder, and so gets its own /tmp. */
static char *switch_jvm(const struct target *target, const char *dump_folder)
{
	char *agent = find_adapter_file(target->runtime),
	     *inside = xasprintf("/proc/%d/root%s", target->pid, dump_folder ? dump_folder : "");
	bool sees_folder = target->uid == geteuid() && access(inside, W_OK) == 0;
	char *words = !dump_folder  ? xstrdup("off")
		      : sees_folder ? xasprintf("dump,dir=%s", dump_folder)
				    : xstrdup("dump");
	char *problem = agent ? switch_hotspot(target, agent, words)
			      : xstrdup("the Java agent is not installed");

	free(words);
	free(inside);
	free(agent);
	return problem;
}

/* With no folder, off. */
static char *switch_target(const struct target *target, const char *dump_folder)
{
	return target->runtime->attach == ATTACH_HOTSPOT ? switch_jvm(target, dump_folder)
							 : switch_dotnet(target, dump_folder);
}

void attach(struct targets *targets, const char *dump_folder)
{
	FOR_EACH(target, targets->list) {
		const struct runtime *runtime = target->runtime;

		if (target->writes_dump)
			continue;

		char *problem = runtime->attach ? switch_target(target, dump_folder)
						: xstrdup("it can't be told to while it runs");

		target->is_switched_on = !problem;
		if (problem)
			warning("%s process %d does not describe its code, so that will have no names: %s. Restart it under `jitdump record`, or %s",
				runtime->name, target->pid, problem, runtime->advice);
		else
			notice("%s: turned the dump of process %d on%s", runtime->name, target->pid,
			       runtime->attach == ATTACH_HOTSPOT
				       ? "; code that was compiled before now has coarser lines and inline frames, so its time may show under a neighbouring inlined method"
				       : "");
		free(problem);
	}
}

void detach(struct targets *targets)
{
	FOR_EACH(target, targets->list) {
		/* A process that has ended has no maps, even before it is reaped. */
		const struct runtime *runtime =
			target->is_switched_on ? runtime_of_process(target->pid) : NULL;

		if (!runtime || runtime != target->runtime)
			continue;

		char *problem = switch_target(target, NULL);

		if (problem)
			warning("process %d goes on writing its dump: %s", target->pid, problem);
		else
			notice("%s: turned the dump of process %d off again", target->runtime->name,
			       target->pid);
		free(problem);
	}
}
