/*
 * A runtime has many threads that wait for work all their lives, and their time would drown the
 * program's. A wait counts if it is in the thread that first ran the process's guest code, or if a
 * guest function waits for something other than a pool's next task.
 */
#include "analysis/profile/guest.h"
#include "analysis/profile/regroup.h"
#include "replay/waits.h"
#include "runtimes/roles.h"

/* With no stacks to go by, a thread is idle if it ran for less than one part in this many. */
#define BUSY_ENOUGH 100

struct thread_facts {
	uint64_t running_weight;
	bool ran_guest, is_main, has_idled;
};

struct judge {
	const struct jd_profile *profile;
	struct thread_facts *threads;
	struct jd_buffer names;
};

static bool is_wait(const struct jd_profile *profile, uint32_t stack)
{
	return jd_stack_frame(profile, stack)->role == JD_ROLE_OFF_CPU;
}

static bool has_guest_frame(const struct jd_profile *profile, uint32_t stack)
{
	while (stack != JD_NONE && !jd_is_guest(jd_stack_frame(profile, stack)))
		stack = jd_stack_caller(profile, stack);
	return stack != JD_NONE;
}

/* Groups are in the order in which they were first seen. */
static void learn_threads(struct judge *judge)
{
	const struct jd_profile *profile = judge->profile;
	struct jd_set pids = JD_SET(uint32_t, uint32_t);

	for (uint32_t id = 0; id < profile->groups.count; id++) {
		const struct jd_sample_group *group = jd_profile_group(profile, id);
		struct thread_facts *facts = &judge->threads[group->key.thread];
		uint32_t known = pids.count;

		facts->running_weight +=
			is_wait(profile, group->key.stack) ? 0 : group->amount.weight;
		if (facts->ran_guest || !has_guest_frame(profile, group->key.stack))
			continue;
		facts->ran_guest = true;
		set_get(&pids, &jd_profile_thread(profile, group->key.thread)->key.pid);
		facts->is_main = pids.count > known;
	}
	for (uint32_t id = 0; !pids.count && id < profile->threads.count; id++) {
		struct jd_thread_key key = jd_profile_thread(profile, id)->key;

		judge->threads[id].is_main = key.pid == key.tid;
	}
	jd_set_deinit(&pids);
}

static bool is_idle(struct judge *judge, struct jd_group_key group)
{
	const struct jd_profile *profile = judge->profile;
	const struct thread_facts *facts = &judge->threads[group.thread];

	if (facts->is_main || !is_wait(profile, group.stack))
		return false;
	if (jd_stack_caller(profile, group.stack) == JD_NONE)
		return !facts->ran_guest ||
		       facts->running_weight <
			       jd_profile_thread(profile, group.thread)->amount.weight /
				       BUSY_ENOUGH;
	jd_buffer_reset(&judge->names);
	for (uint32_t stack = group.stack; stack != JD_NONE;
	     stack = jd_stack_caller(profile, stack)) {
		const struct jd_profile_frame *frame = jd_stack_frame(profile, stack);

		if (frame->role == JD_ROLE_GUEST)
			jd_put_format(&judge->names, "%s;",
				      jd_function_name(profile, frame->function));
	}
	return !judge->names.size || is_idle_stack(string_of(&judge->names));
}

static uint32_t keep_unless_idle(void *context, const struct jd_sample_group *group)
{
	struct judge *judge = context;

	if (!is_idle(judge, group->key))
		return group->key.stack;
	judge->threads[group->key.thread].has_idled = true;
	return JD_NONE;
}

uint32_t drop_idle_waits(struct jd_profile *profile)
{
	struct judge judge = { profile, .threads = xcalloc(profile->threads.count + 1,
							   sizeof(struct thread_facts)) };
	uint32_t count = 0;

	learn_threads(&judge);
	jd_profile_regroup(profile, keep_unless_idle, &judge, NULL);
	must(!profile->failed);
	for (uint32_t id = 0; id < profile->threads.count; id++)
		count += judge.threads[id].has_idled;
	free(judge.threads);
	jd_buffer_deinit(&judge.names);
	return count;
}
