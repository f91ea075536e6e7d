/*
 * A JVMTI agent that hands the JVM's machine code to libjitdump.
 *
 *	java -agentpath:libjitdump-jvmti.so[=WORDS] -XX:+PreserveFramePointer ...
 *	jcmd PID JVMTI.agent_load /absolute/path/libjitdump-jvmti.so ['"WORDS"']
 *
 * WORDS are those of $JITDUMP, and are added to them. With neither, the dump is on.
 *
 * This file has the entry points and the settings; events.c hears of code.
 */
#include "events.h"

#include <errno.h>
#include <jitdump.h>
#include <stdlib.h>
#include <string.h>

/* The JVM loads agents one at a time. Set once the first load has succeeded. */
static jvmtiEnv *listener;

/* The library reports on its own only about what the environment asked for. */
static int configure(int (*apply)(const char *), const char *words)
{
	int error = apply(words);

	if (error == -EINVAL)
		complain(
			"\"%s\" is ignored: it has an unknown word; the option \"help\" lists them",
			words);
	else if (error)
		complain("can't open an output for \"%s\": %s; dir=PATH chooses another folder",
			 words, strerror(-error));
	return error;
}

static int apply_options(const char *options)
{
	const char *environment = secure_getenv("JITDUMP");
	char *words;

	if (!environment)
		return configure(jitdump_configure, options);
	if (asprintf(&words, "%s,%s", environment, options) < 0)
		return -ENOMEM;

	int error = configure(jitdump_configure, words);

	free(words);
	return error;
}

/* Loading the agent is a request for a dump, unless something else has been asked for. */
static int apply_default(void)
{
	return configure(jitdump_configure_default, "dump");
}

static bool start_listening(JavaVM *vm)
{
	jvmtiEnv *jvmti;

	if (listener)
		return true;
	if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK) {
		complain("%s", "this JVM has no JVMTI, so its code is not recorded");
		return false;
	}

	jvmtiError error = events_subscribe(jvmti);

	if (error) {
		complain("this JVM does not report its code (JVMTI error %d), so none is recorded",
			 error);
		(*jvmti)->DisposeEnvironment(jvmti);
		return false;
	}
	listener = jvmti;
	return true;
}

/* Any result but JNI_OK would stop the JVM, which should run whatever becomes of its profile. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	(void)reserved;
	if (!options || !options[0] || apply_options(options) == -EINVAL)
		apply_default();
	if (jitdump_enabled())
		start_listening(vm);
	return JNI_OK;
}

/* Here a failure harms nothing, and jcmd prints it. */
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	JNIEnv *jni;
	uint32_t recorded = listener ? jitdump_enabled() : 0;
	int error = options && options[0] ? apply_options(options) : apply_default();

	(void)reserved;
	if (error == -EINVAL)
		return JNI_EINVAL;
	if (listener && !jitdump_enabled())
		events_enable(listener, false);
	if ((jitdump_enabled() & ~recorded) &&
	    ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_2) != JNI_OK || !start_listening(vm) ||
	     events_replay(listener, jni)))
		return JNI_ERR;
	return error ? JNI_ERR : JNI_OK;
}
