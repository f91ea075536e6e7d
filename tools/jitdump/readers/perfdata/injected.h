/* How `jitdump inject` marks what it adds to a recording. docs/formats.md describes it. */
#ifndef PERFDATA_INJECTED_H
#define PERFDATA_INJECTED_H

#include "readers/perfdata/events.h"

#define IMAGE_FOLDER_SUFFIX ".jit"
#define INJECTED_MAP_FLAG 0x10 /* MAP_FIXED, which the kernel never reports */
#define UNNAMED_JIT_CODE "[unnamed JIT code]"

/*
 * Stubs in injected callchains lie above any address that a process can have. One for a physical
 * frame keeps that frame's address in its low bits.
 */
#define CALLER_STUBS (UINT64_C(1) << 57)
#define INLINE_STUBS (UINT64_C(2) << 57)
/* An interpreted function's stub holds its id in the catalog, and below that the offset in it. */
#define FUNCTION_STUBS (UINT64_C(3) << 57)
#define FUNCTION_STUB_SHIFT 31
#define MAX_FUNCTION_STUBS (1u << (57 - FUNCTION_STUB_SHIFT))

static inline bool is_our_mapping(const struct mapping_event *mapping)
{
	return (mapping->flags & INJECTED_MAP_FLAG) &&
	       (strstr(mapping->path, IMAGE_FOLDER_SUFFIX "/") ||
		!strcmp(mapping->path, UNNAMED_JIT_CODE));
}

#endif
