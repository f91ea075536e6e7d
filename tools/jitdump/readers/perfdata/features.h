/* What we read from, and add to, a recording's feature sections. All are optional. */
#ifndef PERFDATA_FEATURES_H
#define PERFDATA_FEATURES_H

#include "base/cursor.h"
#include "readers/perfdata/recording.h"

struct build_id_entry {
	struct jd_span bytes; /* the whole entry */
	struct jd_span id;
	const char *path;
	bool is_kernel;
};

struct jd_cursor feature_bytes(const struct recording *recording, unsigned id);

/* The first string of a feature, or "". */
const char *feature_string(const struct recording *recording, unsigned id);

/* Gives each attribute its stored name, or else one that follows from its type and config. */
void name_events(struct recording *recording);

/* The last word of the command line that made the recording, or "". */
const char *last_recorded_argument(const struct recording *recording);

/* entries starts as feature_bytes() of FEATURE_BUILD_ID. */
bool next_build_id(struct jd_cursor *entries, struct build_id_entry *entry);
void add_build_id(struct recording *recording, const char *path, struct jd_span id);

/* What to add to one of the recording's times to get the wall clock. False if it does not say. */
bool wall_clock_offset(const struct recording *recording, uint64_t *offset);

#endif
