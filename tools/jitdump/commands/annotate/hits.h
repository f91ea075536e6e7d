/* Where the samples' own addresses fell. */
#ifndef ANNOTATE_HITS_H
#define ANNOTATE_HITS_H

#include "replay/query.h"

struct hit {
	const struct blob *blob;
	uint64_t offset; /* with blob, the key */
	uint64_t weight, samples;
	uint32_t order; /* of first sight */
};

struct native_hit {
	struct native_file *file;
	uint64_t address; /* with file, the key */
	const char *path;
};

/* All blobs that have the same symbol, tables and code. */
struct sampled_code {
	const struct blob *blob; /* the one sampled first */
	uint32_t copies;
	const struct hit *hits, *hits_end; /* by offset, which repeats if there are copies */
};

struct hits {
	struct machine machine;
	struct jd_set in_blobs, in_files;
	ARRAY(struct hit) sorted;
	ARRAY(struct sampled_code) codes;
	uint64_t weight; /* of all samples, JIT or not */
};

/* False, having said why. Deinitialise whatever the result. */
bool collect_hits(const struct query *query, struct hits *hits);
void hits_deinit(struct hits *hits);

static inline double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

#endif
