/* A logical frame: a function as its author sees it on the stack, whether inlined or not. */
#ifndef JD_SYMBOLS_FRAME_H
#define JD_SYMBOLS_FRAME_H

#include "analysis/code/position.h"

enum jd_category {
	JD_CATEGORY_JIT,
	JD_CATEGORY_LABEL, /* pushed by an interpreter */
	JD_CATEGORY_NATIVE,
	JD_CATEGORY_KERNEL,
	JD_CATEGORY_UNKNOWN,
};

struct jd_frame {
	enum jd_category category;
	struct jd_function function;
	struct jd_position position;
	const char *module;    /* the path of a native function's file, or NULL */
	const char *op;        /* the IR op at the sampled instruction, or NULL */
	uint32_t inline_depth; /* 0 for the function that has the physical frame */
};

/* A frame of which only the name is known. */
static inline struct jd_frame jd_named_frame(enum jd_category category, const char *name)
{
	return (struct jd_frame){ category, { name, "", "", 0, 0, 0 }, .position.file = "" };
}

#endif
