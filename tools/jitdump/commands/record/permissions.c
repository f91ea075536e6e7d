/* What the kernel lets perf do here. */
#include "commands/record/session.h"

#include "support/messages.h"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The strictest kernel.perf_event_paranoid at which users can profile their own programs. */
#define USER_LEVEL 2

static bool can_open_event(bool with_kernel)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = true,
		.exclude_kernel = !with_kernel,
		.exclude_hv = true,
	};
	int fd = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool may_sample_kernel(const char *perf)
{
	return can_open_event(true) || getxattr(perf, "security.capability", NULL, 0) > 0;
}

/* In a user namespace the capability is there, and has no effect. */
bool may_lock_any_memory(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];

	return syscall(SYS_capget, &header, capabilities) == 0 &&
	       (capabilities[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) && can_open_event(true);
}

static bool read_paranoid_level(long *level)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
	char text[16];

	if (!file)
		return false;
	*level = fgets(text, sizeof(text), file) ? strtol(text, NULL, 10) : 0;
	fclose(file);
	return true;
}

void explain_refusal(void)
{
	long level;

	if (can_open_event(false))
		return;
	if (!read_paranoid_level(&level)) {
		fail("this kernel has no perf events: it needs CONFIG_PERF_EVENTS=y");
		return;
	}
	fail("perf is not allowed to profile here (kernel.perf_event_paranoid is %ld)", level);
	if (level > USER_LEVEL)
		notice("to let users profile their own programs, run: "
		       "sudo sysctl kernel.perf_event_paranoid=%d",
		       USER_LEVEL);
	if (prctl(PR_GET_SECCOMP) > 0)
		notice("a seccomp filter is in force and may be blocking perf_event_open; start a "
		       "container with --cap-add PERFMON, or allow that call in its profile");
}
