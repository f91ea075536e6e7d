/* jitdump_profile_begin() and jitdump_profile_end(). The caller holds the profiler's lock. */
#include "profiler/sampler/sampler.h"

#include "profiler/live/thread.h"
#include "profiler/sampler/output.h"

#include <stdio.h>

/* Scopes of one label and one parent are one. Past these limits a scope counts as its parent. */
#define MAX_SCOPES 63
#define MAX_DEPTH 16
#define MAX_LABEL 128
#define OUTERMOST 1

struct scope {
	char label[MAX_LABEL];
	uint32_t parent;
};

/* Scope 0 is that of threads outside any. */
static struct scope scopes[MAX_SCOPES];
static uint32_t scope_count, open_count, outputs_written;
static bool owns_sampler;

static _Thread_local struct {
	uint32_t depth;
	uint8_t outer[MAX_DEPTH];
	uint64_t begin[MAX_DEPTH];
} nest;

static uint32_t find_scope(uint32_t parent, const char *label)
{
	struct scope wanted = { .parent = parent };

	snprintf(wanted.label, sizeof(wanted.label), "%s", label ? label : "");
	if (parent && !strcmp(scopes[parent].label, wanted.label))
		return parent;
	for (uint32_t id = OUTERMOST; id < scope_count; id++) {
		if (scopes[id].parent == parent && !strcmp(scopes[id].label, wanted.label))
			return id;
	}
	if (scope_count == MAX_SCOPES)
		return parent;
	scopes[scope_count] = wanted;
	return scope_count++;
}

static void start(const struct jd_sampler_settings *settings)
{
	static bool has_complained;
	int error = jd_sampler_start(settings);

	scope_count = OUTERMOST;
	owns_sampler = !error;
	if (error && !has_complained)
		jd_say("not profiling: %s",
		       error == -EBUSY      ? "the program has its own handler for SIGPROF"
		       : error == -EALREADY ? "the program has started the sampler itself"
					    : strerror(-error));
	has_complained |= error != 0;
}

void jd_scope_begin(const struct jd_sampler_settings *settings, const char *label)
{
	if (!open_count++)
		start(settings);
	if (nest.depth < MAX_DEPTH) {
		nest.outer[nest.depth] = jd_this_thread.scope;
		nest.begin[nest.depth] = jitdump_marker_begin();
		jd_this_thread.scope = find_scope(jd_this_thread.scope, label);
	}
	nest.depth++;
}

/* A scope's children come after it. */
static uint64_t scope_and_children(uint32_t id)
{
	uint64_t set = UINT64_C(1) << id;

	while (++id < scope_count)
		set |= (set >> scopes[id].parent & 1) << id;
	return set;
}

void jd_scopes_finish(void)
{
	if (!owns_sampler)
		return;
	owns_sampler = false;
	jd_sampler_stop();
	for (uint32_t id = OUTERMOST; id < scope_count; id++) {
		struct jd_output output = {
			jd_sampler.settings.out, outputs_written, scopes[id].label,
			id == OUTERMOST ? JD_ALL_SCOPES : scope_and_children(id), true
		};
		int error = jd_write_output(&output);

		outputs_written += !error;
		if (error && error != -ENODATA)
			jd_say("can't write %s: %s", output.path[0] ? output.path : "the profile",
			       strerror(-error));
	}
	jd_say_limits();
	jd_sampler_discard();
}

void jd_scope_end(void)
{
	if (!nest.depth)
		return;
	if (--nest.depth < MAX_DEPTH) {
		jitdump_marker_end(nest.begin[nest.depth], "Scope",
				   scopes[jd_this_thread.scope].label);
		jd_this_thread.scope = nest.outer[nest.depth];
	}
	if (!--open_count)
		jd_scopes_finish();
}

void jd_scopes_forked(void)
{
	jd_this_thread.scope = nest.depth = open_count = outputs_written = 0;
	owns_sampler = false;
}
