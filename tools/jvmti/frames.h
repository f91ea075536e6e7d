/* How HotSpot lays out its frames on this machine. Only x86-64 is known. */
#ifndef AGENT_FRAMES_H
#define AGENT_FRAMES_H

#include <jitdump.h>
#include <stdbool.h>

/* Fills in the offsets and the register. False on another machine. */
bool frames_of_interpreter(struct jitdump_interpreter *interpreter);

/* Rules that lead from the interpreter to a compiled caller that keeps no frame pointer. */
void frames_describe_interpreter(struct jitdump_builder *tables);

/* Rules for a method or a stub whose frame has this size, if its instructions bear that out. */
void frames_describe_code(struct jitdump_builder *tables, const struct jitdump_code *code,
			  uint32_t frame_size);

#endif
