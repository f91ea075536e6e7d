/*
 * Walks a stack frame by frame, whether it is a live one or a recorded copy. The owner says what
 * code is at each address; the walker picks the rules for it and steps to the caller. It is
 * async-signal-safe if the owner's two functions are.
 */
#ifndef JD_UNWIND_WALKER_H
#define JD_UNWIND_WALKER_H

#include "analysis/unwind/unwinder.h"

struct jd_walked_code {
	enum { JD_UNKNOWN_CODE, JD_JIT_CODE, JD_NATIVE_CODE } kind;
	uint32_t size;                       /* of a blob */
	const struct jd_unwind_table *table; /* may be NULL */
	uint64_t bias; /* how far above the table's addresses it lies: a blob's own address */
	/* The owner's own, for where the table has none; may be NULL. */
	const struct jd_rule_set *rules;
};

struct jd_walker {
	struct jd_unwinder unwinder;
	struct jd_walked_code (*find_code)(struct jd_walker *walker, uint64_t address);
	/* Copies bytes of the code that was found last. False if they are not to be had. */
	bool (*read_code)(struct jd_walker *walker, uint64_t address, size_t size, void *out);
};

/* A frame on the machine's stack. The calls that were inlined into it have none of their own. */
struct jd_physical_frame {
	uint64_t pc;      /* the interrupted instruction, or a return address */
	uint64_t address; /* within the current instruction: a return address less one */
	uint64_t sp, fp;  /* fp is 0 where it could not be recovered */
	const struct jd_rule_set *rules; /* NULL if the frame pointer was followed instead */
};

/* Describes the current frame, then moves to its caller or says why it can't. */
enum jd_step jd_walker_step(struct jd_walker *walker, struct jd_physical_frame *frame);

#endif
