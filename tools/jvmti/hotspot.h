/*
 * What JVMTI does not tell, read from HotSpot's own structures. The JVM exports their layout for
 * debuggers. Where it is not as expected, each function here says that it knows nothing.
 */
#ifndef AGENT_HOTSPOT_H
#define AGENT_HOTSPOT_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns the name of the first thing that it lacks, or NULL. */
const char *hotspot_read_layout(jvmtiEnv *jvmti);

/* Tries the layout on the methods of a class, once the JVM is live. It can't fault. */
bool hotspot_check_methods(jvmtiEnv *jvmti, jclass class);

struct hotspot_method {
	uintptr_t address; /* what an interpreted frame holds */
	uintptr_t bytecodes;
	uint16_t bytecode_size;
};

/* The method's class must be held meanwhile. */
bool hotspot_method_of(jmethodID id, struct hotspot_method *method);

/* What the id stands for now, which changes when its class is redefined or unloaded. Needs no
 * class. */
uintptr_t hotspot_address_of(jmethodID id);

struct hotspot_blob {
	uint32_t frame_size; /* in bytes, with the return address; 0 if it has no fixed frame */
	int level;           /* 1 to 3 for C1 and 4 for C2; 0 unless it is the code of the method */
	bool is_osr;
};

/* id is NULL for a stub. */
struct hotspot_blob hotspot_blob_at(const void *code, jmethodID id);

#endif
