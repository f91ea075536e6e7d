/* What the runtimes that are built on V8 share. node.c also has the way that V8 spells names. */
#ifndef RUNTIMES_V8_H
#define RUNTIMES_V8_H

#include "runtimes/runtimes.h"

extern const struct role_rule v8_native_roles[], v8_jit_roles[];
extern const struct stray_files v8_stray_files;

const char *name_v8_builtin(const char *symbol, struct jd_buffer *name);
bool v8_builtin_may_lack_frame(uint64_t word);

/*
 * Bytecode handlers and many builtins make no frame, so frame pointers would skip the JavaScript
 * function that called them, and its time would go to its caller. The rules in its dump miss the
 * way out that drops surplus arguments.
 */
#define V8_FIELDS                                                             \
	.stack_dump_size = 32768, .roles = { v8_native_roles, v8_jit_roles }, \
	.name_builtin = name_v8_builtin,                                      \
	.frames = { .may_lack_frame = v8_builtin_may_lack_frame,              \
		    .resume_alignment = 32,                                   \
		    .calls_guest_code = true,                                 \
		    .has_native_builtins = true,                              \
		    .has_incomplete_rules = true }

#endif
