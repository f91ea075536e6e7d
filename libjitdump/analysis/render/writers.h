/*
 * The ways to write a profile. Each returns 0 or -ENOMEM, and leaves a failed write for the caller
 * to find with ferror(). None depends on the locale, since the profiler runs in any host.
 */
#ifndef JD_RENDER_WRITERS_H
#define JD_RENDER_WRITERS_H

#include "analysis/profile/profile.h"

#include <stdio.h>

int jd_write_gecko(const struct jd_profile *profile, FILE *out); /* needs the timeline */
int jd_write_pprof(const struct jd_profile *profile, FILE *out);
int jd_write_folded(const struct jd_profile *profile, FILE *out);
int jd_write_svg(const struct jd_profile *profile, FILE *out);

struct jd_format {
	const char *name;
	const char *extensions[4]; /* the usual one first */
	int (*write)(const struct jd_profile *profile, FILE *out);
	bool needs_timeline, needs_lines, is_binary;
};

#define JD_FORMAT_NAMES "gecko, pprof, folded, svg"
#define JD_FORMAT_EXTENSIONS ".json, .pb.gz, .folded, .svg"

/* NULL if there is none. */
const struct jd_format *jd_format_named(const char *name);
const struct jd_format *jd_format_of_path(const char *path);
const char *jd_extension_of(const struct jd_format *format, const char *path); /* within path */

/* With its quotes. Invalid UTF-8 becomes U+FFFD, and every control character is escaped. */
void jd_write_json_string(FILE *out, const char *text);

/* The colours that the Firefox Profiler has. A tier gets the same one in every output. */
struct jd_colour {
	const char *name;
	uint32_t rgb;
};

/* colours has an entry per string of the profile; those of its tiers are set, and differ if they
 * can. */
void jd_choose_tier_colours(const struct jd_profile *profile, const struct jd_colour **colours);

#endif
