#ifndef REPLAY_CLOCKS_H
#define REPLAY_CLOCKS_H

#include "replay/sources.h"

/* Rewrites the times of a dump's events into the recording's clock, as well as that can be done. */
enum timing align_clock(struct source *source, const struct marker *marker,
			const struct recording *recording, const struct survey *survey);

#endif
