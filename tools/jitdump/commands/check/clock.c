/* Compares a dump's times with its file's, which is all that there is to go by with no recording.
 */
#include "commands/check/dump.h"

#include "base/host.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MILLISECOND (JD_NS_PER_SECOND / 1000)

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return time.tv_sec * JD_NS_PER_SECOND + time.tv_nsec;
}

void check_clock(struct dump_check *check, uint64_t first, uint64_t last)
{
	uint64_t boot = jd_clock_ns(CLOCK_REALTIME) - jd_clock_ns(CLOCK_MONOTONIC);
	struct statx file;

	if (statx(check->scanner.file.fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &file) != 0)
		return;

	uint64_t created = nanoseconds(file.stx_btime), written = nanoseconds(file.stx_mtime);
	bool is_on_time = distance(last + boot, written) < JD_NS_PER_SECOND;
	/* A copy is made in a moment. The file itself grew for as long as its records span. */
	bool is_original = (file.stx_mask & STATX_BTIME) && created > boot &&
			   last - first > 100 * MILLISECOND &&
			   distance(written - created, last - first) < 50 * MILLISECOND;

	if (check->scanner.header.flags & JD_DUMP_ARCH_TIMESTAMP) {
		if (is_on_time)
			add_finding(check->verdict, FINDING_FALSE_TICKS,
				    offsetof(struct jd_dump_header, flags), NULL);
	} else if (is_original && !is_on_time && last < boot) {
		add_finding(check->verdict, FINDING_CLOCK_OFFSET,
			    offsetof(struct jd_dump_header, timestamp), NULL);
	}
}
