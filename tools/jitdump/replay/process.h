/* One address space: a process from its fork or exec to its next exec or its end. */
#ifndef REPLAY_PROCESS_H
#define REPLAY_PROCESS_H

#include "analysis/symbols/native_file.h"
#include "base/range_map.h"
#include "replay/sources.h"

enum object_kind {
	OBJECT_MEMORY, /* anonymous, shared or a plain file: where JITs put code */
	OBJECT_ELF,
	OBJECT_VDSO,
};

/* What is mapped. There is one for each path, inode and build id. */
struct object {
	char *path;
	enum object_kind kind;
	uint8_t build_id[MAX_BUILD_ID];
	size_t build_id_size; /* 0 if the recording does not say */
	bool has_own_id;  /* the id came with the mapping; perf reads the others from files later */
	uint64_t inode;   /* 0 if the recording does not say */
	uint32_t pid;     /* of the first process that mapped it */
	bool is_doubtful; /* the file that was found may be another one */
	uint64_t text_start, text_end; /* the offsets in an ELF file that hold its own code */
	uint32_t id;
	const struct runtime *runtime; /* that it is a part of, or NULL */
	bool is_opened;
	struct jd_native_file *file; /* opened when a stack first enters it; NULL if that failed */
	bool sought_host;
	const struct jd_rule_set
		*host_rules;          /* in the body of its runtime's host function, or NULL */
	struct jd_native_file absent; /* stands in for it then, with only its path */
};

/* Executable memory, as the kernel reported it. */
struct mapping {
	struct object *object;
	uint64_t bias; /* an address less this is the offset in the file */
	uint64_t time;
	uint32_t references;
	bool is_shared;
};

/* A dump that speaks for this process: its own, or an ancestor's. */
struct view {
	const struct dump *dump;
	const struct process *holder;
	size_t next; /* the first event that is not yet in `live` */
};

/* Who has had each address over all time. The values are struct code_event. */
struct history {
	struct jd_range_map first_owners;
	struct jd_range_map contested; /* where code of another name came later */
};

/* All that the dumps and maps say of a process. The maps' values are struct code_event. */
struct code_space {
	ARRAY(struct view) views;
	struct jd_range_map live;
	uint64_t next_time;
	enum timing timing; /* the worst of the views' */
	bool has_stopped, knows_a_map;
	bool lacks_dump; /* a dump or a map of its own or an ancestor's is missing or unusable */

	/* The rest is built when first needed. */
	bool knows_history, knows_maps, sought_dump, sought_objects, found_dump_late;
	struct history history;
	/* The history up to a fork, which all the children that were forked with the same code
	 * share. */
	struct history heritage;
	size_t heritage_events;
	uint64_t heritage_until;
	ARRAY(struct known_map) maps;
	struct jd_range_map listed, contested_listed; /* the maps' lines that no dump has */
};

struct process {
	uint32_t id; /* dense, for sinks that keep something per process */
	uint32_t pid, generation;
	uint64_t start_time;
	struct process *parent;  /* NULL after an exec */
	uint32_t earlier_parent; /* the parent's pid, if the process was running before the
				    recording */
	const char *name;        /* that it was started with */
	const char *latest_name; /* of its main thread */
	const struct object *program;
	const struct runtime *runtime; /* of the first of its files that has one */
	struct object *runtime_file;
	int thread_count;
	struct jd_range_map mappings;
	struct code_space code;
	bool has_execed, has_jit_samples;
};

static inline const struct mapping *mapping_at(const struct process *process, uint64_t address)
{
	const struct jd_range *range = jd_range_map_find(&process->mappings, address);

	return range ? range->value : NULL;
}

#endif
