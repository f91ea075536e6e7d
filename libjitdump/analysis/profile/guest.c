#include "analysis/profile/guest.h"

#include "analysis/profile/regroup.h"

#include <stdlib.h>

static const struct {
	const char *name, *tier;
} stand_ins[JD_ROLE_COUNT] = {
	[JD_ROLE_RUNTIME] = { "[runtime]", "Runtime" },
	[JD_ROLE_UNNAMED_GUEST] = { JD_INTERPRETED_NAME, JD_INTERPRETER_TIER },
	[JD_ROLE_COMPILER] = { "[compiler]", "Compiler" },
	[JD_ROLE_GC] = { "[gc]", "GC" },
	[JD_ROLE_OTHER_PROGRAM] = { "[other programs]", "Native" },
	[JD_ROLE_KERNEL] = { "[kernel]", "Kernel" },
};

/* The innermost compiler or collector below the nearest guest frame, or else the thread's role. */
static enum jd_role service_of(const struct jd_profile *profile, struct jd_group_key group)
{
	for (uint32_t stack = group.stack; stack != JD_NONE;
	     stack = jd_stack_caller(profile, stack)) {
		const struct jd_profile_frame *frame = jd_stack_frame(profile, stack);

		if (frame->role == JD_ROLE_COMPILER || frame->role == JD_ROLE_GC)
			return frame->role;
		if (jd_is_guest(frame))
			return JD_ROLE_RUNTIME;
	}
	return jd_profile_thread(profile, group.thread)->role;
}

enum jd_role jd_activity_of(const struct jd_profile *profile, struct jd_group_key group)
{
	uint32_t physical = group.stack;

	while (jd_stack_frame(profile, physical)->inline_depth &&
	       jd_stack_caller(profile, physical) != JD_NONE)
		physical = jd_stack_caller(profile, physical);

	enum jd_role role = jd_stack_frame(profile, physical)->role;

	if (role == JD_ROLE_UNNAMED_GUEST)
		return JD_ROLE_INTERPRETER;
	return role == JD_ROLE_RUNTIME ? service_of(profile, group) : role;
}

struct reducer {
	struct jd_profile *profile;
	struct jd_set stacks;
	uint32_t *guest_stacks;            /* for each old stack: its guest frames, or JD_NONE */
	uint32_t stand_ins[JD_ROLE_COUNT]; /* 1 + a frame, once it is needed */
};

static uint32_t push(struct reducer *reducer, uint32_t prefix, uint32_t frame)
{
	uint32_t id = jd_set_add(&reducer->stacks, &(struct jd_stack_key){ prefix, frame });

	reducer->profile->failed |= id == JD_NONE;
	return id;
}

static uint32_t stand_in(struct reducer *reducer, enum jd_role role)
{
	struct jd_frame frame = jd_named_frame(role == JD_ROLE_UNNAMED_GUEST ? JD_CATEGORY_LABEL
									     : JD_CATEGORY_NATIVE,
					       stand_ins[role].name);

	frame.function.tier = stand_ins[role].tier;
	frame.role = role;
	if (!reducer->stand_ins[role])
		reducer->stand_ins[role] = 1 + jd_profile_add_frame(reducer->profile, &frame);
	return reducer->stand_ins[role] - 1;
}

/* Interpreter frames in a row become one, since nothing tells them apart. */
static uint32_t reduce(struct reducer *reducer, struct jd_stack_key old)
{
	uint32_t prefix = old.prefix == JD_NONE ? JD_NONE : reducer->guest_stacks[old.prefix];
	enum jd_role role = jd_profile_frame(reducer->profile, old.frame)->role;

	if (role == JD_ROLE_GUEST)
		return push(reducer, prefix, old.frame);
	if (role != JD_ROLE_UNNAMED_GUEST)
		return prefix;

	uint32_t frame = stand_in(reducer, role);

	if (prefix != JD_NONE &&
	    ((struct jd_stack_key *)jd_set_item(&reducer->stacks, prefix))->frame == frame)
		return prefix;
	return push(reducer, prefix, frame);
}

static bool is_all_kernel(const struct jd_profile *profile, uint32_t stack)
{
	while (stack != JD_NONE && jd_stack_frame(profile, stack)->role == JD_ROLE_KERNEL)
		stack = jd_stack_caller(profile, stack);
	return stack == JD_NONE;
}

static uint32_t choose_guest_stack(void *context, const struct jd_sample_group *group)
{
	struct reducer *reducer = context;
	const struct jd_profile *profile = reducer->profile;
	uint32_t stack = reducer->guest_stacks[group->key.stack];
	uint32_t leaf = jd_profile_stack(profile, group->key.stack)->key.frame;
	bool is_wait = jd_profile_frame(profile, leaf)->role == JD_ROLE_OFF_CPU;
	bool lacks_callers = jd_stack_caller(profile, group->key.stack) == JD_NONE;

	if (stack == JD_NONE && !(is_wait && lacks_callers)) {
		enum jd_role role = service_of(profile, group->key);

		if (role == JD_ROLE_RUNTIME && is_all_kernel(profile, group->key.stack))
			role = JD_ROLE_KERNEL;
		stack = push(reducer, JD_NONE, stand_in(reducer, role));
	}
	return is_wait ? push(reducer, stack, leaf) : stack;
}

void jd_profile_keep_guest(struct jd_profile *profile)
{
	struct reducer reducer = { profile, JD_SET(struct jd_stack_key, struct jd_profile_stack),
				   .guest_stacks =
					   calloc(profile->stacks.count + 1, sizeof(uint32_t)) };

	profile->failed |= !reducer.guest_stacks;
	for (uint32_t id = 0; id < profile->stacks.count && !profile->failed; id++)
		reducer.guest_stacks[id] = reduce(&reducer, jd_profile_stack(profile, id)->key);
	jd_profile_regroup(profile, choose_guest_stack, &reducer, &reducer.stacks);
	free(reducer.guest_stacks);
}
