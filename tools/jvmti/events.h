/* The JVM's events about machine code. */
#ifndef AGENT_EVENTS_H
#define AGENT_EVENTS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdio.h>

#define complain(format, ...) fprintf(stderr, "libjitdump-jvmti: " format "\n", __VA_ARGS__)

/* Records all code that the JVM makes from now on. */
jvmtiError events_subscribe(jvmtiEnv *jvmti);

/* While nothing is recorded, the JVM need not tell of anything. */
jvmtiError events_enable(jvmtiEnv *jvmti, bool is_on);

/* Records the code that a running JVM already has. */
jvmtiError events_replay(jvmtiEnv *jvmti, JNIEnv *jni);

#endif
