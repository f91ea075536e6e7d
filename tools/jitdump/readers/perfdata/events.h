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
	struct jd_span chain;     /* addresses and PERF_CONTEXT_ marks */
	struct jd_span branches;  /* struct perf_branch_entry */
	struct jd_span registers; /* those of attr's sample_regs_user, for a 64-bit thread */
	struct jd_span stack;     /* the valid part of the dump */
	/* Offsets in the event, for rewriting it: the chain, and the registers with the stack. */
	size_t chain_start, chain_end, dump_start, dump_end;
};

/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2. */
struct mapping_event {
	uint32_t pid;
	uint64_t start, end, offset;
	const char *path;
	struct jd_span build_id;
	bool is_user, is_executable, is_shared;
	bool is_injected; /* by us */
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

/* Images lie in a folder with this ending. Our mappings have a flag that the kernel never reports.
 */
#define IMAGE_FOLDER_SUFFIX ".jit"
#define INJECTED_MAP_FLAG 0x10 /* MAP_FIXED */
#define UNNAMED_JIT_CODE "[unnamed JIT code]"

/*
 * Stubs in injected callchains lie above any address that a process can have. One for a physical
 * frame keeps that frame's address in its low bits.
 */
#define CALLER_STUBS (UINT64_C(1) << 57)
#define INLINE_STUBS (UINT64_C(2) << 57)

/* Fills in the event's attr and time. */
bool identify_event(const struct recording *recording, struct event *event);

bool parse_sample(const struct recording *recording, const struct event *event,
		  struct sample *sample);
bool parse_mapping(const struct event *event, struct mapping_event *mapping);
bool parse_task(const struct event *event, struct task_event *task);

/* Appends the trailer that gives another event this sample's thread, time and id. */
void put_sample_id(struct jd_buffer *out, const struct sample *sample);

#endif
