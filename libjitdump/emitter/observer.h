/* How libjitdump-profiler hears of code. It is no public interface: the two come from one release.
 */
#ifndef JD_EMITTER_OBSERVER_H
#define JD_EMITTER_OBSERVER_H

#include "format/block.h"

#define JD_OBSERVER_VERSION 2

/* Called with the emitter's lock held. An error goes to the JIT as the result of its call. */
struct jd_observer {
	uint32_t version;
	int (*add)(uint64_t address, uint32_t size, struct jd_span block);
	int (*move)(uint64_t from, uint64_t to, uint32_t size);
	int (*remove)(uint64_t start, uint64_t end);
	int (*note)(enum jd_section tag,
		    struct jd_span payload); /* an interpreter, a handle or an event */
};

/* For good: from now on code is tracked with every table. -ENOTSUP for another version. */
__attribute__((visibility("default"))) int
jitdump_private_observe(const struct jd_observer *observer);

/*
 * The profiler's, for a copy of the emitter that it was not linked with. That copy asks at its
 * first call. NULL unless lookups are on and the version is the profiler's.
 */
__attribute__((weak, visibility("default"))) const struct jd_observer *
jitdump_private_observer(uint32_t version);

#endif
