/* Turns HotSpot's inline records into line, inline and op tables. */
#ifndef AGENT_POSITIONS_H
#define AGENT_POSITIONS_H

#include "methods.h"

#include <jitdump.h>

/* code was compiled from method. compile_info is the event's, and may be NULL. */
void positions_describe(jvmtiEnv *jvmti, const struct jitdump_code *code,
			const struct method *method, const void *compile_info,
			struct jitdump_builder *tables);

/* The mnemonic of a JVM instruction, as javap prints it, or "unknown". */
const char *opcode_name(unsigned char opcode);

#endif
