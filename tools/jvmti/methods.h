/* What the JVM tells of a method, kept because most are inlined many times. Not thread-safe. */
#ifndef AGENT_METHODS_H
#define AGENT_METHODS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

struct method {
	char *name;
	char *file;          /* NULL when the class names none */
	uint32_t first_line; /* of its code: class files don't say where it is declared */
	bool is_native;

	jvmtiLineNumberEntry *lines;
	unsigned char *bytecodes;
	jint line_count, bytecode_size;
	const void *optimised; /* its latest code from C2, or NULL */
	uint64_t checked_in;   /* the latest compilation that used it */
};

/* Ends the life of every earlier result of method_of(). */
void methods_begin_compilation(jvmtiEnv *jvmti);

/* Never NULL: a method that the JVM can't describe gets a name that says so. */
const struct method *method_of(jvmtiEnv *jvmti, jmethodID id);

/* Sets its `optimised`, and returns what that was. */
const void *method_swap_optimised(jmethodID id, const void *code);

/* 0 when unknown. A negative index is the method's entry. */
uint32_t method_line(const struct method *method, jint bytecode_index);

#endif
