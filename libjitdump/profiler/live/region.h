/* Code in this process, a blob or a library, with all that a signal handler needs to know of it. */
#ifndef JD_LIVE_REGION_H
#define JD_LIVE_REGION_H

#include "analysis/code/code.h"
#include "analysis/unwind/table.h"

#include <stdatomic.h>

/* A stretch of a blob with one line and one op. */
struct jd_segment {
	const char *file, *op;
	uint32_t line, column, frame, bytecode_offset;
	uint32_t canonical; /* the offset of the first segment like it */
};

/* A lookup among many blobs is a chain of cache misses, so this holds all that most need. */
struct jd_region {
	uint64_t base; /* a blob's address, or a library's load bias */
	const char *name, *tier;
	uint64_t owner;
	struct jd_code *code;           /* NULL in a library, whose name is its path */
	struct jd_unwind_table *unwind; /* may be NULL */
	struct jd_region *next_dead;
	_Atomic uint32_t references;
	uint32_t segment_count;
};

/* A blob's region is followed by the offset of each of its segments, and then by the segments. */
static inline uint32_t *jd_region_offsets(const struct jd_region *region)
{
	return (uint32_t *)(region + 1);
}

static inline const struct jd_segment *jd_region_segments(const struct jd_region *region)
{
	return (const struct jd_segment *)(jd_region_offsets(region) +
					   jd_align_up(region->segment_count, 2));
}

/* It comes with one reference. NULL when out of memory. */
struct jd_region *jd_blob_region_create(uint64_t address, uint32_t size, struct jd_span block);

/* These three are async-signal-safe. What loses its last reference waits for the function below. */
void jd_region_retain(struct jd_region *region);
void jd_region_release(struct jd_region *region);
const struct jd_segment *jd_region_segment_at(const struct jd_region *region, uint64_t offset);

void jd_free_dead_regions(void);

extern _Atomic(struct jd_region *) jd_dead_regions;

#endif
