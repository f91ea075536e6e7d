/*
 * Inline frames for a perf that shows none in plain callchains. Each inlined position gets a
 * one-byte symbol with its own file and line, mapped where no process has memory, and its address
 * is spliced into the chain.
 */
#ifndef INJECT_STUBS_H
#define INJECT_STUBS_H

#include "commands/inject/gallery.h"
#include "replay/stack.h"

struct stub {
	uint64_t address;
	const struct exhibit *exhibit;
};

/* What stands in a callchain for one physical frame. */
struct expansion {
	const struct stub *inlined; /* innermost first; valid until the next expansion */
	size_t inlined_count;
	/* The frame itself at the line of its call. No exhibit means that its own address does. */
	struct stub physical;
};

struct stubs {
	struct machine *machine;
	struct gallery *gallery;
	struct jd_strings strings;
	struct jd_set by_position, by_address;
	ARRAY(struct stub) lists;
};

void stubs_init(struct stubs *stubs, struct machine *machine, struct gallery *gallery);
void stubs_deinit(struct stubs *stubs);

struct expansion expand_frame(struct stubs *stubs, const struct frame *frame, bool native_too);

#endif
