/* A run is the first process that was started with this $JITDUMP_PROFILE, and all that it starts.
 */
#include "profiler/sampler/output.h"

#include "base/host.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLE "JITDUMP_PROFILE"

static bool was_started_with(uint32_t pid, const char *value)
{
	char path[64], *entry = NULL;
	bool is_found = false;
	size_t capacity;

	snprintf(path, sizeof(path), "/proc/%u/environ", pid);

	FILE *entries = fopen(path, "re");

	while (entries && !is_found && getdelim(&entry, &capacity, '\0', entries) > 0)
		is_found = !strncmp(entry, VARIABLE "=", sizeof(VARIABLE)) &&
			   !strcmp(entry + sizeof(VARIABLE), value);
	if (entries)
		fclose(entries);
	free(entry);
	return is_found;
}

/* Rounded up, so that a run that has only just ended is another one. 0 if unknown. */
static uint64_t start_of_run(void)
{
	const char *value = secure_getenv(VARIABLE);
	uint32_t parent = 0;
	uint64_t start = jd_process_start_time("/proc/self/stat", &parent);

	while (start && value && parent && was_started_with(parent, value)) {
		char path[64];

		snprintf(path, sizeof(path), "/proc/%u/stat", parent);
		start = jd_process_start_time(path, &parent);
	}
	return start ? start + JD_NS_PER_SECOND / sysconf(_SC_CLK_TCK) : 0;
}

bool jd_is_from_this_run(const char *path)
{
	uint64_t start = start_of_run();
	struct stat status;

	return start && stat(path, &status) == 0 &&
	       status.st_mtim.tv_sec * JD_NS_PER_SECOND + status.st_mtim.tv_nsec > start;
}
