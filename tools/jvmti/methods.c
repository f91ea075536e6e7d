#include "methods.h"

#include "names.h"
#include "base/range_map.h"

#include <stdlib.h>
#include <string.h>

/* No event tells of unloaded classes, so starting afresh is what frees their methods. */
#define MAX_METHODS 32768

/* HotSpot never gives an id to a second method, even after the first one's class is unloaded. */
static struct jd_range_map by_id;
static size_t method_count;
static uint64_t compilation;

static void release(jvmtiEnv *jvmti, void *memory)
{
	if (memory)
		(*jvmti)->Deallocate(jvmti, memory);
}

static void destroy(jvmtiEnv *jvmti, struct method *method)
{
	release(jvmti, method->lines);
	release(jvmti, method->bytecodes);
	free(method->name);
	free(method->file);
	free(method);
}

void methods_begin_compilation(jvmtiEnv *jvmti)
{
	compilation++;
	if (method_count < MAX_METHODS)
		return;
	jd_for_each_range(range, &by_id)
		destroy(jvmti, range->value);
	jd_range_map_clear(&by_id);
	method_count = 0;
}

/* The JVM frees the reference to the class when the event's callback returns. */
static void read_names(jvmtiEnv *jvmti, jmethodID id, struct method *method)
{
	char *name = NULL, *descriptor = NULL, *signature = NULL, *source = NULL;
	jclass holder;

	if (!(*jvmti)->GetMethodDeclaringClass(jvmti, id, &holder) &&
	    !(*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL) &&
	    !(*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL)) {
		method->name = readable_method_name(signature, name, descriptor);
		if (!(*jvmti)->GetSourceFileName(jvmti, holder, &source))
			method->file = source_path(signature, source);
	}
	release(jvmti, name);
	release(jvmti, descriptor);
	release(jvmti, signature);
	release(jvmti, source);
}

static struct method *create(jvmtiEnv *jvmti, jmethodID id)
{
	struct method *method = calloc(1, sizeof(*method));
	jboolean is_native;

	if (!method)
		return NULL;
	read_names(jvmti, id, method);
	if (!method->name || jd_range_map_set(&by_id, (uintptr_t)id, (uintptr_t)id + 1, method)) {
		destroy(jvmti, method);
		return NULL;
	}
	method->is_native = !(*jvmti)->IsMethodNative(jvmti, id, &is_native) && is_native;
	method_count++;
	return method;
}

static bool has_lines(const struct method *method, const jvmtiLineNumberEntry *lines, jint count)
{
	if (count != method->line_count)
		return false;
	for (jint i = 0; i < count; i++) {
		if (lines[i].start_location != method->lines[i].start_location ||
		    lines[i].line_number != method->lines[i].line_number)
			return false;
	}
	return true;
}

/* A redefined method keeps its id, and no cheap event tells of it. Its lines give it away. */
static void update_body(jvmtiEnv *jvmti, jmethodID id, struct method *method)
{
	jvmtiLineNumberEntry *lines = NULL;
	jint count;

	if ((*jvmti)->GetLineNumberTable(jvmti, id, &count, &lines))
		count = 0;
	if (method->checked_in && has_lines(method, lines, count)) {
		release(jvmti, lines);
		return;
	}
	release(jvmti, method->lines);
	method->lines = lines;
	method->line_count = count;
	method->first_line = method_line(method, 0);

	release(jvmti, method->bytecodes);
	method->bytecodes = NULL;
	if ((*jvmti)->GetBytecodes(jvmti, id, &method->bytecode_size, &method->bytecodes))
		method->bytecode_size = 0;
}

const struct method *method_of(jvmtiEnv *jvmti, jmethodID id)
{
	static const struct method unknown = { .name = "(unknown method)" };
	const struct jd_range *known = jd_range_map_find(&by_id, (uintptr_t)id);
	struct method *method = known ? known->value : id ? create(jvmti, id) : NULL;

	if (!method)
		return &unknown;
	if (method->checked_in != compilation)
		update_body(jvmti, id, method);
	method->checked_in = compilation;
	return method;
}

const void *method_swap_optimised(jmethodID id, const void *code)
{
	const struct jd_range *known = jd_range_map_find(&by_id, (uintptr_t)id);
	struct method *method = known ? known->value : NULL;
	const void *before = method ? method->optimised : NULL;

	if (method)
		method->optimised = code;
	return before;
}

/* A class file may list its lines in any order. */
uint32_t method_line(const struct method *method, jint bytecode_index)
{
	jlocation wanted = bytecode_index < 0 ? 0 : bytecode_index, nearest = -1;
	uint32_t line = 0;

	for (jint i = 0; i < method->line_count; i++) {
		jlocation start = method->lines[i].start_location;

		if (start <= wanted && start > nearest) {
			nearest = start;
			line = method->lines[i].line_number;
		}
	}
	return line;
}
