/*
 * Whether x86-64 code with no unwind rules was interrupted outside its frame, where the frame
 * pointer would skip its caller. The instructions that follow show it: they build a frame, or they
 * return, before they do anything else to the frame pointer.
 */
#ifndef READERS_CODE_LOOK_AHEAD_H
#define READERS_CODE_LOOK_AHEAD_H

#include "base/base.h"

/* Where a value is at the interrupted instruction. */
struct origin_of_value {
	enum { VALUE_UNKNOWN, VALUE_ON_STACK, VALUE_IN_REGISTER } kind;
	int32_t at; /* bytes above the stack pointer, or a DWARF number */
};

struct return_addresses {
	struct origin_of_value own; /* unknown where the frame pointer is to be followed */
	/* Known in a routine that builds its caller's frame for it, as one in V8 does. */
	struct origin_of_value callers;
};

struct return_addresses look_ahead(struct jd_span code, size_t offset);

/* Whether the code runs from its first byte to offset with no call and no change to the stack. */
bool is_before_frame(struct jd_span code, size_t offset);

#endif
