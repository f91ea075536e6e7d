/* Keeps jd_libraries in step with the dynamic loader. The caller holds the profiler's lock. */
#ifndef JD_LIVE_LIBRARIES_H
#define JD_LIVE_LIBRARIES_H

#include "profiler/live/region.h"

#define JD_MAX_NOTES 512

/* A region that has no `code` is the start of one of these. */
struct jd_library {
	struct jd_region region;
	/* Between the last look at a library and its unloading, other code may have come. */
	uint64_t trusted_until;
	/* The bytes of its PT_NOTE segments, by which to recognise its file. */
	size_t notes_size;
	uint8_t notes[JD_MAX_NOTES];
};

/* may_wait lets it put off a look that would be costly. */
int jd_refresh_libraries(bool may_wait);

/* In a forked child. */
void jd_libraries_forked(void);

#endif
