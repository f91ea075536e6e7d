#ifndef MACHINE_CLOCKS_H
#define MACHINE_CLOCKS_H

#include "machine/sources.h"

/* Rewrites the times of a dump's events into the recording's clock, as well as that can be done. */
enum timing align_clock(struct source *source, const struct marker *marker,
			const struct recording *recording, const struct survey *survey);

#endif
