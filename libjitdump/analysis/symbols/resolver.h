/*
 * The one way from an address to logical frames: the function there, and the calls inlined in it.
 * The sampler, every view, annotate and inject all use it. Each finds out for itself what code was
 * at the address, and turns a frame into an id of its own. The ids are remembered for each site, so
 * an address is worked out only once.
 */
#ifndef JD_SYMBOLS_RESOLVER_H
#define JD_SYMBOLS_RESOLVER_H

#include "analysis/symbols/frame.h"
#include "analysis/symbols/native_file.h"

#define JD_KERNEL_MODULE "[kernel.kallsyms]"

/* A place in some code. It is a hash key, so it has no padding. */
struct jd_site {
	uint32_t category;
	uint32_t wants_op; /* the innermost frame gets the op at this offset */
	union {
		const struct jd_code *code;  /* JD_CATEGORY_JIT */
		struct jd_native_file *file; /* JD_CATEGORY_NATIVE */
		const char *name;            /* the others; it must last */
	};
	uint64_t offset; /* in the blob, or the address in the file */
};

/* Fill in the first five, and leave the rest zero. */
struct jd_resolver {
	uint32_t (*identify)(void *context, const struct jd_frame *frame);
	void *context;
	bool with_lines; /* leaving them out makes fewer distinct frames */
	bool no_inline;  /* the physical function takes the instruction's line, as in perf */
	bool no_dwarf;   /* native code gets only its symbols */

	struct jd_set sites;
	struct jd_buffer ids;
	bool failed; /* out of memory; sticky */
};

/* Innermost first. */
struct jd_frame_ids {
	const uint32_t *items;
	uint32_t count;
};

/* Valid until the next call. Empty only when the resolver has failed. */
struct jd_frame_ids jd_resolve(struct jd_resolver *resolver, const struct jd_site *site);
void jd_resolver_deinit(struct jd_resolver *resolver);

#endif
