/* jitdump_profile_begin() and jitdump_profile_end(). The caller holds the profiler's lock. */
#include "profiler/sampler/sampler.h"

#include "profiler/live/thread.h"
#include "profiler/sampler/output.h"
#include "profiler/sampler/ring.h"

/* Scopes of one label and one parent are one. Past these limits a scope counts as its parent. */
#define MAX_SCOPES 4096
#define MAX_DEPTH 16
#define OUTERMOST 1

/* With less, and no JIT code, a program that we were preloaded into is a shell or the like. */
#define NOTABLE_TIME_NS 100000000

struct scope {
	char *label;
	uint32_t parent;
};

/* Scope 0 is that of threads outside any. */
static struct scope scopes[MAX_SCOPES + 1];
static uint32_t scope_count, open_count, outputs_written, merged_count;
static bool owns_sampler, is_unasked;

static _Thread_local struct {
	uint32_t depth;
	uint16_t outer[MAX_DEPTH];
	uint64_t begin[MAX_DEPTH];
} nest;

static uint32_t find_scope(uint32_t parent, const char *label)
{
	if (parent && !strcmp(scopes[parent].label, label))
		return parent;
	for (uint32_t id = OUTERMOST; id < scope_count; id++) {
		if (scopes[id].parent == parent && !strcmp(scopes[id].label, label))
			return id;
	}

	char *copy = scope_count < JD_COUNT(scopes) ? strdup(label) : NULL;

	merged_count += !copy;
	if (!copy)
		return parent;
	scopes[scope_count] = (struct scope){ copy, parent };
	return scope_count++;
}

static void start(const struct jd_sampler_settings *settings)
{
	static bool has_complained;
	int error = jd_sampler_start(settings);

	while (scope_count > OUTERMOST)
		free(scopes[--scope_count].label);
	scope_count = OUTERMOST;
	merged_count = 0;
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
		jd_this_thread.scope = find_scope(jd_this_thread.scope, label ? label : "");
	} else {
		merged_count++;
	}
	nest.depth++;
}

void jd_unasked_scope_begin(const struct jd_sampler_settings *settings)
{
	start(settings);
	is_unasked = owns_sampler;
}

void jd_unasked_scope_drop(void)
{
	if (!is_unasked)
		return;
	is_unasked = owns_sampler = false;
	jd_sampler_stop();
	jd_sampler_discard();
}

/* Returns whether it had no samples. */
static bool write_scope(uint32_t id)
{
	bool is_inside[JD_COUNT(scopes)] = { false };
	struct jd_output output = { jd_sampler.settings.out, outputs_written,
				    id < scope_count ? scopes[id].label : NULL,
				    id == OUTERMOST ? NULL : is_inside, true };

	/* A scope's children come after it. */
	for (uint32_t inner = id; inner < scope_count; inner++)
		is_inside[inner] = inner == id || is_inside[scopes[inner].parent];

	int error = jd_write_output(&output);

	outputs_written += !error;
	if (error && error != -ENODATA)
		jd_say("can't write %s: %s", output.path[0] ? output.path : "the profile",
		       strerror(-error));
	return error == -ENODATA;
}

void jd_scopes_finish(void)
{
	uint32_t empty_count = 0;

	if (is_unasked && !atomic_load(&jd_has_seen_code) &&
	    jd_sampler_user_time() < NOTABLE_TIME_NS)
		jd_unasked_scope_drop();
	if (!owns_sampler)
		return;
	is_unasked = owns_sampler = false;
	jd_sampler_stop();
	write_scope(OUTERMOST);
	for (uint32_t id = OUTERMOST + 1; id < scope_count; id++)
		empty_count += write_scope(id);
	if (empty_count)
		jd_say("%u of the labels had no samples, and so have no profile", empty_count);
	if (merged_count)
		jd_say("%u scopes count as the ones around them: the limits are %d labels, nested %d deep",
		       merged_count, MAX_SCOPES, MAX_DEPTH);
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
	is_unasked = owns_sampler = false;
}
