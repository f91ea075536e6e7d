/*
 * The recorded machine, replayed: its processes, threads, mappings and JIT code at the time of
 * each sample. Every subcommand that reads a recording is a sink of this.
 */
#ifndef REPLAY_MACHINE_H
#define REPLAY_MACHINE_H

#include "analysis/symbols/resolver.h"
#include "base/arch.h"
#include "readers/code/look_ahead.h"
#include "readers/perfdata/events.h"
#include "replay/code_space.h"

/* Samples can follow a process's end, so its mappings are kept for this many more ends. */
#define REMEMBERED_ENDS 256

enum stack_end {
	STACK_COMPLETE,
	STACK_DUMP_ENDED,
	STACK_NO_RULES,
	STACK_NO_FILE,
	STACK_UNKNOWN_RULE,
	STACK_GARBAGE,
	STACK_TOO_DEEP,
	STACK_NO_FRAME_POINTER,
	STACK_END_COUNT,
};

struct stop_place {
	const char *name;
	uint64_t count;
};

struct chain_end {
	struct jd_site site;
	bool is_known, is_root;
};

struct interrupted_site {
	struct jd_site site;
	bool is_known;
	struct return_addresses returns;
};

struct statistics {
	uint64_t samples;
	uint64_t places[PLACE_COUNT], doubts[DOUBT_COUNT], late; /* of the samples' own addresses */
	uint64_t stack_ends[STACK_END_COUNT];
	struct jd_set stop_places;
};

struct machine {
	struct recording recording;
	struct prescan prescan;
	struct sources sources;
	uint16_t elf_machine;
	const struct jd_arch *arch;        /* NULL for a machine whose stacks we can't unwind */
	ARRAY(struct process *) processes; /* by id */
	ARRAY(struct object *) objects;    /* by id */
	ARRAY(struct blob *) blobs;        /* those that have been located, by id */
	ARRAY(struct jd_unwind_table *) blob_tables; /* by id; NULL until a stack enters the blob */
	ARRAY(struct jd_code *) functions;           /* the interpreted ones that stacks have had */
	uint64_t unwound_attrs; /* of an injected recording: a bit for each whose dumps became
					   chains */

	uint32_t stack_dump_size; /* the largest that perf was asked for */
	struct jd_set pids, threads;
	struct jd_set chain_ends; /* what each outermost frame of a callchain has been judged */
	struct jd_set interrupted_sites; /* what looking ahead from each has found */
	struct jd_buffer chain; /* of the sample in hand, if it was recorded in two parts */
	struct jd_strings recorded_paths;
	ARRAY(struct jd_span) recorded_ids; /* the header's build ids, by id in recorded_paths */
	struct jd_strings object_keys, names;
	struct process *ended[REMEMBERED_ENDS];
	size_t end_count;
	struct statistics statistics;
	const struct sink *sink;
};

/* A time that a thread spent off the CPU. */
struct wait {
	uint32_t tid, pid;
	uint32_t stack; /* JD_NONE if it was not recorded */
	uint64_t start, end;
};

struct sink {
	/* Everything but samples, after the machine has taken note of it. May be NULL. */
	bool (*event)(void *context, const struct event *event);
	/* location is that of the sample's own address. */
	bool (*sample)(void *context, const struct sample *sample, struct process *process,
		       const struct location *location);
	void *context;

	/*
	 * For run_query(), and optional. In a recording of wall time, keep_stack gets the sample
	 * that is taken as a thread leaves the CPU, and its result comes back with the wait.
	 */
	uint32_t (*keep_stack)(void *context, const struct sample *sample, struct process *process,
			       const struct location *location);
	void (*wait)(void *context, const struct wait *wait);
};

/* Both have said why when they return false. Close the machine whatever the result. */
bool machine_open(struct machine *machine, const struct input_options *options);
bool machine_run(struct machine *machine, const struct sink *sink);
void machine_close(struct machine *machine);

/* The one that has this pid now. */
struct process *machine_process(struct machine *machine, uint32_t pid);
const char *machine_thread_name(struct machine *machine, uint32_t tid);

void machine_locate(struct machine *machine, struct process *process, uint64_t address,
		    uint64_t time, struct location *location);

/* Takes in the build ids of the recording's header. */
void add_recorded_objects(struct machine *machine);

/* Opens an object's file, and tells if it may not be the one that was mapped. */
void open_object(struct machine *machine, struct object *object);

struct object *object_for(struct machine *machine, const struct mapping_event *mapping);

#endif
