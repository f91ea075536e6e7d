/* Where the samples' own addresses fell. */
#ifndef ANNOTATE_HITS_H
#define ANNOTATE_HITS_H

#include "analysis/symbols/resolver.h"
#include "replay/query.h"

struct hit {
	uint64_t offset;
	const struct blob *blob; /* with offset, the key */
	uint64_t weight, samples;
	uint32_t order; /* of first sight */
};

/* All blobs that have the same symbol, tables and code. */
struct sampled_code {
	const struct blob *blob; /* the one sampled first */
	uint32_t copies;
	const struct hit *hits, *hits_end; /* by offset, which repeats if there are copies */
};

struct hits {
	struct machine machine;
	struct jd_set in_blobs; /* of struct hit */
	struct jd_set in_files; /* of struct jd_site */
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
