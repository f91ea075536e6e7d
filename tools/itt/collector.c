/*
 * The other end of Intel's JIT profiling API. A client such as oneDNN loads the library that
 * $INTEL_JIT_PROFILER64 names, calls Initialize() once, and then NotifyEvent() for its code.
 */
#include "base/base.h"

#include <jitdump.h>
#include <pthread.h>
#include <search.h>

#define TIER "Compiled"
#define SAMPLING_IS_ON 1

enum event { LOAD = 13, UNLOAD = 14, UPDATE = 15, UPDATE_2 = 17, LOAD_2 = 21, LOAD_3 = 22 };

/* Unlike most tables, it gives the offset at which a line's code ends. */
struct line {
	unsigned end, number;
};

/* How every form of a load begins. */
struct method {
	unsigned id;
	const char *name;
	const void *address;
	unsigned size, line_count;
	const struct line *lines;
};

struct first_form {
	struct method method;
	unsigned class_id;
	const char *class_file, *source_file;
};

struct later_form {
	struct method method;
	const char *class_file, *source_file;
};

/* A method with several ranges is loaded once for each, under one id. */
struct part {
	unsigned id;
	const void *address;
	size_t size;
	struct part *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *first_parts; /* a tree, by id */

unsigned Initialize(void);
unsigned NotifyEvent(enum event event, const void *data);

static int compare_ids(const void *a, const void *b)
{
	return jd_compare(*(const unsigned *)a, *(const unsigned *)b);
}

/* Returns the address of the method's first part, if this is a later one. */
static const void *remember(const struct method *method)
{
	struct part *part = malloc(sizeof(*part)), **first = NULL;

	if (part) {
		*part = (struct part){ method->id, method->address, method->size, NULL };
		first = tsearch(part, &first_parts, compare_ids);
	}
	if (!first) {
		free(part);
		return NULL;
	}
	if (*first == part)
		return NULL;
	part->next = (*first)->next;
	(*first)->next = part;
	return (*first)->address == part->address ? NULL : (*first)->address;
}

static void load(const struct method *method, const char *file)
{
	struct jitdump_builder *tables = jitdump_begin();
	struct jitdump_code code = { sizeof(code),
				     method->address,
				     method->size,
				     method->name,
				     TIER,
				     file,
				     .part_of = remember(method) };

	for (unsigned i = 0, start = 0;
	     method->lines && i < method->line_count && start < method->size;
	     start = method->lines[i++].end)
		jitdump_line(tables, start, 0, NULL, method->lines[i].number, 0);
	jitdump_commit(tables, &code);
}

static void unload(unsigned id)
{
	struct part **first = tfind(&id, &first_parts, compare_ids), *part = first ? *first : NULL;

	tdelete(&id, &first_parts, compare_ids);
	for (struct part *next; part; part = next) {
		next = part->next;
		jitdump_remove(part->address, part->size);
		free(part);
	}
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/* After the emitter's own handlers, so that a fork takes our lock first, as NotifyEvent() does. */
static void guard_forks(void)
{
	pthread_atfork(take_lock, release_lock, release_lock);
}

/* Loading this library is a request for a dump, unless something else has been asked for. */
unsigned Initialize(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	jitdump_configure_default("dump");
	pthread_once(&once, guard_forks);
	return jitdump_enabled() ? SAMPLING_IS_ON : 0;
}

unsigned NotifyEvent(enum event event, const void *data)
{
	const struct method *method = data;

	if (!data || !jitdump_enabled())
		return 0;
	take_lock();
	if (event == LOAD)
		load(method, ((const struct first_form *)data)->source_file);
	else if (event == LOAD_2 || event == LOAD_3)
		load(method, ((const struct later_form *)data)->source_file);
	else if (event == UNLOAD)
		unload(method->id);
	else if (event == UPDATE || event == UPDATE_2)
		jitdump_patch(method->address, method->size, NULL);
	release_lock();
	return 1;
}
