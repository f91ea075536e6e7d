/* The JVM's events about machine code. */
#ifndef AGENT_EVENTS_H
#define AGENT_EVENTS_H

#include <jvmti.h>
#include <stdbool.h>

/* Records all code that the JVM makes from now on. */
jvmtiError events_subscribe(jvmtiEnv *jvmti);

/* Records the code that a running JVM already has. */
jvmtiError events_replay(jvmtiEnv *jvmti);

#endif
