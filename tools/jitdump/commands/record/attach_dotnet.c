/* .NET's diagnostic protocol, which from version 8 on can start and stop the dump. */
#include "commands/record/attach.h"

#include <glob.h>

#define MAGIC "DOTNET_IPC_V1"

enum { PROCESS_COMMANDS = 4, ENABLE_PERF_MAP = 5, DISABLE_PERF_MAP = 6 };
enum { WITH_MAP_AND_DUMP = 1, WITH_DUMP, WITH_MAP };

/* An answer has the same header, and then a status that is 0 for success. */
struct __attribute__((packed)) message {
	char magic[sizeof(MAGIC)];
	uint16_t size;
	uint8_t command_set, command;
	uint16_t reserved;
	uint32_t argument;
};

static char *socket_pattern(const struct target *target)
{
	char *environment = read_proc(target->pid, "environ"),
	     *lines = xasprintf("\n%s", environment);
	const char *given = strstr(lines, "\nTMPDIR=/"),
		   *folder = given ? strchr(given, '/') : "/tmp";
	char *pattern = xasprintf("/proc/%d/root%.*s/dotnet-diagnostic-%d-*-socket", target->pid,
				  (int)strcspn(folder, "\n"), folder, target->inner_pid);

	free(lines);
	free(environment);
	return pattern;
}

static char *send_message(const struct target *target, const char *path, bool is_on)
{
	struct message message = { MAGIC,
				   sizeof(message) - (is_on ? 0 : sizeof(message.argument)),
				   PROCESS_COMMANDS,
				   is_on ? ENABLE_PERF_MAP : DISABLE_PERF_MAP,
				   0,
				   WITH_DUMP };
	struct jd_buffer answer = { 0 };
	char *problem = ask_target(
		target, path, (struct jd_span){ (const uint8_t *)&message, message.size }, &answer);

	if (!problem &&
	    (answer.size < sizeof(message) || ((const struct message *)answer.data)->argument))
		problem = xstrdup("it refused, as .NET does before version 8");
	jd_buffer_deinit(&answer);
	return problem;
}

/* An earlier process with the same pid may have left its socket behind. */
char *switch_dotnet(const struct target *target, bool is_on)
{
	char *pattern = socket_pattern(target),
	     *problem = xstrdup("it has no diagnostic socket, as with DOTNET_EnableDiagnostics=0");
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; problem && i < found.gl_pathc; i++) {
		free(problem);
		problem = send_message(target, found.gl_pathv[i], is_on);
	}
	globfree(&found);
	free(pattern);
	return problem;
}
