/* Which function of a profile the user means. */
#ifndef REPLAY_FIND_FUNCTION_H
#define REPLAY_FIND_FUNCTION_H

#include "analysis/profile/totals.h"

/* Only the best fit that any function has counts. */
enum name_fit {
	NO_FIT,
	FITS_IN_LABEL, /* part of "name (file:line:column)" */
	FITS_IN_NAME,
	FITS_LAST_PARTS, /* the end of its name, with no types or parameters */
	FITS_WHOLE,
};

enum name_fit fit_of_function(const struct jd_profile *profile, uint32_t function,
			      const char *wanted);

/* "name (file:line:column)", which tells it from all others. The caller frees it. */
char *label_of_function(const struct jd_profile *profile, uint32_t function);

/* Among those with samples in or under them. JD_NONE, having said what to ask for instead. */
uint32_t find_function(const struct jd_profile *profile, const char *wanted);

#endif
