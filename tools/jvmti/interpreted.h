/* Tells libjitdump what the methods in the interpreter's frames are. All is thread-safe. */
#ifndef AGENT_INTERPRETED_H
#define AGENT_INTERPRETED_H

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>

void interpreted_note_code(const void *address, size_t size);

/* In a live JVM: checks its layout, and tells of the classes that it has. False if it can't. */
bool interpreted_begin(jvmtiEnv *jvmti, JNIEnv *jni);

void interpreted_add_class(jvmtiEnv *jvmti, jclass class);

/* No cheap event tells of a redefinition, so this looks for them, if it has not just done so. */
void interpreted_follow_changes(jvmtiEnv *jvmti, bool is_last_chance);

#endif
