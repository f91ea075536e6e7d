/* Where the samples' own addresses fell. */
#ifndef ANNOTATE_HITS_H
#define ANNOTATE_HITS_H

#include "analysis/symbols/resolver.h"
#include "replay/query.h"
#include "replay/skid.h"

struct hit {
	uint64_t offset;
	const struct blob *blob; /* with offset, the key */
	uint64_t weight, samples;
	uint32_t order;          /* of first sight, from 1 */
	struct process *process; /* of the last sample, as is the time */
	uint64_t time;
};

/* All blobs that have the same symbol, tables and code. */
struct sampled_code {
	const struct blob *blob; /* the one sampled first */
	uint32_t copies;
	const struct hit *hits, *hits_end; /* by offset, which repeats if there are copies */
	struct process *process;           /* of the blob's last sample, as is the time */
	uint64_t time;
};

struct hits {
	struct machine machine;
	struct jd_set in_blobs; /* of struct hit */
	struct jd_set in_files; /* of struct jd_site */
	ARRAY(struct hit) sorted;
	ARRAY(struct sampled_code) codes, unsampled;
	ARRAY(uint32_t)
	of_sample; /* if it was asked for: each sample's hit, by its order, or else 0 */
	struct skid skid;
	bool as_sampled, lists_samples;
	uint64_t weight; /* of all samples, JIT or not */
};

/* False, having said why. Deinitialise whatever the result. */
bool collect_hits(const struct query *query, bool lists_samples, struct hits *hits);
void hits_deinit(struct hits *hits);

/* Lists as unsampled the latest compilations that have this text in their names or symbols. */
void find_unsampled(struct hits *hits, const char *text);

static inline double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

#endif
