/* The parts of perf.data that <linux/perf_event.h> does not describe. */
#ifndef PERFDATA_FORMAT_H
#define PERFDATA_FORMAT_H

#include "base/base.h"

#include <linux/perf_event.h>

#define PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define MAX_EVENT_SIZE UINT16_MAX
#define FEATURE_COUNT 256
#define DELETED " (deleted)" /* what the kernel adds to the path of a file that is gone */

struct file_section {
	uint64_t offset, size;
};

/* A pipe's header ends after the size. */
#define PIPE_HEADER_SIZE 16
struct file_header {
	uint64_t magic, size;
	uint64_t attr_size; /* of an attribute and the file_section of its ids */
	struct file_section attrs, data, event_types;
	uint64_t features[FEATURE_COUNT / 64];
};

enum {
	EVENT_CALLCHAIN_DEFERRED = 22,
	/* From here on, events are perf's and not the kernel's, and have no time. */
	EVENT_ATTR = 64,
	EVENT_TRACING_DATA = 66,
	EVENT_BUILD_ID = 67,
	EVENT_FINISHED_ROUND = 68,
	EVENT_AUXTRACE_INFO = 70,
	EVENT_AUXTRACE = 71,
	EVENT_UPDATE = 78,
	EVENT_TIME_CONV = 79,
	EVENT_FEATURE = 80,
	EVENT_COMPRESSED = 81,
	EVENT_COMPRESSED2 = 83,
};

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOST_NAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPU_ID = 9,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_BPF_PROGRAMS = 25,
	FEATURE_BPF_TYPES = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
};

/* Ends the kernel's part of a callchain. A cookie follows, by which the user part is found later.
 */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* An entry of FEATURE_BUILD_ID, or an EVENT_BUILD_ID. Followed by the path. */
#define MAX_BUILD_ID 20
#define BUILD_ID_HAS_SIZE 0x8000
struct build_id_event {
	struct perf_event_header header;
	int32_t machine; /* -1 is the host */
	uint8_t id[MAX_BUILD_ID];
	uint8_t size, reserved[3];
};

/* PERF_RECORD_MMAP2. Followed by the path. */
struct mmap2_event {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[MAX_BUILD_ID];
		};
	};
	uint32_t protection, flags;
};

#endif
