/* The words of $JITDUMP_PROFILE. */
#ifndef JD_SAMPLER_SETTINGS_H
#define JD_SAMPLER_SETTINGS_H

#include "base/words.h"

#include <limits.h>

#define JD_SAMPLER_WORDS                                                            \
	"0, off, 1, on, 2, 3, hz=N (up to 100000), out=FILE (" JD_FORMAT_EXTENSIONS \
	"), buffer=SIZE, sandbox"

/* How much of the native code a profile shows. */
enum jd_level {
	JD_LEVEL_OFF,
	JD_LEVEL_FOLDED,
	JD_LEVEL_INNERMOST,
	JD_LEVEL_ALL,
};

struct jd_sampler_settings {
	enum jd_level level;
	bool is_sandboxed;
	uint64_t hz, buffer_size;
	char out[PATH_MAX]; /* absolute, or empty */
};

/* As jd_settings_parse(). */
bool jd_sampler_settings_parse(const char *spec, struct jd_sampler_settings *settings,
			       struct jd_word *invalid);

#endif
