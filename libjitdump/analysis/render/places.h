/* Short names for a profile's files: as few last components as tell each from all the others. */
#ifndef JD_RENDER_PLACES_H
#define JD_RENDER_PLACES_H

#include "analysis/profile/profile.h"

/* An entry per string of the profile, set for its files and modules; free() it. NULL: no memory. */
const char **jd_shorten_paths(const struct jd_profile *profile);

/* Appends "file:line", or "file" if the line is 0. With no file, the module stands in. */
void jd_put_place(struct jd_buffer *buffer, const char *const *short_paths, uint32_t file,
		  uint32_t line, uint32_t module);

/* The same for where a function is defined, with its column if that is part of its identity. */
void jd_put_definition(struct jd_buffer *buffer, const char *const *short_paths,
		       const struct jd_function_key *function);

#endif
