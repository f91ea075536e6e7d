/*
 * A frame holds the address of the JVM's structure for its method. After a class is unloaded,
 * another may get that address, and is told before it can run. A redefined class gets new addresses
 * under its old ids, while its old methods keep theirs for as long as they run.
 */
#include "interpreted.h"

#include "base/buffer.h"
#include "base/host.h"
#include "frames.h"
#include "hotspot.h"
#include "methods.h"
#include "names.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define NS_BETWEEN_SEARCHES 100000000

/* A class is redefined as a whole, so one of its methods shows it. */
struct known_class {
	jmethodID id;
	uintptr_t address;
};

/* It is never held across a call to the JVM. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jd_buffer classes;
static uint64_t last_search;
static struct jitdump_interpreter interpreter = { .struct_size = sizeof(interpreter) };
static _Atomic bool has_begun;

void interpreted_note_code(const void *address, size_t size)
{
	interpreter.addr = address;
	interpreter.size = size;
}

static void release(jvmtiEnv *jvmti, void *memory)
{
	if (memory)
		(*jvmti)->Deallocate(jvmti, memory);
}

/* With the name and line that its compiled code has, so that all its tiers are one row. */
static void add_method(jvmtiEnv *jvmti, jmethodID id, const struct hotspot_method *found,
		       const char *signature, const char *file)
{
	struct method method = { 0 };
	char *name = NULL, *descriptor = NULL;

	if (!(*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL))
		method.name = readable_method_name(signature, name, descriptor);
	if ((*jvmti)->GetLineNumberTable(jvmti, id, &method.line_count, &method.lines))
		method.line_count = 0;

	struct jitdump_builder *lines = jitdump_begin();
	struct jitdump_function function = {
		.struct_size = sizeof(function),
		.handle = method.name ? found->address : 0,
		.name = method.name,
		.file = file,
		.tier = found->bytecode_size ? NULL : "Stub", /* as a native method's wrapper has */
		.owner = (uintptr_t)id,
		.first_position = found->bytecodes,
		.position_count = found->bytecode_size,
		.line = method_line(&method, 0),
	};

	for (jint i = 0; i < method.line_count; i++)
		jitdump_line(lines, method.lines[i].start_location, 0, NULL,
			     method.lines[i].line_number, 0);
	jitdump_add_function(lines, &function);
	release(jvmti, method.lines);
	release(jvmti, name);
	release(jvmti, descriptor);
	free(method.name);
}

static bool can_run(jvmtiEnv *jvmti, jmethodID id, const struct hotspot_method *found)
{
	jboolean is_native;

	return found->bytecode_size ||
	       (!(*jvmti)->IsMethodNative(jvmti, id, &is_native) && is_native);
}

void interpreted_add_class(jvmtiEnv *jvmti, jclass class)
{
	char *signature = NULL, *source = NULL;
	struct known_class known = { 0 };
	jmethodID *ids;
	jint count;

	if (!has_begun || !jitdump_enabled() ||
	    (*jvmti)->GetClassMethods(jvmti, class, &count, &ids))
		return;
	if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL))
		count = 0;

	char *file = count && !(*jvmti)->GetSourceFileName(jvmti, class, &source)
			     ? source_path(signature, source)
			     : NULL;

	for (jint i = 0; i < count; i++) {
		struct hotspot_method found;

		if (hotspot_method_of(ids[i], &found) && can_run(jvmti, ids[i], &found)) {
			add_method(jvmti, ids[i], &found, signature, file);
			known = known.id ? known : (struct known_class){ ids[i], found.address };
		}
	}
	pthread_mutex_lock(&lock);
	jd_put(&classes, &known, known.id ? sizeof(known) : 0);
	pthread_mutex_unlock(&lock);
	free(file);
	release(jvmti, source);
	release(jvmti, signature);
	release(jvmti, ids);
}

bool interpreted_begin(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jclass string = (*jni)->FindClass(jni, "java/lang/String"), *loaded;
	jint count;

	if (!string)
		(*jni)->ExceptionClear(jni);
	if (!string || !hotspot_check_methods(jvmti, string) ||
	    !frames_of_interpreter(&interpreter) || !interpreter.size)
		return false;
	pthread_mutex_lock(&lock);
	jd_buffer_deinit(&classes);
	pthread_mutex_unlock(&lock);
	jitdump_add_interpreter(&interpreter);
	has_begun = true;
	if ((*jvmti)->GetLoadedClasses(jvmti, &count, &loaded))
		return false;
	for (jint i = 0; i < count; i++) {
		interpreted_add_class(jvmti, loaded[i]);
		(*jni)->DeleteLocalRef(jni, loaded[i]);
	}
	release(jvmti, loaded);
	return true;
}

/* Takes the classes that have changed off the list. */
static struct jd_buffer take_changed(bool is_last_chance)
{
	struct jd_buffer changed = { 0 };
	uint64_t now = jd_clock_ns(CLOCK_MONOTONIC);

	pthread_mutex_lock(&lock);
	if (is_last_chance || now - last_search >= NS_BETWEEN_SEARCHES) {
		struct known_class *all = (struct known_class *)classes.data;
		size_t kept = 0;

		for (size_t i = 0; i < classes.size / sizeof(*all); i++) {
			if (hotspot_address_of(all[i].id) == all[i].address)
				all[kept++] = all[i];
			else if (hotspot_address_of(all[i].id))
				jd_put(&changed, &all[i], sizeof(all[i]));
		}
		classes.size = kept * sizeof(*all);
		last_search = now;
	}
	pthread_mutex_unlock(&lock);
	return changed;
}

void interpreted_follow_changes(jvmtiEnv *jvmti, bool is_last_chance)
{
	struct jd_buffer changed = take_changed(is_last_chance);
	jclass class;

	for (size_t i = 0; i < changed.size / sizeof(struct known_class); i++) {
		if (!(*jvmti)->GetMethodDeclaringClass(
			    jvmti, ((struct known_class *)changed.data)[i].id, &class))
			interpreted_add_class(jvmti, class);
	}
	jd_buffer_deinit(&changed);
}
