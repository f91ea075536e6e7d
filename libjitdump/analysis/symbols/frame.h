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

/* Whose work a frame does. The guest is the program that a runtime runs. */
enum jd_role {
	JD_ROLE_RUNTIME, /* also builtins, stubs and native libraries */
	JD_ROLE_GUEST,
	JD_ROLE_INTERPRETER,   /* it runs the guest function that is its caller */
	JD_ROLE_UNNAMED_GUEST, /* an interpreter that runs guest functions with no frames to name */
	JD_ROLE_COMPILER,
	JD_ROLE_GC,
	JD_ROLE_OTHER_PROGRAM, /* of a thread, in a process that has no runtime */
	JD_ROLE_KERNEL,
	JD_ROLE_OFF_CPU,
	JD_ROLE_COUNT,
};

struct jd_frame {
	enum jd_category category;
	struct jd_function function;
	struct jd_position position;
	const char *module;    /* the path of a native function's file, or NULL */
	const char *op;        /* the IR op at the sampled instruction, or NULL */
	uint32_t inline_depth; /* 0 for the function that has the physical frame */
	enum jd_role role;     /* the resolver leaves it to its caller */
};

/* A frame of which only the name is known. */
static inline struct jd_frame jd_named_frame(enum jd_category category, const char *name)
{
	return (struct jd_frame){ category, { name, "", "", 0, 0, 0 }, .position.file = "" };
}

#endif
