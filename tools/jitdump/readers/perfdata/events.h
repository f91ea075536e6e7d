/* The layouts of the kernel's events. A parser that returns false has said why. */
#ifndef PERFDATA_EVENTS_H
#define PERFDATA_EVENTS_H

#include "base/cursor.h"
#include "readers/perfdata/recording.h"

struct sample {
	const struct event *event;
	const struct attr *attr;
	uint32_t pid, tid; /* UINT32_MAX when not recorded */
	uint64_t address, id, stream_id, cpu, period;
	struct jd_span counters;  /* of the event's group; get_counter() reads them */
	struct jd_span chain;     /* addresses and PERF_CONTEXT_ marks */
	struct jd_span branches;  /* struct perf_branch_entry */
	struct jd_span registers; /* those of attr's sample_regs_user, for a 64-bit thread */
	struct jd_span stack;     /* the valid part of the dump */
	/* Offsets in the event, for rewriting it: the chain, and the registers with the stack. */
	size_t chain_start, chain_end, dump_start, dump_end;
	bool was_deferred; /* the chain is no longer the event's own: its user part has been added
			    */
};

/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2. */
struct mapping_event {
	uint32_t pid;
	uint64_t start, end, offset;
	const char *path;
	struct jd_span build_id;
	uint64_t inode; /* 0 if not recorded */
	bool is_user, is_executable, is_shared;
	uint32_t flags; /* as for mmap() */
};

/* PERF_RECORD_FORK, PERF_RECORD_EXIT, and PERF_RECORD_COMM, which has a name and no parent. */
struct task_event {
	uint32_t pid, tid, parent_pid, parent_tid;
	const char *name;
	bool is_fork, is_exec; /* a new address space */
};

static inline struct jd_cursor event_body(const struct event *event)
{
	struct jd_cursor body = jd_cursor_over(event->bytes);

	jd_skip(&body, sizeof(struct perf_event_header));
	return body;
}

static inline uint64_t word_at(struct jd_span words, size_t index)
{
	uint64_t word;

	memcpy(&word, words.data + index * sizeof(word), sizeof(word));
	return word;
}

static inline bool is_mapping_event(const struct event *event)
{
	return event->type == PERF_RECORD_MMAP || event->type == PERF_RECORD_MMAP2;
}

static inline bool is_task_event(const struct event *event)
{
	return event->type == PERF_RECORD_FORK || event->type == PERF_RECORD_EXIT ||
	       event->type == PERF_RECORD_COMM;
}

static inline uint16_t cpu_mode(const struct event *event)
{
	return event->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Fills in the event's attr and time. */
bool identify_event(const struct recording *recording, struct event *event);

bool parse_sample(const struct recording *recording, const struct event *event,
		  struct sample *sample);

struct counter {
	uint64_t id, value;
	uint32_t attr;
};

/* With `-e '{a,b}:S'`, a sample holds the counter of each member. False past the last. */
bool get_counter(const struct recording *recording, const struct sample *sample, size_t index,
		 struct counter *counter);

bool parse_mapping(const struct event *event, struct mapping_event *mapping);
bool parse_task(const struct event *event, struct task_event *task);

/* Appends the trailer that gives another event this sample's thread, time and id. */
void put_sample_id(struct jd_buffer *out, const struct sample *sample);

#endif
