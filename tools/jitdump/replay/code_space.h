/* What was at an address of a process at a time. */
#ifndef REPLAY_CODE_SPACE_H
#define REPLAY_CODE_SPACE_H

#include "replay/process.h"

enum place {
	PLACE_NOWHERE, /* no executable mapping */
	PLACE_NATIVE,
	PLACE_BLOB,
	/* JIT memory with no name, by cause. */
	PLACE_NO_SOURCE,
	PLACE_MISSING_DUMP,
	PLACE_STOPPED_DUMP,
	PLACE_REMOVED,
	PLACE_UNRECORDED,
	PLACE_COUNT,
};

enum doubt {
	DOUBT_NONE,
	DOUBT_CLOCK,
	DOUBT_MAP,
	DOUBT_STOP,
	DOUBT_MAP_OWNER,
	DOUBT_ZEROS,
	DOUBT_NATIVE_FILE,
	DOUBT_COUNT,
};

struct location {
	enum place place;
	enum doubt doubt;
	bool is_late;                  /* named by a load that was written after the sample */
	const struct mapping *mapping; /* may be NULL for a blob */
	struct blob *blob;
	const struct code_event *placement; /* the load or move that put the blob there */
	uint64_t start, end;                /* how much of the blob around the address is intact */
};

static inline bool is_jit(enum place place)
{
	return place >= PLACE_BLOB;
}

static inline bool is_unnamed(enum place place)
{
	return place > PLACE_BLOB;
}

/* Gives a new process its own dumps, and what it inherits. */
void code_space_init(struct process *process, struct sources *sources);

/* Frees what can be built again. */
void code_space_shrink(struct process *process);
void code_space_deinit(struct process *process);

/* Times must not go backwards for one process. */
void code_space_locate(struct process *process, struct sources *sources, uint64_t address,
		       uint64_t time, struct location *location);

/* The rest is for the files of this folder. */

/* The dump or map of the process that holds this event. */
struct source *source_of(const struct code_space *space, const struct code_event *event);

/* Whether a child can start from what has been worked out for its parent. */
bool can_share_with_parent(const struct process *process);

/* Each fills in its part of process->code. */
void learn_history(struct process *process, const struct sources *sources);
void learn_maps(struct process *process, struct sources *sources);

/* Whether an event of one of the process's views happened to this process's memory. */
bool code_event_applies(const struct process *process, const struct sources *sources,
			const struct view *view, const struct code_event *event);

#endif
