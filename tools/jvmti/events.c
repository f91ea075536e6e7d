/*
 * JVMTI does not say which compiler made a method, so the tiers are only those that it does tell:
 * "Interpreter", "Stub" and "Compiled".
 *
 * HotSpot reports methods from its service thread, a little after they could first run, and stubs
 * from the thread that made them. A replay arrives on the thread that asked for it.
 */
#include "events.h"

#include "code_cache.h"
#include "methods.h"
#include "positions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Guards the methods. It is held across JVMTI calls, so stubs and unloads do without it. */
static pthread_mutex_t methods_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t replaying_thread;

static void JNICALL method_loaded(jvmtiEnv *jvmti, jmethodID id, jint size, const void *address,
				  jint map_length, const jvmtiAddrLocationMap *map,
				  const void *compile_info)
{
	/* The inline records say all that the map does. */
	(void)map_length;
	(void)map;
	if (!jitdump_enabled() || size <= 0)
		return;
	pthread_mutex_lock(&methods_lock);
	methods_begin_compilation(jvmti);

	const struct method *method = method_of(jvmti, id);
	struct jitdump_builder *tables = jitdump_begin();
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = address,
		.size = size,
		.name = method->name,
		.tier = method->is_native ? "Stub" : "Compiled",
		.file = method->file,
		.line = method->first_line,
		.owner = (uintptr_t)id,
	};

	if (jitdump_enabled() & JITDUMP_LINES)
		positions_describe(jvmti, &code, method, compile_info, tables);
	code_cache_add(tables, &code);
	pthread_mutex_unlock(&methods_lock);
}

/* The method's class may be gone, so the JVM must not be asked about it. */
static void JNICALL method_unloaded(jvmtiEnv *jvmti, jmethodID id, const void *address)
{
	(void)jvmti;
	code_cache_remove(address, (uintptr_t)id);
}

static void JNICALL stub_generated(jvmtiEnv *jvmti, const char *name, const void *address,
				   jint size)
{
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = address,
		.size = size,
		.name = name,
		.tier = name && strcmp(name, "Interpreter") == 0 ? "Interpreter" : "Stub",
	};

	(void)jvmti;
	if (size <= 0)
		return;
	/* A replay lists the stubs and then the buffers that hold them, which would hide them. */
	if (replaying_thread == gettid())
		code_cache_fill_gaps(&code);
	else
		code_cache_add(NULL, &code);
}

/* Methods compiled while the JVM was starting had no event. */
static void JNICALL vm_started(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jni;
	(void)thread;
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static void JNICALL vm_ending(jvmtiEnv *jvmti, JNIEnv *jni)
{
	(void)jvmti;
	(void)jni;
	code_cache_close();
}

/* Without these, methods still have their names. None of them changes how the JVM runs. */
static void ask_for_details(jvmtiEnv *jvmti)
{
	static const jvmtiCapabilities details[] = {
		{ .can_get_source_file_name = 1 },
		{ .can_get_line_numbers = 1 },
		{ .can_get_bytecodes = 1 },
	};

	for (size_t i = 0; i < sizeof(details) / sizeof(*details); i++)
		(*jvmti)->AddCapabilities(jvmti, &details[i]);
}

/*
 * While an agent listens for methods, HotSpot keeps positions between safepoints too, as with
 * -XX:+DebugNonSafepoints. Code from before an attach has them only at calls and safepoints.
 */
jvmtiError events_subscribe(jvmtiEnv *jvmti)
{
	static const jvmtiCapabilities needed = { .can_generate_compiled_method_load_events = 1 };
	static const jvmtiEventCallbacks callbacks = {
		.VMInit = vm_started,
		.VMDeath = vm_ending,
		.CompiledMethodLoad = method_loaded,
		.CompiledMethodUnload = method_unloaded,
		.DynamicCodeGenerated = stub_generated,
	};
	static const jvmtiEvent events[] = {
		JVMTI_EVENT_VM_INIT,
		JVMTI_EVENT_VM_DEATH,
		JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
		JVMTI_EVENT_COMPILED_METHOD_LOAD,
		JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
	};
	jvmtiError error = (*jvmti)->AddCapabilities(jvmti, &needed);

	ask_for_details(jvmti);
	if (!error)
		error = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
	for (size_t i = 0; !error && i < sizeof(events) / sizeof(*events); i++)
		error = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
	return error;
}

jvmtiError events_replay(jvmtiEnv *jvmti)
{
	code_cache_forget();
	replaying_thread = gettid();

	jvmtiError error = (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);

	replaying_thread = 0;
	return error ? error : (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}
