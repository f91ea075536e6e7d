#include "replay/waits.h"

void waits_init(struct waits *waits)
{
	*waits = (struct waits){ .threads = JD_SET(uint32_t, struct wait) };
}

/* A thread that is new to us has been waiting since before the recording. */
static struct wait *wait_of(struct waits *waits, uint32_t tid)
{
	uint32_t known = waits->threads.count;
	struct wait *wait = set_get(&waits->threads, &tid);

	if (waits->threads.count > known)
		*wait = (struct wait){ tid, .stack = JD_NONE, .start = waits->first_time };
	return wait;
}

void note_wait_stack(struct waits *waits, uint32_t tid, uint32_t stack)
{
	wait_of(waits, tid)->stack = stack;
}

static void end_wait(struct waits *waits, struct wait *wait, uint64_t time)
{
	wait->end = time;
	if (wait->start)
		waits->report(waits->context, *wait);
	wait->start = 0;
	wait->stack = JD_NONE;
}

/* A switch has no fields of its own but the other thread's, and its trailer begins with the ids. */
static void note_switch(struct waits *waits, const struct event *event)
{
	struct jd_cursor body = event_body(event);

	jd_skip(&body, event->type == PERF_RECORD_SWITCH_CPU_WIDE ? 2 * sizeof(uint32_t) : 0);

	uint32_t pid = jd_get_u32(&body), tid = jd_get_u32(&body);

	if (body.failed || !tid || tid == UINT32_MAX)
		return;

	struct wait *wait = wait_of(waits, tid);

	wait->pid = pid;
	if (event->misc & PERF_RECORD_MISC_SWITCH_OUT)
		wait->start = event->time;
	else
		end_wait(waits, wait, event->time);
}

void note_wait_event(struct waits *waits, const struct event *event)
{
	struct task_event task;

	if (event->type == PERF_RECORD_SWITCH || event->type == PERF_RECORD_SWITCH_CPU_WIDE)
		note_switch(waits, event);
	if ((event->type != PERF_RECORD_FORK && event->type != PERF_RECORD_EXIT) || !event->time ||
	    !parse_task(event, &task))
		return;

	struct wait *wait = wait_of(waits, task.tid);

	/* A new thread waits for a CPU. */
	*wait = (struct wait){ task.tid, task.pid, JD_NONE,
			       .start = event->type == PERF_RECORD_FORK ? event->time : 0 };
}

void waits_finish(struct waits *waits, uint64_t last_time)
{
	for (uint32_t id = 0; id < waits->threads.count; id++)
		end_wait(waits, jd_set_item(&waits->threads, id), last_time);
	jd_set_deinit(&waits->threads);
}
