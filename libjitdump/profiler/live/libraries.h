/* Keeps jd_libraries in step with the dynamic loader. The caller holds the profiler's lock. */
#ifndef JD_LIVE_LIBRARIES_H
#define JD_LIVE_LIBRARIES_H

#include "profiler/live/region.h"

int jd_refresh_libraries(void);

/* The bytes of its PT_NOTE segments, by which to recognise its file. */
static inline struct jd_span jd_library_notes(const struct jd_region *library)
{
	return (struct jd_span){ (const uint8_t *)library->offsets, library->segment_count };
}

#define JD_VDSO_NAME "[vdso]"

#endif
