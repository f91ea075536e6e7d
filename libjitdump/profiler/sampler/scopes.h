/* jitdump_profile_begin() and jitdump_profile_end(). The caller holds the profiler's lock. */
#ifndef JD_SAMPLER_SCOPES_H
#define JD_SAMPLER_SCOPES_H

#include "profiler/sampler/settings.h"

void jd_scope_begin(const struct jd_sampler_settings *settings, const char *label);
void jd_scope_end(void);

/* At exit: writes the profile of scopes that are still open. */
void jd_scopes_finish(void);
void jd_scopes_forked(void);

#endif
