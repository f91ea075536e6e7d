/* From a physical frame to the model's frames: the function, and the calls inlined in it. */
#ifndef REPLAY_FRAMES_H
#define REPLAY_FRAMES_H

#include "analysis/profile/profile.h"
#include "readers/native/kernel.h"
#include "replay/stack.h"

struct address_key {
	const void *owner; /* a blob, an object, or the kernel */
	uint64_t offset;
	uint64_t variant;
};

/* A frame that was pushed lately. Most of a stack is as in the sample before. */
struct recent_push {
	struct address_key key;
	uint32_t prefix, stack_plus_one;
};

struct namer {
	struct machine *machine;
	struct jd_profile *profile;
	unsigned details; /* of enum detail */
	bool no_inline;
	struct kernel kernel;
	struct jd_set known;    /* what each address came to */
	ARRAY(uint32_t) frames; /* the lists that it refers to, innermost first */
	struct recent_push recent[1024];
};

void namer_init(struct namer *namer, struct machine *machine, struct jd_profile *profile,
		unsigned details, bool no_inline);
void namer_deinit(struct namer *namer);

/* Both return the stack that is prefix with the frame on top. */
uint32_t push_user_frame(struct namer *namer, uint32_t prefix, const struct frame *frame,
			 bool is_sampled);
uint32_t push_kernel_frame(struct namer *namer, uint32_t prefix, uint64_t address);

#endif
