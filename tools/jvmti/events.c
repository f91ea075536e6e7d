/*
 * HotSpot reports methods from its service thread, a little after they could first run, and stubs
 * from the thread that made them. A replay arrives on the thread that asked for it.
 */
#include "events.h"

#include "code_cache.h"
#include "frames.h"
#include "hotspot.h"
#include "interpreted.h"
#include "methods.h"
#include "positions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Guards the methods. It is held across JVMTI calls, so stubs and unloads do without it. */
static pthread_mutex_t methods_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t replaying_thread;

static const char *missing_fact; /* of the JVM's layout */
static const char *top_tier = "C2";

/* JVMTI itself does not say which compiler made a method. */
static const char *tier_of(const struct method *method, struct hotspot_blob blob)
{
	if (method->is_native)
		return "Stub";
	return !blob.level ? "Compiled" : blob.level < 4 ? "C1" : top_tier;
}

/* Only a JVM that is told to log its compilations says when and why it deoptimises. */
static void tell_events(jmethodID id, const void *address, struct hotspot_blob blob)
{
	const void *given_up = blob.level && !blob.is_osr
				       ? method_swap_optimised(id, blob.level == 4 ? address : NULL)
				       : NULL;

	if (replaying_thread == gettid())
		return;
	if (blob.is_osr)
		jitdump_event(address, "osr",
			      blob.level < 4 ? "a hot loop moves to C1" : "a hot loop moves to C2");
	if (given_up && given_up != address && code_cache_holds(given_up, (uintptr_t)id))
		jitdump_event(given_up, "deopt", "compiled again; the JVM does not say why");
}

static void JNICALL method_loaded(jvmtiEnv *jvmti, jmethodID id, jint size, const void *address,
				  jint map_length, const jvmtiAddrLocationMap *map,
				  const void *compile_info)
{
	/* The inline records say all that the map does. */
	(void)map_length;
	(void)map;
	if (!jitdump_enabled() || size <= 0)
		return;
	interpreted_follow_changes(jvmti, false);
	pthread_mutex_lock(&methods_lock);
	methods_begin_compilation(jvmti);

	const struct method *method = method_of(jvmti, id);
	struct hotspot_blob blob = hotspot_blob_at(address, id);
	struct jitdump_builder *tables = jitdump_begin();
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = address,
		.size = size,
		.name = method->name,
		.tier = tier_of(method, blob),
		.file = method->file,
		.line = method->first_line,
		.owner = (uintptr_t)id,
	};

	if (jitdump_enabled() & JITDUMP_LINES)
		positions_describe(jvmti, &code, method, compile_info, tables);
	frames_describe_code(tables, &code, method->is_native ? 0 : blob.frame_size);
	code_cache_add(tables, &code);
	tell_events(id, address, blob);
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
	bool is_interpreter = name && strcmp(name, "Interpreter") == 0,
	     is_replay = replaying_thread == gettid();
	struct jitdump_code code = {
		.struct_size = sizeof(code),
		.addr = address,
		.size = size,
		.name = name ? name : "",
		.tier = is_interpreter ? "Interpreter" : "Stub",
	};

	(void)jvmti;
	if (size <= 0)
		return;

	struct jitdump_builder *tables = jitdump_begin();

	if (is_interpreter)
		interpreted_note_code(address, size);
	/* A JVM that we were not told of at its start will hardly preserve frame pointers. */
	if (is_interpreter && is_replay && !missing_fact)
		frames_describe_interpreter(tables);
	else if (tables)
		frames_describe_code(tables, &code, hotspot_blob_at(address, NULL).frame_size);
	/* A replay lists the stubs and then the buffers that hold them, which would hide them. */
	if (is_replay)
		code_cache_fill_gaps(tables, &code);
	else
		code_cache_add(tables, &code);
}

static void JNICALL class_prepared(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	(void)jni;
	(void)thread;
	interpreted_add_class(jvmti, class);
}

static void begin_live(jvmtiEnv *jvmti, JNIEnv *jni)
{
	char *version = NULL;

	if (!(*jvmti)->GetSystemProperty(jvmti, "java.vm.version", &version) &&
	    strstr(version, "jvmci"))
		top_tier = "JVMCI";
	(*jvmti)->Deallocate(jvmti, (unsigned char *)version);
	if (!interpreted_begin(jvmti, jni))
		complain(
			"this JVM's layout is not as expected (%s), so interpreted methods have no names",
			missing_fact ? missing_fact : "its method ids or its frames");
}

/* Methods compiled while the JVM was starting had no event. */
static void JNICALL vm_started(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)thread;
	begin_live(jvmti, jni);
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static void JNICALL vm_ending(jvmtiEnv *jvmti, JNIEnv *jni)
{
	(void)jni;
	interpreted_follow_changes(jvmti, true);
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

jvmtiError events_enable(jvmtiEnv *jvmti, bool is_on)
{
	static const jvmtiEvent events[] = {
		JVMTI_EVENT_VM_INIT,
		JVMTI_EVENT_VM_DEATH,
		JVMTI_EVENT_CLASS_PREPARE,
		JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
		JVMTI_EVENT_COMPILED_METHOD_LOAD,
		JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
	};
	jvmtiError error = JVMTI_ERROR_NONE;

	for (size_t i = 0; !error && i < sizeof(events) / sizeof(*events); i++)
		error = (*jvmti)->SetEventNotificationMode(
			jvmti, is_on ? JVMTI_ENABLE : JVMTI_DISABLE, events[i], NULL);
	return error;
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
		.ClassPrepare = class_prepared,
		.CompiledMethodLoad = method_loaded,
		.CompiledMethodUnload = method_unloaded,
		.DynamicCodeGenerated = stub_generated,
	};
	jvmtiError error = (*jvmti)->AddCapabilities(jvmti, &needed);

	ask_for_details(jvmti);
	missing_fact = hotspot_read_layout(jvmti);
	if (!error)
		error = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
	return error ? error : events_enable(jvmti, true);
}

jvmtiError events_replay(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jvmtiError error = events_enable(jvmti, true);

	code_cache_forget();
	replaying_thread = gettid();
	if (!error)
		error = (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	if (!error) {
		begin_live(jvmti, jni);
		error = (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	}
	replaying_thread = 0;
	return error;
}
