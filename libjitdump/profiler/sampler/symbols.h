/* Names for addresses in this process's libraries, from their files. */
#ifndef JD_SAMPLER_SYMBOLS_H
#define JD_SAMPLER_SYMBOLS_H

#include "base/set.h"
#include "profiler/live/region.h"

struct jd_symbols {
	struct jd_set files;
};

void jd_symbols_init(struct jd_symbols *symbols);
void jd_symbols_deinit(struct jd_symbols *symbols);

/* For the caller to free. NULL only when out of memory. */
char *jd_library_symbol(struct jd_symbols *symbols, const struct jd_region *library,
			uint64_t address);

#endif
