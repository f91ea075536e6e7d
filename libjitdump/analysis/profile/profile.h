/*
 * The profile model, behind every report and export: unique strings, functions, frames, and stacks
 * as a prefix plus a frame. All are referred to by dense ids.
 *
 * Running out of memory is sticky: a function then returns JD_NONE or does nothing, accepts
 * JD_NONE as any id, and sets `failed`. A profile that has failed is not to be read.
 */
#ifndef JD_PROFILE_PROFILE_H
#define JD_PROFILE_PROFILE_H

#include "analysis/symbols/frame.h"
#include "base/set.h"

/* Every string is one printable line of valid UTF-8. This one is "". */
#define JD_EMPTY_STRING 0

#define JD_COMPILATION_MARKER "Compilation"
#define JD_OFF_CPU_NAME "[off CPU]"

/* One for all its tiers, compilations and inlined copies. */
struct jd_function_key {
	uint32_t name;               /* never empty */
	uint32_t file, line, column; /* where it is defined, if known */
	uint32_t module;             /* the path of a native function's file */
};

struct jd_profile_function {
	struct jd_function_key key;
	uint32_t compilations; /* sampled or not; 0 if unknown or only ever inlined */
	uint32_t code_size;    /* of the largest of them */
	uint64_t owner;        /* the JIT's own id for it, if any */
};

struct jd_profile_frame {
	uint64_t owner;
	uint32_t function;
	uint32_t tier; /* never empty: outside JIT code it is the category's name, such as "Native"
			*/
	uint32_t file, line, column;
	uint32_t opcode;       /* the first word of the op; only in a stack's innermost frame */
	uint32_t inline_depth; /* 0 in a physical frame */
	uint16_t category, role;
};

struct jd_stack_key {
	uint32_t prefix; /* the caller's stack, which has a lower id, or JD_NONE */
	uint32_t frame;
};

struct jd_amount {
	uint64_t samples, weight;
};

/* There may be tens of millions, most of them only the callers of others. */
struct jd_profile_stack {
	struct jd_stack_key key;
	uint32_t amount; /* 1 + an index into the profile's amounts; 0 if no sample has just this
			    stack */
};

/* Times are in nanoseconds, on any one clock. */
struct jd_profile_sample {
	uint64_t time, weight;
	uint32_t stack;
	uint32_t number; /* how many were added before it, not counting waits; JD_NONE in a wait */
};

struct jd_profile_marker {
	uint64_t start, end; /* equal for an instant */
	uint32_t name, text;
};

/* Something that happened to code, such as a deoptimisation. */
struct jd_profile_event {
	uint64_t time;
	uint32_t kind, reason;
	uint32_t frame; /* where; JD_NONE if that is unknown */
};

struct jd_profile_compilation {
	uint64_t time, end_time; /* the second is 0 if the code lasted */
	uint32_t frame, size;
	uint32_t end, reason; /* strings: "deopt", "replaced", "removed" or "" */
	struct jd_amount self;
	uint64_t compile_ns; /* 0 if unknown */
};

struct jd_thread_key {
	uint32_t pid, tid;
};

struct jd_profile_thread {
	struct jd_thread_key key;
	uint32_t name, process_name;
	enum jd_role role;    /* of what its frames don't account for */
	bool only_interprets; /* its runtime has no better tier */
	struct jd_amount amount;
	struct jd_buffer samples, markers; /* of the structs above, by time; only with a timeline */
};

struct jd_group_key {
	uint32_t thread, stack;
};

/* The samples that one thread had with one stack. */
struct jd_sample_group {
	struct jd_group_key key;
	struct jd_amount amount;
	uint64_t chance_weight; /* the part that another run might well put elsewhere, if that was
				   asked */
};

struct jd_profile {
	struct jd_strings strings;
	struct jd_set functions, frames, stacks, threads, groups;
	struct jd_buffer amounts, scratch;
	struct jd_buffer events, compilations; /* of the structs above, by time within a process */
	uint64_t first_sample_time;            /* of the whole recording, from which users count */
	uint32_t title, event;                 /* strings: "minijit hot.mj", "cpu-clock" */
	bool weight_is_time;                   /* nanoseconds; else a count of events */
	bool is_wall_time;      /* it has the time that threads spent off the CPU too */
	bool is_skid_corrected; /* a sample has the op of the instruction before its own */
	bool has_timeline;      /* set it before the first sample */
	bool failed;
	uint64_t samples, weight, lost_samples;
	uint32_t numbered_samples;
	uint64_t start_time, end_time; /* they take in every sample and marker */
	uint64_t interval;          /* the time between samples that was asked for; 0 if unknown */
	bool lacks_times;           /* then the samples' times only tell their order */
	uint64_t wall_clock_offset; /* added to a time, gives the wall clock; 0 if unknown */
};

void jd_profile_init(struct jd_profile *profile);
void jd_profile_deinit(struct jd_profile *profile);

uint32_t jd_profile_add_string(struct jd_profile *profile, const char *text);
uint32_t jd_profile_add_stack(struct jd_profile *profile, uint32_t prefix, uint32_t frame);
uint32_t jd_profile_add_thread(struct jd_profile *profile, uint32_t pid, uint32_t tid);

/* module is NULL but for native code. The function's tier and owner are not part of it. */
uint32_t jd_profile_add_function(struct jd_profile *profile, const struct jd_function *function,
				 const char *module);

/* A JIT function that has frames in the profile, itself or as an inlined copy; else JD_NONE. */
uint32_t jd_profile_find_function(struct jd_profile *profile, const struct jd_function *function);

/*
 * With no tier, the frame gets its category's name. profile is a jd_profile, so that this can be a
 * resolver's `identify`.
 */
uint32_t jd_profile_add_frame(void *profile, const struct jd_frame *frame);

void jd_profile_add_sample(struct jd_profile *profile, uint32_t thread, uint64_t time,
			   uint32_t stack, uint64_t weight);

/* A wait counts as one sample, whose time is its start and whose weight is its length. */
void jd_profile_add_wait(struct jd_profile *profile, uint32_t thread, uint64_t start, uint64_t end,
			 uint32_t stack);

/* Adds to the totals, and not to the timeline. */
void jd_profile_add_group(struct jd_profile *profile, struct jd_sample_group group);

void jd_profile_add_marker(struct jd_profile *profile, uint32_t thread, uint64_t start,
			   uint64_t end, const char *name, const char *text);

/*
 * After the last sample and marker, and before the profile is read. It sorts the timeline, and
 * makes each function one with its inlined copies, which have no column.
 */
void jd_profile_finish(struct jd_profile *profile);

static inline const char *jd_profile_string(const struct jd_profile *profile, uint32_t id)
{
	return jd_string(&profile->strings, id);
}

static inline int jd_compare_strings(const struct jd_profile *profile, uint32_t a, uint32_t b)
{
	return a == b ? 0 : strcmp(jd_profile_string(profile, a), jd_profile_string(profile, b));
}

static inline struct jd_profile_function *jd_profile_function(const struct jd_profile *profile,
							      uint32_t id)
{
	return jd_set_item(&profile->functions, id);
}

static inline const struct jd_profile_frame *jd_profile_frame(const struct jd_profile *profile,
							      uint32_t id)
{
	return jd_set_item(&profile->frames, id);
}

static inline struct jd_profile_stack *jd_profile_stack(const struct jd_profile *profile,
							uint32_t id)
{
	return jd_set_item(&profile->stacks, id);
}

/* Of the samples that have exactly this stack. */
static inline struct jd_amount jd_stack_amount(const struct jd_profile *profile, uint32_t id)
{
	uint32_t index = jd_profile_stack(profile, id)->amount;

	return index ? ((const struct jd_amount *)profile->amounts.data)[index - 1]
		     : (struct jd_amount){ 0 };
}

static inline void jd_add_amount(struct jd_amount *sum, struct jd_amount more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
}

static inline struct jd_profile_thread *jd_profile_thread(const struct jd_profile *profile,
							  uint32_t id)
{
	return jd_set_item(&profile->threads, id);
}

static inline const struct jd_sample_group *jd_profile_group(const struct jd_profile *profile,
							     uint32_t id)
{
	return jd_set_item(&profile->groups, id);
}

/* The innermost frame of a stack. */
static inline const struct jd_profile_frame *jd_stack_frame(const struct jd_profile *profile,
							    uint32_t stack)
{
	return jd_profile_frame(profile, jd_profile_stack(profile, stack)->key.frame);
}

static inline uint32_t jd_stack_caller(const struct jd_profile *profile, uint32_t stack)
{
	return jd_profile_stack(profile, stack)->key.prefix;
}

static inline const char *jd_function_name(const struct jd_profile *profile, uint32_t function)
{
	return jd_profile_string(profile, jd_profile_function(profile, function)->key.name);
}

/* Those that have samples. */
uint32_t jd_count_threads(const struct jd_profile *profile);

#endif
