/* The words of $JITDUMP. */
#ifndef JD_EMITTER_SETTINGS_H
#define JD_EMITTER_SETTINGS_H

#include "base/words.h"
#include "include/jitdump.h"
#include "base/arch.h"

#include <limits.h>

#define JD_SETTINGS_WORDS \
	"0, off, 1, on, map, dump, func, src, ir, dir=PATH, flat, fast, max=SIZE, track, help"

#define JD_ALL_FEATURES \
	(JITDUMP_NAMES | JITDUMP_LINES | JITDUMP_OPS | (JD_KNOWS_HOST_ARCH ? JITDUMP_UNWIND : 0))

enum jd_detail {
	JD_DETAIL_SRC,
	JD_DETAIL_FUNC,
	JD_DETAIL_IR,
};

struct jd_settings {
	bool map, dump, track, flat, fast, help;
	enum jd_detail detail;
	uint64_t max_size;       /* UINT64_MAX when there is none */
	char dir[PATH_MAX - 64]; /* absolute; leaves room for our folder and file */
};

extern const char jd_settings_help[];

/* Applies every valid word. False if there are others, with the first of them in *invalid. */
JD_COLD bool jd_settings_parse(const char *spec, struct jd_settings *settings,
			       struct jd_word *invalid);

/* The result of jitdump_enabled() under these settings. */
JD_COLD uint32_t jd_settings_features(const struct jd_settings *settings);

#endif
